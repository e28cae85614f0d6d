import type { CallOutcome, EventOf, Phase, Recorded, RunEvent, ScriptPurpose } from "../../../../src/domain/events.ts";
import type { Decision, Grounds } from "../../../../src/domain/inbox.ts";
import type { Json } from "../../../../src/domain/json.ts";
import type { Update } from "../../../../src/services/watch.ts";
import type { Tone } from "../../ui/controls.tsx";
import { noteOf } from "./story-notes.ts";

export interface Verdict extends Grounds {
  seq: number;
  /** Such as "Allowed" or "Denied by ada". */
  said: string;
  tone: Tone;
  rule?: string;
  reason?: string;
}

export interface Call {
  tool: string;
  args: Json;
  purpose?: ScriptPurpose;
  outside?: "asked" | "reported";
  status: "proposed" | "running" | "waiting" | "ok" | "failed" | "refused";
  verdicts: Verdict[];
  startedAt?: number;
  tookMs?: number;
  outcome?: CallOutcome;
  threats?: string[];
}

export type Row = { key: string; at: number; task?: string } & (
  | { kind: "call"; call: Call }
  | { kind: "words"; agent: string; text: string }
  | { kind: "note"; text: string; tone?: Tone }
  | { kind: "phase"; phase: Phase }
);

interface Spent {
  usd: number;
  turns: number;
  tokens: number;
}

/** A run's events as people read them. It is changed in place, so that an event costs the same however many came before. */
export interface Story {
  seq: number;
  rows: Row[];
  calls: Map<string, Call>;
  threads: Map<string, { task: string; agent: string }>;
  /** What each agent has said so far of a reply that is still coming. */
  speaking: Map<string, Extract<Row, { kind: "words" }>>;
  /** Set once a retry or another pass has given the run a fresh budget. */
  sinceFreshBudget?: Spent;
}

export const newStory = (): Story => ({ seq: 0, rows: [], calls: new Map(), threads: new Map(), speaking: new Map() });

function argumentsOf(input: string): Json {
  try {
    return JSON.parse(input.trim() || "{}");
  } catch {
    // The model sent what is not JSON, and the call's result says so.
    return input;
  }
}

function propose(
  story: Story,
  id: string,
  at: number,
  task: string | undefined,
  given: Pick<Call, "tool" | "args" | "purpose" | "outside">,
): void {
  const call: Call = { ...given, status: "proposed", verdicts: [] };
  story.calls.set(id, call);
  story.rows.push({ key: id, at, task, kind: "call", call });
}

function takeReply(story: Story, event: EventOf<"model:reply">, at: number): void {
  const speaking = story.speaking.get(event.thread);
  const text = event.content.map((part) => (part.type === "text" ? part.text : "")).join("");
  if (speaking && text.trim()) story.rows.push({ ...speaking, text });
  story.speaking.delete(event.thread);
  for (const part of event.problem ? [] : event.content) {
    // Calls are numbered in the order in which they are proposed.
    if (part.type === "call")
      propose(story, `c${story.calls.size + 1}`, at, story.threads.get(event.thread)?.task, {
        tool: part.name,
        args: argumentsOf(part.input),
        outside: part.outside?.how,
      });
  }
  const spent = story.sinceFreshBudget;
  if (!spent) return;
  spent.turns++;
  spent.usd += event.usd ?? 0;
  spent.tokens += event.usage.input - event.usage.cachedInput + event.usage.output;
}

function decided(decision: Decision, by: string): [Call["status"], Omit<Verdict, "seq">] {
  if (decision.verb === "approve")
    return [
      "proposed",
      {
        said: `Allowed ${decision.amendment ? "for this run" : "once"} by ${decision.approvers?.join(" and ") ?? by}`,
        tone: "success",
      },
    ];
  if (decision.verb === "deny")
    return ["refused", { said: `Denied by ${by}`, tone: "danger", reason: decision.reason }];
  if (decision.verb === "answer") return ["ok", { said: `Answered by ${by}`, tone: "accent", reason: decision.text }];
  if (decision.outcome === "happened") return ["ok", { said: `It happened, says ${by}`, tone: "success" }];
  if (decision.outcome === "retry") return ["proposed", { said: `Run again by ${by}`, tone: "warning" }];
  return ["failed", { said: `Given up by ${by}`, tone: "danger" }];
}

