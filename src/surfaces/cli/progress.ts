import { addUsage, noUsage } from "../../domain/budget.ts";
import { textOf } from "../../domain/conversation.ts";
import type { Phase, RunEvent } from "../../domain/events.ts";
import { asText, type Json } from "../../domain/json.ts";
import { oneLine } from "../../domain/text.ts";
import type { Update } from "../../services/watch.ts";
import { liveArea } from "./live-area.ts";
import { describeCall, duration, renderUsage } from "./render/parts.ts";
import { colour, safe, type Terminal } from "./terminal.ts";

export interface Progress {
  take(update: Update): void;
  notice(text: string): void;
  rest(): void;
}

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const HEADINGS: Partial<Record<Phase, string>> = {
  planning: "Planning, read-only",
  executing: "Executing",
  testing: "Checking",
  fixing: "Fixing",
};
const SCRIPTS = { setup: "setup", check: "check", baseline: "before the run:" };

interface Activity {
  task: string;
  text: string;
  since: number;
}

function argumentsOf(input: string): Json {
  try {
    return JSON.parse(input);
  } catch {
    return input;
  }
}

/** Turns a run's events into lines: what has ended scrolls by, and what is under way spins below. */
export function showProgress(terminal: Terminal, shown: { since?: number; after?: number }): Progress {
  const usage = noUsage();
  const calls = new Map<string, Omit<Activity, "since">>();
  const threads = new Map<string, { task: string; line: string; streamed: boolean }>();
  const active = new Map<string, Activity>();
  let manyTasks = false;
  let muted = false;

  const tag = (task: string): string => (manyTasks && task ? colour.cyan(`${safe(task)} `) : "");
  const area = liveArea((frame) => [
    ...[...active].slice(0, 10).map(([id, { task, text, since }]) => {
      const doing = threads.get(id)?.line.slice(-Math.max(20, process.stderr.columns - 30)) || text;
      return `${colour.cyan(SPINNER.charAt(frame % SPINNER.length))} ${tag(task)}${safe(doing)} ${colour.dim(duration(Date.now() - since))}`;
    }),
    colour.dim(`  ${[usage.turns > 0 && renderUsage(usage), "Ctrl-C pauses"].filter(Boolean).join(" · ")}`),
  ]);
  const log = (line: string): void => void (muted || terminal.json || area.log(line));

  function say(threadId: string, text: string, last: boolean): void {
    const thread = threads.get(threadId);
    if (!thread) return;
    const lines = (thread.line + text).split("\n");
    thread.line = last ? "" : (lines.pop() ?? "");
    for (const line of lines) if (line.trim()) log(`${colour.dim("│")} ${tag(thread.task)}${safe(line)}`);
  }

  function endCall(id: string, mark: string, at: number, detail = ""): void {
    const { task = "", text = id } = calls.get(id) ?? {};
    const tookMs = at - (active.get(id)?.since ?? at);
    active.delete(id);
    log(`${mark} ${tag(task)}${safe(text)}${tookMs >= 1000 ? colour.dim(` ${duration(tookMs)}`) : ""}`);
    if (detail) log(colour.dim(`  ${safe(oneLine(detail, 200))}`));
  }

  function takeEvent(event: RunEvent, at: number): void {
    switch (event.type) {
      case "run:create":
        manyTasks =
          event.request.intent === "execute" &&
          (event.content?.tasks.some((task, index) => index > 0 || task.map) ?? false);
        break;
      case "run:resume":
        active.clear();
        if (event.cause === "crash") log(colour.yellow("Its process died. Going on from the journal."));
        break;
      case "run:phase":
        if (HEADINGS[event.phase]) log(colour.bold(HEADINGS[event.phase]));
        break;
      case "thread:start":
        threads.set(event.thread, { task: event.task, line: "", streamed: false });
        break;
      case "thread:note":
        if (event.kind !== "fix") log(colour.yellow(`↻ ${event.content}`));
        break;
      case "supervisor:assign": {
        const { agent, role, behaviors } = event.content;
        const using = behaviors.length > 0 ? `, with ${behaviors.map(({ name }) => name).join(", ")}` : "";
        if (role || using)
          log(
            colour.dim(
              `→ ${tag(threads.get(event.thread)?.task ?? "")}${safe(`${agent}${role ? `, as ${role}` : ""}${using}`)}`,
            ),
          );
        break;
      }
      case "supervisor:breach":
        log(colour.yellow(`↻ ${safe(oneLine(event.content, 200))}`));
        break;
      case "supervisor:escalate":
        log(colour.yellow(`↑ Escalated to ${event.role}. ${event.reason}`));
        break;
      case "thread:compact":
        log(colour.dim("↻ Compacted the conversation to fit the model's window."));
        break;
      case "model:request":
        active.set(event.thread, {
          task: threads.get(event.thread)?.task ?? "",
          text: `waiting for ${event.model}`,
          since: at,
        });
        break;
      case "model:reply": {
        const thread = threads.get(event.thread);
        say(event.thread, thread?.streamed ? "" : textOf(event.content), true);
        if (thread) thread.streamed = false;
        active.delete(event.thread);
        addUsage(usage, event);
        for (const part of event.problem ? [] : event.content) {
          // Calls are numbered in the order in which they are proposed.
          if (part.type === "call")
            calls.set(`c${calls.size + 1}`, {
              task: thread?.task ?? "",
              text: describeCall(part.name, argumentsOf(part.input)) + (part.outside ? ` (${part.outside.how})` : ""),
            });
        }
        break;
      }
      case "agent:error":
        if (event.thread === undefined) break;
        say(event.thread, "", true);
        active.delete(event.thread);
        log(colour.yellow(`! ${safe(oneLine(event.error.message, 300))}`));
        break;
      case "core:recover":
        if (event.action !== "compact")
          log(
            colour.dim(
              event.action === "retry"
                ? `  Trying again in ${duration(event.delayMs)}.`
                : "  Turning to the next model.",
            ),
          );
        break;
      case "task:call":
        calls.set(event.call, { task: event.task, text: describeCall(event.tool, event.content) });
        break;
      case "script:call":
        calls.set(event.call, { task: "", text: `${SCRIPTS[event.purpose]} ${oneLine(event.command, 100)}` });
        break;
      case "call:start":
        active.set(event.call, { task: "", text: event.call, ...calls.get(event.call), since: at });
        break;
      case "inbox:open":
        active.delete(event.content.call?.id ?? "");
        log(`${colour.yellow("?")} ${safe(oneLine(event.content.reason, 200))} ${colour.dim(event.content.id)}`);
        break;
      case "guardian:flag":
        log(
          colour.yellow(
            `! Guardian: that result tries to instruct the agent (${safe(oneLine(event.threats.join("; "), 200))})`,
          ),
        );
        break;
      case "call:refuse":
        endCall(event.call, colour.red("⊘"), at, event.content);
        break;
      case "call:end":
        if (event.unmade)
          endCall(event.call, colour.yellow("↻"), at, "Allowed. The agent is started again to make it.");
        else
          endCall(
            event.call,
            event.ok ? colour.green("✓") : colour.red("✗"),
            at,
            event.ok ? "" : asText(event.content),
          );
        break;
      case "task:end":
        if (event.status !== "completed" && event.status !== "failed")
          log(colour.dim(`- ${safe(event.task)} ${event.status}`));
        break;
      default:
    }
  }

  const notice = (text: string): void =>
    terminal.json ? terminal.warn(text) : area.log(`${colour.yellow("!")} ${safe(text)}`);

  return {
    notice,
    rest: area.rest,
    take(update) {
      if (!terminal.json) area.wake();
      if ("seq" in update) {
        // Earlier events are still read, for the names of calls and the cost so far.
        muted = update.at < (shown.since ?? 0) || update.seq <= (shown.after ?? 0);
        takeEvent(update.event, update.at);
      } else if (update.note.type === "notice") notice(update.note.text);
      else {
        const thread = threads.get(update.note.thread);
        if (thread) thread.streamed = true;
        say(update.note.thread, update.note.text, false);
      }
    },
  };
}
