import { messageOf, ReeveError } from "../domain/errors.ts";
import type { RunEvent } from "../domain/events.ts";
import { isActive, statusOf } from "../domain/execution-control.ts";
import type { BackupHeader } from "../domain/ports/backup.ts";
import type { BackupReads } from "../domain/ports/operations-store.ts";
import type { SigningKey } from "../domain/ports/signing.ts";
import type { Transaction } from "../domain/ports/store.ts";
import { evolve } from "../engine/evolve/index.ts";
import { requireKey } from "../engine/installation-key.ts";
import { appendTo, loadRun } from "../engine/journal.ts";
import { keyFingerprint, keyringOf, withSignedHeads } from "../engine/signed-heads.ts";
import { summarize } from "../engine/summary.ts";
import { pauseRestoredAutomations } from "./automations/records.ts";
import type { Context } from "./context.ts";

export interface RestoreReport {
  takenAt: number;
  rows: number;
  /** The runs that had not ended. */
  paused: string[];
  /** The key that signs from now on. */
  fingerprint: string;
  /** Earlier keys, which were added to `trustedKeys`. */
  trusted: string[];
  /** Where this home's own anchors went, if it had any. */
  oldAnchors?: string;
}

async function requireEmpty(backup: BackupReads): Promise<void> {
  if ((await backup.usedTable()) === undefined) return;
  throw new ReeveError(
    "conflict",
    "This store is not empty. Restore into a new REEVE_HOME or a new database, before anything else uses it. Nothing was changed.",
  );
}

/** Reads the whole file, so that damage is reported as such, and not as whatever loading it would lead to. */
async function checkedHeader({ backups, store }: Context, path: string): Promise<BackupHeader> {
  let header: BackupHeader | undefined;
  for await (const part of backups.read(path)) if ("header" in part) header = part.header;
  if (!header) throw new ReeveError("invalid", `${path} is damaged: it has no header. Nothing was changed.`);
  const own = await store.read.operations.backup.version();
  if (header.version === own) return header;
  const fix = header.version > own ? "Upgrade Reeve" : "Restore it with the Reeve that made it, and then upgrade";
  throw new ReeveError(
    "invalid",
    `${path} holds a database of format ${header.version}, and this Reeve has format ${own}. ${fix}. Nothing was changed.`,
  );
}

/** Refuses at once what it can. The key is put in place by the function that it gives, once all else has loaded. */
function keyMaker({ signer, store }: Context, kept: BackupHeader["key"]): () => SigningKey {
  if (!kept) return () => signer.loadKey() ?? signer.createKey();
  const opened = kept.form !== "clear" && signer.hasSecret ? signer.unsealKey(kept.exported) : undefined;
  if (kept.form !== "clear" && !opened)
    throw new ReeveError(
      "invalid",
      `REEVE_SECRET is ${signer.hasSecret ? "not the one that opens" : "needed to open"} the backup's signing key. If that secret is lost, give --new-key. Nothing was changed.`,
    );
  // Every machine then finds it in the database, so it is written nowhere in the clear.
  if (opened && kept.form === "shared" && store.concurrent) return () => opened;
  return () => signer.importKey(kept.exported);
}

/** Even a run that waited may have been answered since, and have gone on. Says whether the run was paused. */
async function settle({ clock, principal }: Context, tx: Transaction, id: string, takenAt: number): Promise<boolean> {
  const restarts = (await tx.signalsFor(id)).filter(({ signal }) => ["run:resume", "run:retry"].includes(signal.type));
  if (restarts.length > 0) await tx.removeSignals(restarts.map((stored) => stored.id));
  const run = await loadRun(tx, id);
  const active = isActive(statusOf(run));
  if (active) {
    const message = `It was restored from a backup of ${new Date(takenAt).toISOString()}. What it did after that is not on record, and resuming would do it again. Check first, then resume or cancel it.`;
    // Taken up first, as by any process, so that the wait for the restore is not charged to its budget.
    const events: RunEvent[] = run.halt ? [] : [{ type: "run:resume", cause: "wake" }];
    events.push({ type: "run:pause", by: principal.id, failure: { kind: "crash", message } });
    const stamped = events.map((event) => ({ at: clock.now(), event }));
    for (const { at, event } of stamped) evolve(run, event, at);
    await appendTo(tx, id, run.request, stamped);
    await tx.updateRun(summarize(run));
  }
  await tx.releaseRun(id, false);
  return active;
}

async function loadRows({ backups }: Context, { operations: { backup } }: Transaction, path: string): Promise<number> {
  await backup.beginLoad();
  await requireEmpty(backup);
  let counters: Record<string, number> = {};
  let rows = 0;
  for await (const part of backups.read(path)) {
    if ("counters" in part) counters = part.counters;
    if (!("rows" in part)) continue;
    await backup.load(part);
    rows += part.rows.length;
  }
  await backup.endLoad(counters);
  return rows;
}

/** This home's anchors may name records that came after the backup, and would accuse the restored log. */
async function replaceAnchors({ backups, signer }: Context, path: string): Promise<string | undefined> {
  const aside = await backups.setAside(signer.anchorFile);
  for await (const part of backups.read(path)) {
    if ("counters" in part) break;
    if ("anchors" in part) signer.addAnchors(part.anchors);
  }
  return aside;
}

/** One transaction loads the rows and pauses the runs, so no worker can ever see them unpaused. */
export async function restore(context: Context, path: string, newKey: boolean): Promise<RestoreReport> {
  const { store, signer, backups, clock, principal } = context;
  await requireEmpty(store.read.operations.backup);
  const { at: takenAt, signers, key: kept } = await checkedHeader(context, path);
  const makeKey = keyMaker(context, newKey ? undefined : kept);

  const { anchors, ...report } = await store
    .transaction(
      async (tx) => {
        const rows = await loadRows(context, tx, path);
        const key = makeKey();
        const fingerprint = keyFingerprint(key.publicKey);
        const trusted = signers.filter((other) => other !== fingerprint);
        const signing = { key, keyring: keyringOf(context, key, trusted) };
        const paused: string[] = [];
        const { anchors: made } = await withSignedHeads(tx, signing, async (signed) => {
          for (const id of await tx.operations.backup.unsettledRuns())
            if (await settle(context, signed, id, takenAt)) paused.push(id);
          await pauseRestoredAutomations(signed, principal.id, clock.now());
          const event = { type: "backup:restore", by: principal.id, takenAt, rows, paused: paused.length };
          const scope = { orgId: principal.orgId, projectId: "" };
          await appendTo(signed, `audit_${principal.orgId}`, scope, [{ at: clock.now(), event }]);
        });
        if (trusted.length > 0) await backups.trustKeys(trusted);
        return { takenAt, rows, paused, fingerprint, trusted, anchors: made };
      },
      { flush: true },
    )
    .catch((cause) => {
      if (cause instanceof ReeveError) throw cause;
      throw new ReeveError("failed", `${path} cannot be loaded: ${messageOf(cause)}. Nothing was changed.`, { cause });
    });

  const oldAnchors = await replaceAnchors(context, path);
  signer.addAnchors(anchors);
  // Seals the key into a shared database now, in case another machine starts first.
  if (signer.hasSecret) await requireKey(context);
  return { ...report, oldAnchors };
}
