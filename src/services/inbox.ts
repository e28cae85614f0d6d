import { canSee } from "../domain/access.ts";
import { ReeveError } from "../domain/errors.ts";
import type { Decision, InboxEntry } from "../domain/inbox.ts";
import { canonicalJson } from "../domain/json.ts";
import type { StoreReads } from "../domain/ports/store.ts";
import type { Principal } from "../domain/request.ts";
import type { RunView } from "../domain/views.ts";
import type { Context } from "./context.ts";
import { showRun } from "./run-view.ts";

const VERBS: Record<InboxEntry["kind"], Decision["verb"][]> = {
  approval: ["approve", "deny"],
  question: ["answer", "deny"],
  in_doubt: ["resolve"],
};

export async function requireEntry(reads: StoreReads, principal: Principal, id: string): Promise<InboxEntry> {
  const entry = await reads.inboxEntry(id);
  if (!entry || !canSee(principal, entry)) throw new ReeveError("not_found", `There is no inbox entry "${id}".`);
  return entry;
}

/** Calls that wait for the very amendment which is being made. They are decided with it, so nobody can deny one too late. */
async function sameAmendment(
  reads: StoreReads,
  orgId: string,
  { runId }: InboxEntry,
  decision: Decision,
): Promise<InboxEntry[]> {
  if (decision.verb !== "approve" || !decision.amendment) return [];
  const made = canonicalJson(decision.amendment);
  return (await reads.openInbox(orgId, runId)).filter(
    (other) => "amendment" in other && canonicalJson(other.amendment) === made,
  );
}

/** Closing the entry and telling the run are one commit, so of two people who decide at once exactly one wins. */
export async function decideEntry(
  context: Context,
  id: string,
  decisionFor: (entry: InboxEntry) => Decision,
): Promise<RunView> {
  const { committer, engine, principal } = context;
  const runId = await committer.commit(
    async (tx) => {
      const entry = await requireEntry(tx, principal, id);
      if (!(await tx.closeInboxEntry(id, "decided"))) {
        throw new ReeveError(
          "conflict",
          `${id} has already been ${entry.status === "withdrawn" ? "withdrawn" : "decided"}.`,
        );
      }
      const decision = decisionFor(entry);
      if (!VERBS[entry.kind].includes(decision.verb)) {
        throw new ReeveError("invalid", `${id} is of the kind ${entry.kind}: use ${VERBS[entry.kind].join(" or ")}.`);
      }
      const alike = await sameAmendment(tx, principal.orgId, entry, decision);
      for (const decided of [entry, ...alike]) {
        await tx.closeInboxEntry(decided.id, "decided");
        await tx.addSignal(entry.runId, {
          type: "inbox:decide",
          entry: decided.id,
          call: decided.call?.id,
          decision,
          by: principal.id,
        });
      }
      return entry.runId;
    },
    { flush: true },
  );
  await engine.notice(runId);
  return showRun(context, runId);
}
