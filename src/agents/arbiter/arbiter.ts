import { spent } from "../../domain/budget.ts";
import type { Vote } from "../../domain/inbox.ts";
import type { RunState } from "../../domain/run-state.ts";
import type { Ruling } from "../../policy/rulings.ts";

export interface Arbiter {
  vote(run: RunState, ruling: Ruling): Vote;
}

/** The Arbiter votes, and holds no port. It checks a call against intent, grant, labels, policy and budget. */
export function createArbiter(): Arbiter {
  return {
    vote(run, ruling) {
      if (ruling.decision !== "allow") return { by: "arbiter", approves: false, reason: ruling.reason };
      const used = spent(run.usage);
      const over = (["usd", "tokens"] as const).find(
        (unit) => used[unit] - run.spentBefore[unit] > run.grant.budget[unit],
      );
      if (over)
        return {
          by: "arbiter",
          approves: false,
          reason: `The run has passed its ${over === "usd" ? "money" : "token"} budget.`,
        };
      return { by: "arbiter", approves: true, reason: `Within ${ruling.rule}, and the budget.` };
    },
  };
}
