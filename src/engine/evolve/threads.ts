import { addUsage } from "../../domain/budget.ts";
import { compactedMessages, sizeOf, textOf } from "../../domain/conversation.ts";
import { messageOf, present } from "../../domain/errors.ts";
import type { EventOf, Failure, RecordedPart } from "../../domain/events.ts";
import { canonicalJson, type Json } from "../../domain/json.ts";
import type { CallPart } from "../../domain/ports/model.ts";
import { labelOfOutcome } from "../../domain/results.ts";
import { type CallState, callOf, nextCallId, type RunState, type ThreadState, taskOf } from "../../domain/run-state.ts";
import { mergeLabels } from "../../domain/trust.ts";
import { escalate, takeAssignment } from "./assignments.ts";
import { noteSaved, proposeCall, setCallStatus } from "./calls.ts";
import { addMessage, noRepetition, setThreadStatus } from "./turns.ts";

type ThreadEvent = EventOf<
  | "thread:start"
  | "supervisor:brief"
  | "supervisor:assign"
  | "supervisor:breach"
  | "supervisor:escalate"
  | "thread:note"
  | "thread:compact"
  | "thread:end"
  | "model:request"
  | "model:reply"
  | "core:recover"
  | "agent:error"
>;

const MAX_RESULT_CHARS = 30_000;

export function evolveThread(run: RunState, existing: ThreadState | undefined, event: ThreadEvent): void {
  if (event.type === "thread:start") {
    startThread(run, event);
    return;
  }
  const thread = present(existing, `thread ${event.thread}`);
  const { context } = thread;
  switch (event.type) {
    case "supervisor:brief":
      setThreadStatus(run, thread, "thinking");
      break;
    case "supervisor:assign":
      takeAssignment(run, thread, event.content);
      break;
    case "supervisor:breach":
      thread.breaches.push(event.content);
      thread.notes.push(event.content);
      break;
    case "supervisor:escalate":
      escalate(thread, event);
      break;
    case "thread:note":
      if (event.kind === "fix") reopenForFix(run, thread);
      if (event.kind === "repair") thread.repairs++;
      if (event.kind === "reminder") thread.reminded = true;
      thread.problem = undefined;
      thread.answer = undefined;
      thread.notes.push(event.content);
      break;
    case "thread:compact": {
      thread.messages = compactedMessages(thread, event);
      const chars = sizeOf(thread.messages);
      const counted = context.counted && { chars, tokens: (context.counted.tokens * chars) / context.chars };
      const spilled = context.spilled || event.resultChars < context.resultChars;
      Object.assign(context, {
        chars,
        counted,
        spilled,
        overflowed: false,
        resultChars: event.resultChars,
        digest: event.content,
      });
      break;
    }
    case "thread:end":
      endThread(run, thread, event.failure);
      break;
    case "model:request":
      if (thread.notes.length > 0) addMessage(thread, { role: "user", text: thread.notes.splice(0).join("\n\n") });
      thread.answer = undefined;
      thread.delayMs = 0;
      // An outside agent may change the copy without a word.
      if (thread.assignment?.outside && !thread.readOnly) run.touchedWorkspace = true;
      setThreadStatus(run, thread, "thinking");
      break;
    case "model:reply":
      takeReply(run, thread, event);
      break;
    case "agent:error":
      // Core answers in the same step, with a recovery or the thread's end.
      thread.failedAttempts++;
      setThreadStatus(run, thread, "acting");
      break;
    case "core:recover":
      thread.delayMs = event.delayMs;
      if (event.action === "compact") Object.assign(context, { overflowed: true, refusedAtChars: context.chars });
      if (event.action === "fallback") startAfresh(thread, thread.modelIndex + 1);
      setThreadStatus(run, thread, "due");
      break;
  }
}

function startThread(run: RunState, event: EventOf<"thread:start">): void {
  const { thread: id, named, label, content } = event;
  const task = taskOf(run, event.task);
  const parentCall = event.parentCall === undefined ? undefined : callOf(run, event.parentCall);
  const thread: ThreadState = {
    id,
    task,
    parentCall,
    depth: parentCall ? (parentCall.owner.kind === "thread" ? parentCall.owner.thread.depth : 0) + 1 : 0,
    named,
    ...content,
    agent: named ?? "",
    system: "",
    models: run.settings.models,
    tools: [],
    offered: [],
    readOnly: true,
    label,
    status: "due",
    messages: [],
    calls: [],
    history: [],
    said: [],
    breaches: [],
    turns: 0,
    notes: [],
    modelIndex: 0,
    failedAttempts: 0,
    delayMs: 0,
    repairs: 0,
    context: { chars: 0, overflowed: false, resultChars: MAX_RESULT_CHARS, spilled: false, digest: [] },
    repetition: noRepetition(),
  };
  run.threads.set(id, thread);
  setThreadStatus(run, thread, "due");
  if (parentCall) {
    parentCall.child = thread;
    setCallStatus(run, parentCall, "waiting");
    return;
  }
  run.dueAgents.delete(task);
  run.liveAgents++;
  task.status = "running";
  task.thread = thread;
}