function takeAboutCall(call: Call, { seq, at, event }: Recorded): void {
  const judge = (status: Call["status"], verdict: Omit<Verdict, "seq">): void => {
    const { policy, votes, rule }: Partial<Verdict> = event.type === "inbox:open" ? event.content : (event as Grounds);
    call.status = status;
    call.verdicts.push({ seq, policy, votes, rule, ...verdict });
  };
  if (event.type === "call:start") {
    judge("running", { said: "Allowed", tone: "success" });
    call.startedAt = at;
  } else if (event.type === "call:refuse") judge("refused", { said: "Refused", tone: "danger", reason: event.content });
  else if (event.type === "inbox:open")
    judge("waiting", {
      said: event.content.kind === "in_doubt" ? "In doubt" : "Asked a person",
      tone: "warning",
      reason: event.content.reason,
    });
  else if (event.type === "inbox:decide") judge(...decided(event.decision, event.by));
  else if (event.type === "guardian:flag") call.threats = event.threats;
  else if (event.type === "call:evidence") call.outcome ??= event;
  else if (event.type === "call:end")
    Object.assign(call, { status: event.ok ? "ok" : "failed", outcome: event, tookMs: at - (call.startedAt ?? at) });
}

function callIdOf(event: RunEvent): string | undefined {
  if (event.type === "inbox:open") return event.content.call?.id;
  return "call" in event ? event.call : undefined;
}

function takeEvent(story: Story, recorded: Recorded): void {
  const { seq, at, event } = recorded;
  const key = `e${seq}`;
  const thread = "thread" in event && event.thread ? story.threads.get(event.thread) : undefined;
  const call = story.calls.get(callIdOf(event) ?? "");
  if (call) takeAboutCall(call, recorded);

  switch (event.type) {
    case "run:resume":
      story.speaking.clear();
      break;
    case "run:retry":
    case "run:revise":
      story.sinceFreshBudget = { usd: 0, turns: 0, tokens: 0 };
      break;
    case "run:phase":
      if (event.phase !== "verifying") story.rows.push({ key, at, kind: "phase", phase: event.phase });
      break;
    case "thread:start":
      story.threads.set(event.thread, { task: event.task, agent: event.named ?? "agent" });
      break;
    case "supervisor:assign":
      if (thread) thread.agent = event.agent;
      break;
    case "model:request":
      if (thread) story.speaking.set(event.thread, { key, at, kind: "words", ...thread, text: "" });
      break;
    case "model:reply":
      takeReply(story, event, at);
      break;
    case "agent:error":
    case "thread:end":
      story.speaking.delete(event.thread ?? "");
      break;
    case "task:end":
      for (const [id, { task }] of story.speaking) if (task === event.task) story.speaking.delete(id);
      break;
    case "task:call":
      propose(story, event.call, at, event.task, { tool: event.tool, args: event.content });
      break;
    case "script:call":
      propose(story, event.call, at, undefined, {
        tool: "run_command",
        args: { command: event.command },
        purpose: event.purpose,
      });
      break;
    default:
  }
  const [text, tone] = noteOf(event) ?? [];
  if (text) story.rows.push({ key, at, task: "task" in event ? event.task : thread?.task, kind: "note", text, tone });
}

export function takeUpdate(story: Story, update: Update): void {
  if ("seq" in update) {
    if (update.seq <= story.seq) return;
    story.seq = update.seq;
    takeEvent(story, update);
  } else if (update.note.type === "notice") {
    story.rows.push({
      key: `n${story.rows.length}`,
      at: Date.now(),
      kind: "note",
      text: update.note.text,
      tone: "warning",
    });
  } else {
    const speaking = story.speaking.get(update.note.thread);
    if (speaking) speaking.text += update.note.text;
  }
}
