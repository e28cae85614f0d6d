import { ReeveError } from "../domain/errors.ts";
import type { RunEvent } from "../domain/events.ts";
import { DAY_MS } from "../domain/identity.ts";
import type { Transaction } from "../domain/ports/store.ts";
import { filesNamedIn, outlineOf, PRUNED_TYPES, type PruneEvent, savesNamedIn } from "../domain/pruning.ts";
import type { RunSummary } from "../domain/views.ts";
import { evolve } from "../engine/evolve/index.ts";
import { requireKey } from "../engine/installation-key.ts";
import { appendTo, loadRun } from "../engine/journal.ts";
import { type Keyring, keyringOf } from "../engine/signed-heads.ts";
import { summarize } from "../engine/summary.ts";
import { describeFault } from "./audit-chain.ts";
import { checkStream, namesFiles } from "./audit-verify.ts";
import type { Context } from "./context.ts";
import { changesOf } from "./copies.ts";

export interface PruneReport {
  days: number;
  dryRun: boolean;
  runs: number;
  /** What was deleted. In a dry run, the most that would be: other runs may still use some of it. */
  blobs: number;
  bytes: number;
  skipped: { id: string; reason: string }[];
}

const PAGE = 200;
const MAX_SKIPPED = 1000;
/** Far longer than it takes from storing a changed file to recording it. */
const UNRECORDED_MS = 3_600_000;

interface Pruning extends Pick<PruneEvent, "blobs" | "content"> {
  /** The head that was examined. */
  hash: string;
}

async function* oldRuns({ store }: Context, cutoff: number): AsyncGenerator<RunSummary> {
  for (let after: string | undefined = ""; after !== undefined; ) {
    const page: RunSummary[] = await store.read.operations.retention.restingRuns(cutoff, after, PAGE);
    yield* page.filter(({ updatedAt }) => updatedAt < cutoff);
    after = page[PAGE - 1]?.id;
  }
}

/** What a run can do without. Pruning one that does not verify would hide what someone had removed. */
async function examine(context: Context, keyring: Keyring, id: string): Promise<Pruning> {
  const facts = await context.store.read.audit.stream(id);
  if (!facts) throw new ReeveError("conflict", "Its stream is gone.");
  const content: PruneEvent["content"] = {};
  const unneeded = new Set<string>();
  const needed = new Set<string>();
  const saves = new Set<string>();
  const fault = await checkStream(context, keyring, facts, (record, bytes) => {
    const text = bytes ? Buffer.from(bytes).toString() : "";
    if (namesFiles(record.type)) for (const hash of filesNamedIn(record.body + text)) unneeded.add(hash);
    for (const hash of savesNamedIn(record.body)) saves.add(hash);
    if (record.blob === null || !bytes) return;
    const outline = PRUNED_TYPES.includes(record.type) ? outlineIn(text) : undefined;
    (outline === undefined ? needed : unneeded).add(record.blob);
    if (outline !== undefined) content[record.seq] = outline;
  });
  if (fault) throw new ReeveError("conflict", `It does not verify. ${describeFault(fault)}.`);
  for (const save of saves) {
    const bytes = await context.store.read.blob(save);
    if (bytes) for (const hash of [save, ...filesNamedIn(Buffer.from(bytes).toString())]) unneeded.add(hash);
  }
  return { hash: facts.hash, content, blobs: [...unneeded].filter((hash) => !needed.has(hash)) };
}

/** Undefined for content with no long text, and for damaged content, which the chain's check reports. */
function outlineIn(text: string): ReturnType<typeof outlineOf> | undefined {
  try {
    const outline = outlineOf(JSON.parse(text));
    return JSON.stringify(outline) === text ? undefined : outline;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** With its copy gone it can no longer be retried or revised, so no agent goes on from an outline. */
async function giveUp(context: Context, id: string, { hash, blobs: examined, content }: Pruning): Promise<void> {
  const { store, committer, clock, engine, principal, workspaces } = context;
  const run = await loadRun(store.read, id);
  const closing: RunEvent[] = run.changes ? [] : [{ type: "changes:record", content: await changesOf(context, run) }];
  const blobs = [...new Set([...examined, ...filesNamedIn(JSON.stringify(closing))])];
  if (!run.copyRemoved) closing.push({ type: "copy:remove" });
  const at = clock.now();
  for (const event of closing) evolve(run, event, at);
  const pruned: PruneEvent = { type: "run:prune", by: principal.id, blobs, content };
  const stamped = [...closing, pruned].map((event) => ({ at, event }));

  const record = async (tx: Transaction): Promise<void> => {
    const atRest = (await tx.claimRun(id, engine.lease(), clock.now())) && !(await tx.run(id))?.runnable;
    if (!atRest || (await tx.head(id))?.hash !== hash) throw new ReeveError("conflict", "It is in use.");
    await appendTo(tx, id, run.request, stamped);
    await tx.updateRun(summarize({ ...run, pruned: true }));
    await tx.operations.retention.notePruned({ id, orgId: run.request.orgId }, blobs);
    await tx.releaseRun(id, false);
  };
  await committer.commit(record, { flush: true });
  await workspaces.remove(id);
}

/** Also finishes what an earlier pruning had to leave, or was cut off in. */
async function deleteUnused(context: Context, putSince: number): Promise<Pick<PruneReport, "blobs" | "bytes">> {
  const { retention } = context.store.read.operations;
  const total = { blobs: 0, bytes: 0 };
  let named: Set<string> | undefined;
  for (let after: string | undefined = ""; after !== undefined; ) {
    const page: string[] = await retention.givenUp(after, PAGE);
    if (page.length === 0) break;
    named ??= await retention.namedBlobs();
    const unnamed = page.filter((hash) => !named?.has(hash));
    after = page[PAGE - 1];
    if (unnamed.length === 0) continue;
    const deleted = await context.committer.commit((tx) => tx.operations.retention.deleteBlobs(unnamed, putSince), {
      flush: true,
    });
    total.blobs += deleted.blobs;
    total.bytes += deleted.bytes;
  }
  return total;
}

/** Prunes the runs of every org that ended over `days` ago. */
export async function prune(
  context: Context,
  { days, dryRun = false, signal }: { days: number; dryRun?: boolean; signal?: AbortSignal },
): Promise<PruneReport> {
  const { store, clock, committer } = context;
  const now = clock.now();
  const cutoff = Math.floor(now - days * DAY_MS);
  const keyring = keyringOf(context, await requireKey(context));
  const report: PruneReport = { days, dryRun, runs: 0, blobs: 0, bytes: 0, skipped: [] };
  const doomed = new Set<string>();
  for await (const { id } of oldRuns(context, cutoff)) {
    if (signal?.aborted) return report;
    try {
      const pruning = await examine(context, keyring, id);
      if (dryRun) for (const hash of pruning.blobs) doomed.add(hash);
      else await giveUp(context, id, pruning);
      report.runs++;
    } catch (error) {
      if (!(error instanceof ReeveError)) throw error;
      if (report.skipped.length < MAX_SKIPPED) report.skipped.push({ id, reason: error.message });
    }
    await clock.nextTurn();
  }
  if (dryRun)
    return { ...report, blobs: doomed.size, bytes: await store.read.operations.retention.bytesOf([...doomed]) };

  const deleted = await deleteUnused(context, Math.max(cutoff, now - UNRECORDED_MS));
  const forget = async (tx: Transaction): Promise<void> => {
    await tx.requests.forgetBefore(now - DAY_MS);
    await tx.operations.retention.forgetPutsBefore(now - DAY_MS);
  };
  await committer.commit(forget, { flush: false });
  return { ...report, ...deleted };
}
