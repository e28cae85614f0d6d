import { present, ReeveError } from "../domain/errors.ts";
import type { Recorded, RunEvent } from "../domain/events.ts";
import { isActive, statusOf } from "../domain/execution-control.ts";
import type { PlanEvent } from "../domain/plan.ts";
import type { StoredRecord } from "../domain/ports/audit-store.ts";
import { RECEIPT_FORMAT, type Receipt, type ReceiptBody } from "../domain/receipt.ts";
import { digestsOf, signedText } from "../domain/receipt-digests.ts";
import type { RunState } from "../domain/run-state.ts";
import { evolve, initialState } from "../engine/evolve/index.ts";
import { requireKey } from "../engine/installation-key.ts";
import { eventOf } from "../engine/journal.ts";
import { type Keyring, keyFingerprint, keyringOf } from "../engine/signed-heads.ts";
import { type AuditFault, describeFault } from "./audit-chain.ts";
import { checkStream, lostAnchors } from "./audit-verify.ts";
import type { Context } from "./context.ts";
import { receiptBody } from "./receipt-body.ts";
import { requireRun } from "./run-view.ts";

function refuse(fault: Omit<AuditFault, "kind">): never {
  throw new ReeveError("failed", `No receipt is signed for a journal that does not verify. ${describeFault(fault)}.`);
}

/** Reads once, so that what a receipt says comes from the bytes that were checked. */
async function readVerified<Event>(
  context: Context,
  keyring: Keyring,
  stream: string,
  held = false,
): Promise<{ events: Recorded<Event>[]; head: ReceiptBody["journal"][number] }> {
  const facts = (await context.store.read.audit.stream(stream)) ?? refuse({ stream, seq: null, message: "it is gone" });
  const stored: [StoredRecord, Uint8Array | undefined][] = [];
  const fault = await checkStream(context, keyring, facts, (record, blob) => stored.push([record, blob]));
  if (fault) refuse(fault);
  if (facts.signed?.seq !== facts.seq && !held)
    throw new ReeveError("conflict", `Run ${stream} is in use. Try again when it has stopped.`);
  return {
    events: stored.map(([record, blob]) => ({ seq: record.seq, at: record.at, event: eventOf<Event>(record, blob) })),
    head: { stream, seq: facts.seq, hash: facts.hash },
  };
}

function fold(id: string, events: readonly Recorded[]): RunState {
  let run: RunState | undefined;
  for (const { event, at } of events) {
    if (run) evolve(run, event, at);
    else if (event.type === "run:create") run = initialState(id, event, at);
  }
  return present(run, "the run's first event");
}

function requireEnded(id: string, status: Parameters<typeof isActive>[0]): void {
  if (isActive(status))
    throw new ReeveError("conflict", `Run ${id} is ${status}. A receipt is for a run that has ended.`);
}

/** The same journal always gives the same receipt, byte for byte. */
export async function receiptOf(context: Context, id: string): Promise<Receipt> {
  const { summary, leaseUntil } = await requireRun(context, id);
  requireEnded(id, summary.status);
  const pruning = await context.store.read.audit.pruning(id);
  if (pruning)
    throw new ReeveError(
      "conflict",
      `Run ${id} was pruned on ${new Date(pruning.at).toISOString().slice(0, 10)}, so it gets no new receipt. Earlier ones still verify, and \`reeve audit export --run ${id}\` gives its signed records.`,
    );
  // Its end is signed when it is let go, which a process that is slow, or has died, has not done.
  if (leaseUntil > 0) await context.engine.hold(id, async () => {});
  const { body, sign } = await readReceipt(context, id);
  return sign(body);
}

interface Unsigned {
  body: ReceiptBody;
  events: Recorded[];
  sign(body: ReceiptBody): Receipt;
}

/** `held` says that the caller holds the run, so that its latest records are the caller's own and not yet signed. */
export async function readReceipt(context: Context, id: string, held = false): Promise<Unsigned> {
  const key = await requireKey(context);
  const keyring = keyringOf(context, key);
  const own = await readVerified<RunEvent>(context, keyring, id, held);
  const run = fold(id, own.events);
  requireEnded(id, statusOf(run));
  const { planId, approval } = run.request;
  // A planning run that failed has an id for its plan, and no plan.
  const hasPlan = planId !== undefined && (approval !== undefined || run.halt?.status === "completed");
  const plan = hasPlan ? await readVerified<PlanEvent>(context, keyring, planId) : undefined;
  const journal = plan ? [own.head, plan.head] : [own.head];
  for await (const fault of lostAnchors(
    context,
    journal.map(({ stream }) => stream),
  ))
    refuse(fault);

  const { publicKey } = key;
  const signer = { algorithm: "Ed25519", publicKey, fingerprint: keyFingerprint(publicKey) } as const;
  return {
    body: receiptBody(run, own.events, plan?.events ?? [], journal),
    events: own.events,
    sign(body) {
      const parts = { ...body, signer };
      const digests = digestsOf(parts);
      return { ...parts, digests, signature: key.sign(signedText(RECEIPT_FORMAT, digests)) };
    },
  };
}