function takeReply(run: RunState, thread: ThreadState, event: EventOf<"model:reply">): void {
  const { usage, window, problem, content: parts } = event;
  const { context } = thread;
  addUsage(run.usage, event);
  noteSaved(run, event);
  run.crashes.count = 0;
  thread.turns++;
  thread.said.push(textOf(parts));
  thread.failedAttempts = 0;
  thread.problem = problem;
  context.window = window;
  if (usage.input > 0) context.counted = { chars: context.chars, tokens: usage.input };
  // One result may take about a sixth of the window.
  if (window) context.resultChars = Math.min(context.resultChars, Math.floor(window / 2));

  // A reply with a problem is on the record, but is neither run nor shown to the model again.
  const calls = problem ? [] : parts.filter((part) => part.type === "call");
  if (!problem) addMessage(thread, { role: "assistant", model: thread.models[thread.modelIndex] ?? "", parts });
  if (calls.length === 0) {
    thread.answer = { output: textOf(parts).trim(), submitted: false };
    setThreadStatus(run, thread, "due");
    return;
  }
  thread.repairs = 0;
  thread.calls = calls.map((part) => proposeFrom(run, thread, part));
  if (thread.assignment?.outside) markOutside(thread, calls);
  thread.history.push(...thread.calls);
  setThreadStatus(run, thread, "acting");
}

/** An approval that its agent was not there to use passes, once, to the very same call when it asks again. */
function markOutside({ calls, history }: ThreadState, parts: readonly RecordedPart[]): void {
  for (const [index, call] of calls.entries()) {
    call.outside = parts[index]?.outside?.how;
    if (call.outside !== "asked") continue;
    const made = canonicalJson([call.tool, call.args]);
    const earlier = history.find(
      ({ unmade, approved, tool, args }) => unmade && approved && canonicalJson([tool, args]) === made,
    );
    if (!earlier) continue;
    call.approved = earlier.approved;
    earlier.approved = undefined;
  }
}

function proposeFrom(run: RunState, thread: ThreadState, part: CallPart): CallState {
  const call = {
    id: nextCallId(run),
    tool: part.name,
    owner: { kind: "thread", thread, partId: part.id },
    label: thread.label,
  } as const;
  let args: Json;
  try {
    args = JSON.parse(part.input.trim() || "{}");
  } catch (error) {
    return proposeCall(run, { ...call, args: part.input, malformed: messageOf(error) });
  }
  return proposeCall(run, { ...call, args: args ?? {} });
}

function endThread(run: RunState, thread: ThreadState, failure: Failure | undefined): void {
  const { task, parentCall } = thread;
  thread.failure = failure;
  setThreadStatus(run, thread, "ended");
  if (parentCall) {
    if (!parentCall.outcome) run.dueCalls.add(parentCall);
    // An agent that could delegate the same work again would multiply the loop at every level.
    if (failure?.kind === "repetition" && parentCall.owner.kind === "thread")
      parentCall.owner.thread.abandoned = failure;
    return;
  }
  run.liveAgents--;
  if (task.status === "running") run.dueTasks.add(task);
  if (failure) return;
  task.output = thread.answer?.output ?? null;
  task.label = thread.label;
  if (!thread.readOnly) run.lastWriter = thread;
}

/** Forgets what went wrong with the model before, and what was known of its window. */
function startAfresh(thread: ThreadState, modelIndex: number): void {
  Object.assign(thread, { modelIndex, failedAttempts: 0, repairs: 0, problem: undefined, answer: undefined });
  thread.repetition.mistakenTurns = 0;
  Object.assign(thread.context, { overflowed: false, refusedAtChars: undefined, window: undefined });
  if (thread.messages.at(-1)?.role === "assistant" && thread.notes.length === 0) thread.notes.push("Go on.");
}

export function reopenThread(run: RunState, thread: ThreadState): void {
  startAfresh(thread, 0);
  Object.assign(thread, { failure: undefined, abandoned: undefined, turns: 0, repetition: noRepetition() });
  run.liveAgents++;
  setThreadStatus(run, thread, "due");
}

function reopenForFix(run: RunState, thread: ThreadState): void {
  const { modelIndex } = thread;
  reopenThread(run, thread);
  Object.assign(thread, { modelIndex, notes: [] });
  // The note quotes what the checks printed.
  for (const { outcome } of run.scripts) if (outcome) thread.label = mergeLabels(thread.label, labelOfOutcome(outcome));
}

export function steerThreads(run: RunState, text: string): void {
  for (const thread of run.threads.values()) {
    if (thread.parentCall || (thread.status === "ended" && !thread.failure)) continue;
    if (thread.assignment) thread.notes.push(text);
    thread.label = mergeLabels(thread.label, run.steeringLabel);
    // Compaction rebuilds the first message from the goal, so a person's words outlive it.
    thread.goal += `\n\n${text}`;
  }
}

export function interruptThreads(run: RunState): void {
  for (const thread of run.thinking) setThreadStatus(run, thread, "due");
}

/** Waiting to try a model again is time at work, even with no process. Whatever wakes the run, the rest is still owed. */
export function carryBackOffs(run: RunState, at: number): void {
  let waitedUntil = run.updatedAt;
  for (const thread of [...run.thinking, ...run.dueThreads]) {
    if (!thread.backOff) continue;
    const { until, ms } = thread.backOff;
    waitedUntil = Math.max(waitedUntil, Math.min(until, at));
    // Another machine's clock may have set `until`.
    thread.delayMs = Math.min(ms, Math.max(0, until - at));
  }
  if (!run.halt) run.usage.activeMs += waitedUntil - run.updatedAt;
}
