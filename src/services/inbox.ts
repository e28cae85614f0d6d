import { canSee } from "../domain/access.ts";
import { ReeveError } from "../domain/errors.ts";
import type { Approvals, Decision, InboxEntry, PartApproval } from "../domain/inbox.ts";
import { canonicalJson } from "../domain/json.ts";
import type { StoreReads, Transaction } from "../domain/ports/store.ts";
import type { Principal } from "../domain/request.ts";
import type { RunView } from "../domain/views.ts";
import { appendTo, readStream } from "../engine/journal.ts";
import type { Context } from "./context.ts";
import { approversNeeded } from "./identity/approvers.ts";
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

async function partApprovals(reads: StoreReads, id: string): Promise<(PartApproval & { at: number })[]> {
  const given = [];
  for await (const page of readStream<PartApproval>(reads, id))
    given.push(...page.map(({ at, event }) => ({ ...event, at })));
  return given;
}

export async function entryView(reads: StoreReads, entry: InboxEntry): Promise<InboxEntry & Partial<Approvals>> {
  if (entry.kind !== "approval") return entry;
  const approvals = (await partApprovals(reads, entry.id)).map(({ by, at }) => ({ by, at }));
  return { ...entry, approvals, approvalsNeeded: await approversNeeded(reads, entry) };
}

/** The decision that this one completes. Undefined when it is kept, to wait for another person's. */
async function withOthers(
  tx: Transaction,
  { principal: { id: by }, clock }: Context,
  entry: InboxEntry,
  decision: Decision,
): Promise<Decision | undefined> {
  const needed = decision.verb === "approve" ? await approversNeeded(tx, entry) : 1;
  if (decision.verb !== "approve" || needed === 1) return decision;
  const earlier = await partApprovals(tx, entry.id);
  if (earlier.some((each) => each.by === by))
    throw new ReeveError("conflict", `You have already approved ${entry.id}. It needs a second person.`);
  if (earlier.length + 1 >= needed) {
    // The grant grows only if all of them said so.
    const amendment = earlier.every(({ amends }) => amends) ? decision.amendment : undefined;
    return { verb: "approve", amendment, approvers: [...earlier.map((each) => each.by), by] };
  }
  const event: PartApproval = { type: "approval:add", by, runId: entry.runId, amends: Boolean(decision.amendment) };
  await appendTo(tx, entry.id, entry, [{ at: clock.now(), event }]);
  return undefined;
}

function alreadyClosed({ id, status }: InboxEntry): ReeveError {
  return new ReeveError("conflict", `${id} has already been ${status === "withdrawn" ? "withdrawn" : "decided"}.`);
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
      if (entry.status !== "open") throw alreadyClosed(entry);
      const own = decisionFor(entry);
      if (!VERBS[entry.kind].includes(own.verb)) {
        throw new ReeveError("invalid", `${id} is of the kind ${entry.kind}: use ${VERBS[entry.kind].join(" or ")}.`);
      }
      const decision = await withOthers(tx, context, entry, own);
      if (!decision) return entry.runId;
      if (!(await tx.closeInboxEntry(id, "decided"))) throw alreadyClosed(entry);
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
