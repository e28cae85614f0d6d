import { FIND_TOOLS } from "../../domain/assignment.ts";
import { resultsMessage, sizeOf } from "../../domain/conversation.ts";
import { canonicalJson, sha256 } from "../../domain/json.ts";
import type { Message } from "../../domain/ports/model.ts";
import { labelOfOutcome, READ_ARTIFACT, resultText, SUBMIT_PLAN, SUBMIT_RESULT } from "../../domain/results.ts";
import type { CallState, Repetition, RunState, ThreadState } from "../../domain/run-state.ts";
import { mergeLabels } from "../../domain/trust.ts";

export function setThreadStatus(run: RunState, thread: ThreadState, status: ThreadState["status"]): void {
  thread.status = status;
  run.dueThreads[status === "due" ? "add" : "delete"](thread);
  run.thinking[status === "thinking" ? "add" : "delete"](thread);
}

export function addMessage(thread: ThreadState, message: Message): void {
  thread.messages.push(message);
  thread.context.chars += sizeOf([message]);
  const texts = message.role === "tool" ? message.results : message.role === "user" ? [message] : [];
  thread.context.spilled ||= texts.some(({ text }) => text.includes(READ_ARTIFACT));
}

export function noRepetition(): Repetition {
  return { seen: new Set(), staleTurns: 0, sameTurns: 0, lastCalls: "", mistakenTurns: 0 };
}

/** Once every call of a reply has its result, the model observes them all together. */
export function finishTurn(run: RunState, thread: ThreadState): void {
  const { calls } = thread;
  if (calls.some(({ outcome }) => !outcome)) return;
  addMessage(thread, resultsMessage(calls, thread.context.resultChars));
  for (const { outcome, tool } of calls) {
    if (!outcome) continue;
    thread.label = mergeLabels(thread.label, labelOfOutcome(outcome));
    if (tool === FIND_TOOLS && Array.isArray(outcome.content)) {
      const found = outcome.content;
      thread.offered = [...new Set([...thread.offered, ...thread.tools.filter((name) => found.includes(name))])];
    }
    const ends = outcome.ok && (tool === SUBMIT_PLAN || tool === SUBMIT_RESULT);
    if (ends) thread.answer = { output: outcome.content, submitted: true };
  }
  trackRepetition(thread);
  setThreadStatus(run, thread, "due");
}

/** A command or a service that fails, or a person who says no, tells an agent something about its task. These do not. */
function isMistake({ outcome, intent, refusedBy }: CallState): boolean {
  if (outcome?.ok || refusedBy === "person.denied") return false;
  return intent === undefined || ["read", "write", "internal"].includes(intent.access.kind);
}

// It lives in the folded state, so neither compaction nor a restart makes it forget.
function trackRepetition({ calls, repetition }: ThreadState): void {
  const known = repetition.seen.size;
  let turn = "";
  for (const call of calls) {
    const made = canonicalJson([call.tool, call.args]);
    turn += made;
    repetition.seen.add(sha256(made + resultText(call)));
  }
  repetition.staleTurns = repetition.seen.size > known ? 0 : repetition.staleTurns + 1;
  repetition.sameTurns = turn === repetition.lastCalls ? repetition.sameTurns + 1 : 1;
  repetition.lastCalls = turn;
  repetition.mistakenTurns = calls.every(isMistake) ? repetition.mistakenTurns + 1 : 0;
}
