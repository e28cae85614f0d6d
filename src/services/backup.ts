import type { BackupHeader } from "../domain/ports/backup.ts";
import { findKey } from "../engine/installation-key.ts";
import { appendTo, readStream } from "../engine/journal.ts";
import { keyFingerprint, keyringOf } from "../engine/signed-heads.ts";
import type { Context } from "./context.ts";

export interface BackupReport {
  file: string;
  bytes: number;
  rows: number;
  /** How the file holds the signing key. */
  key: "sealed" | "clear" | "left_out";
}

async function keyToKeep(context: Context, clearKey: boolean): Promise<BackupHeader["key"]> {
  const { store, signer } = context;
  let shared: string | undefined;
  if (store.concurrent)
    for await (const page of readStream<{ sealed?: string }>(store.read, "installation"))
      for (const { event } of page) shared = event.sealed;
  if (shared) return { exported: shared, form: "shared" };
  const exported = (signer.hasSecret || clearKey) && (await findKey(context)) ? signer.exportKey() : undefined;
  return exported === undefined ? undefined : { exported, form: signer.hasSecret ? "sealed" : "clear" };
}

export async function backUp(context: Context, path: string, clearKey: boolean): Promise<BackupReport> {
  const { store, signer, backups, clock, committer, principal } = context;
  const { trusts } = keyringOf(context, await findKey(context));
  const header: BackupHeader = {
    at: clock.now(),
    version: await store.read.operations.backup.version(),
    signers: (await store.read.audit.signingKeys()).filter(trusts).map(keyFingerprint),
    key: await keyToKeep(context, clearKey),
  };
  let rows = 0;
  const written = await backups.write(path, async (add) => {
    await add({ header });
    // An anchor is noted after its commit, so a snapshot that begins later holds all that these name.
    for await (const anchors of signer.anchors()) await add({ anchors });
    await store.snapshot(async (snapshot) => {
      await add({ counters: snapshot.counters });
      for await (const some of snapshot.rows) {
        rows += some.rows.length;
        await add(some);
      }
    });
  });

  const key = !header.key ? "left_out" : header.key.form === "clear" ? "clear" : "sealed";
  const event = { type: "backup:create", by: principal.id, key, rows };
  const scope = { orgId: principal.orgId, projectId: "" };
  await committer
    .commit((tx) => appendTo(tx, `audit_${principal.orgId}`, scope, [{ at: header.at, event }]), { flush: true })
    // A store that takes no more writes is the one that most needs its backup.
    .catch(context.report);
  return { ...written, rows, key };
}
