import { type Budget, spent } from "../../domain/budget.ts";
import type { Failure, ReplyProblem } from "../../domain/events.ts";
import { READ_ARTIFACT, resultText, SUBMIT_PLAN } from "../../domain/results.ts";
import type { RunState, ThreadState } from "../../domain/run-state.ts";
import { oneLine } from "../../domain/text.ts";
import { compact, compactionTarget } from "./compaction.ts";
import { PLAN_AS_TEXT } from "./outside/prompts.ts";
import type { Step, Steps } from "./ports.ts";
import { reminderFor } from "./reminders.ts";

const MAX_REPAIRS = 3;
const WARN_AT_STALE_TURNS = 2;
const MAX_STALE_TURNS = 5;
const MAX_SAME_TURNS = 12;
const MAX_MISTAKEN_TURNS = 8;

type Fault = Exclude<ReplyProblem, "refusal"> | "no_plan";

/** What the model is told, and what the person is told if that does not help. */
const FAULTS: Record<Fault, { note: string; diagnosis: string }> = {
  empty: { note: "Your reply was empty. Call a tool, or give your answer.", diagnosis: "sending empty replies" },
  lost: {
    note: "Nothing of your reply arrived. A call needs valid JSON and the exact name of a tool.",
    diagnosis: "writing replies that its server dropped, as it does a call that is malformed or names no known tool",
  },
  cut_off: {
    note: "Your reply was cut off at the output limit, so none of it was used. Do less in one step.",
    diagnosis: "running into its output limit",
  },
  imitated_call: {
    note: "Your reply looked like a tool call but was only text, so nothing ran. Make a real tool call.",
    diagnosis: "writing tool calls as text; it may not support tools",
  },
  no_plan: {
    note: `Text is not a plan. Call ${SUBMIT_PLAN} with a summary and tasks.`,
    diagnosis: `answering in text instead of calling ${SUBMIT_PLAN}`,
  },
};

/** The agent loop. Its progress is all in the state: a thread is due whenever it waits for neither model nor call. */
export function* advanceThreads(run: RunState): Steps {
  for (const thread of run.dueThreads) {
    while (run.dueThreads.has(thread)) yield nextStep(thread, run);
  }
}

function nextStep(thread: ThreadState, run: RunState): Step {
  const { id, answer, problem, notes, repetition } = thread;
  const model = thread.models[thread.modelIndex] ?? "";
  const end = (failure?: Failure): Step => ({ type: "thread:end", thread: id, failure });
  const giveUp = (message: string): Step => ({
    type: "agent:error",
    agent: "executor",
    thread: id,
    error: { kind: "rejected", message },
  });

  if (thread.abandoned) return end(thread.abandoned);
  if (!thread.assignment) return { type: "supervisor:brief", thread: id };
  if (problem === "refusal")
    return giveUp(`${model} refused: ${oneLine(String(answer?.output ?? "it gave no reason"), 300)}`);

  const plans = thread.tools.includes(SUBMIT_PLAN);
  const fault = problem ?? (plans && answer && !answer.submitted ? "no_plan" : undefined);
  if (fault) {
    if (thread.repairs >= MAX_REPAIRS) return giveUp(`${model} kept ${FAULTS[fault].diagnosis}.`);
    return { type: "thread:note", thread: id, kind: "repair", content: noteOn(fault, thread) };
  }
  // A steering message that came during the last turn is still owed a reply.
  if (answer && (plans || notes.length === 0)) {
    const content = reminderFor(thread, run);
    return content ? { type: "thread:note", thread: id, kind: "reminder", content } : end();
  }

  if (repetition.staleTurns >= MAX_STALE_TURNS || repetition.sameTurns >= MAX_SAME_TURNS) {
    const calls = [...new Set(thread.calls.map(({ tool }) => tool))].join(", ");
    return end({
      kind: "repetition",
      message: `The agent kept repeating the same calls (${calls}) without progress.${lastRefusal(thread)}`,
    });
  }
  if (repetition.mistakenTurns >= MAX_MISTAKEN_TURNS)
    return giveUp(`${model} made no call that worked in ${MAX_MISTAKEN_TURNS} turns.${lastRefusal(thread)}`);
  if (repetition.staleTurns >= WARN_AT_STALE_TURNS && notes.length === 0) {
    const content =
      "You are repeating calls whose results you already have. Try something else, or say what blocks you.";
    return { type: "thread:note", thread: id, kind: "repetition", content };
  }

  const { maxTurns = Number.POSITIVE_INFINITY } = thread.assignment;
  const overrun =
    thread.turns >= maxTurns ? `The ${thread.agent} agent's limit of ${maxTurns} turns is used up.` : usedUpBudget(run);
  if (overrun) return end({ kind: "budget", message: overrun });

  // An outside agent minds its own context.
  const target = thread.assignment.outside ? undefined : compactionTarget(thread);
  const compaction = target === undefined ? undefined : compact(thread, target);
  if (compaction) return compaction;
  if (thread.context.overflowed) {
    return giveUp(`The task does not fit the context window of ${model}, even with its history compacted.`);
  }
  return { type: "model:request", thread: id, model, delayMs: thread.delayMs || undefined };
}

function noteOn(fault: Fault, { assignment, offered }: ThreadState): string {
  const { note } = FAULTS[fault];
  if (assignment?.outside) return fault === "no_plan" ? PLAN_AS_TEXT : note;
  if (fault !== "lost" && fault !== "imitated_call") return note;
  // A name with a dot is shown to the model in another form.
  const plain = offered.filter((name) => name !== READ_ARTIFACT && !name.includes("."));
  return `${note} Your tools include ${plain.join(", ")}.`;
}

function lastRefusal({ calls }: ThreadState): string {
  const failed = calls.find(({ outcome }) => !outcome?.ok);
  return failed ? ` It was told: ${oneLine(resultText(failed), 300)}` : "";
}

function usedUpBudget(run: RunState): string | undefined {
  const { budget } = run.grant;
  const used: Budget = { ...spent(run.usage), turns: run.usage.turns + run.thinking.size };
  const isOut = (unit: keyof Budget): boolean => used[unit] - run.spentBefore[unit] >= budget[unit];
  if (isOut("usd")) return `The money budget of $${budget.usd} is used up.`;
  if (isOut("turns")) return `The turn budget of ${budget.turns} turns is used up.`;
  return isOut("tokens") ? `The token budget of ${budget.tokens} tokens is used up.` : undefined;
}
