import { spent } from "../../domain/budget.ts";
import type { EventOf, ModelFailure } from "../../domain/events.ts";
import { resultOf } from "../../domain/results.ts";
import { messageOfRun, nextInboxId, type RunState, type ThreadState, threadOf } from "../../domain/run-state.ts";
import { revealHidden } from "../../domain/text.ts";
import type { Advances, Agent } from "../agent.ts";

type Handles = "core:guardian_result" | "inbox:decide" | "core:agent_failure" | "core:aggregate";
type Emits =
  | "guardian:assess"
  | "planner:decompose"
  | "inbox:open"
  | "core:recover"
  | "thread:end"
  | "run:pause"
  | "run:fail"
  | "run:complete";

export interface Core extends Agent<Handles, Emits>, Advances<Emits> {
  /** Ends a run that has worked past its time budget, whatever it is in the middle of. */
  checkTime(run: RunState, now: number): EventOf<"run:fail"> | undefined;
}

const MAX_CRASHES = 3;
const MAX_ATTEMPTS = 5;
const FIRST_DELAY_MS = 500;
const MAX_DELAY_MS = 300_000;
/** With another model to turn to, a longer wait is not worth it. */
const MAX_DELAY_WITH_FALLBACK_MS = 20_000;

/** Core routes and recovers. It holds no port, so it can do nothing else. */
export function createCore(): Core {
  return {
    *advance(run) {
      if (run.crashes.count >= MAX_CRASHES) {
        const during = run.crashes.during.join(", ") || "its own bookkeeping";
        const message = `Its process died ${run.crashes.count} times in a row, during ${during}. Mend the cause, then resume it.`;
        yield { type: "run:pause", by: "core", failure: { kind: "crash", message } };
      } else if (run.stage === "new") {
        const { guardian, senderRate: rate } = run.settings;
        const model = guardian.enabled && !run.request.approval ? guardian.model : undefined;
        yield {
          type: "guardian:assess",
          trust: run.request.principal.trust,
          rate,
          model,
          content: revealHidden(messageOfRun(run)),
        };
      }
    },

    on: {
      *"core:guardian_result"({ safe, threats }, run) {
        // Whoever approved the plan has read the message that it came from.
        if (safe || run.request.approval) return yield { type: "planner:decompose" };
        const reason = `Guardian held this task: ${threats.join("; ")}.`;
        const message = revealHidden(messageOfRun(run));
        yield { type: "inbox:open", content: { id: nextInboxId(run), kind: "approval", reason, message } };
      },

      *"inbox:decide"({ decision, by }) {
        if (decision.verb === "approve") yield { type: "planner:decompose" };
        else yield { type: "run:fail", failure: { kind: "denied", message: `${by} did not release the task.` } };
      },

      *"core:agent_failure"(event, run) {
        if (event.thread === undefined) yield { type: "run:fail", failure: event.error };
        else yield recover(threadOf(run, event.thread), event.error);
      },

      *"core:aggregate"(_, run) {
        yield { type: "run:complete", content: resultOf(run).text };
      },
    },

    perform: {},

    checkTime(run, now) {
      const limit = run.grant.budget.minutes;
      if (spent(run.usage).minutes - run.spentBefore.minutes + (now - run.updatedAt) / 60_000 < limit) return undefined;
      return {
        type: "run:fail",
        failure: { kind: "budget", message: `The time budget of ${limit} minutes is used up.` },
      };
    },
  };
}

function recover(
  { id: thread, failedAttempts, modelIndex, models }: ThreadState,
  error: ModelFailure,
): EventOf<"core:recover" | "thread:end"> {
  const hasFallback = modelIndex + 1 < models.length;
  const delayMs = error.retryAfterMs ?? FIRST_DELAY_MS * 2 ** (failedAttempts - 1);
  if (error.kind === "context") return { type: "core:recover", thread, action: "compact", delayMs: 0 };
  const worthWaiting = delayMs <= (hasFallback ? MAX_DELAY_WITH_FALLBACK_MS : MAX_DELAY_MS);
  if (error.kind === "transient" && failedAttempts < MAX_ATTEMPTS && worthWaiting) {
    return { type: "core:recover", thread, action: "retry", delayMs };
  }
  if (hasFallback) return { type: "core:recover", thread, action: "fallback", delayMs: 0 };
  const tries = failedAttempts > 1 ? ` Tried ${failedAttempts} times.` : "";
  return { type: "thread:end", thread, failure: { kind: "model", message: `${error.message}${tries}` } };
}
