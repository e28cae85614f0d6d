import type { SuppliedBehavior } from "../../domain/behaviors.ts";
import type { BehaviorScope } from "../../domain/ports/behaviors-store.ts";
import { oneLine } from "../../domain/text.ts";
import type { Services } from "../context.ts";
import { reindex } from "./records.ts";

const MAX_REQUEST_CHARS = 300;
const MAX_SERVED = 20;

type Used = Pick<SuppliedBehavior, "id" | "version" | "holdout">;

export interface Uses extends BehaviorScope {
  runId: string;
  request: string;
  given: readonly Used[];
  heldOut: readonly Used[];
}

export async function recordUses({ committer }: Services, uses: Uses): Promise<void> {
  const { runId, given, heldOut } = uses;
  if (given.length + heldOut.length === 0) return;
  const request = oneLine(uses.request, MAX_REQUEST_CHARS);
  await committer.commit(
    async (tx) => {
      for (const used of [...given, ...heldOut]) {
        const { id: behaviorId, version, holdout = 0 } = used;
        const use = { runId, behaviorId, version, heldOut: heldOut.includes(used), holdout, request };
        await tx.behaviors.addUse(uses, use);
      }
    },
    { flush: false },
  );
}

/** A person accepted this run, so requests like its own should find the behaviors that it was given. */
export async function noteAccepted({ store, committer }: Services, run: { id: string }): Promise<void> {
  const given = (await store.read.behaviors.uses("run", run.id)).filter(({ heldOut }) => !heldOut);
  if (given.length === 0) return;
  await committer.commit(
    async (tx) => {
      for (const { behaviorId, request } of given) {
        const behavior = await tx.behaviors.get(behaviorId);
        const served = await tx.behaviors.served(behaviorId);
        if (!behavior || served.includes(request)) continue;
        await tx.behaviors.saveServed(behaviorId, [request, ...served].slice(0, MAX_SERVED));
        await reindex(tx, behavior);
      }
    },
    { flush: false },
  );
}
