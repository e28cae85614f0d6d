import { plural } from "../../../domain/text.ts";
import type { operationActions } from "../../../services/actions/operations.ts";
import type { BackupReport } from "../../../services/backup.ts";
import type { RestoreReport } from "../../../services/restore.ts";
import type { PruneReport } from "../../../services/retention.ts";
import { timeOf } from "../render/parts.ts";
import { safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

const ABOUT_KEY: Record<BackupReport["key"], string> = {
  sealed: "Its signing key is sealed. Keep REEVE_SECRET apart from it: restoring needs that.",
  clear: "It holds the signing key in the clear. Whoever reads it can sign as this installation.",
  left_out:
    "It has no signing key, so a restore elsewhere makes a new one and trusts the old. To include it, set REEVE_SECRET or give --clear-key.",
};

const sizeOf = (bytes: number): string =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;

function renderRestore({ takenAt, rows, paused, fingerprint, trusted, oldAnchors }: RestoreReport): string {
  const lines = [`Restored ${plural(rows, "row")}, as they were at ${timeOf(takenAt)}.`];
  if (trusted.length > 0)
    lines.push(`The signing key is now ${fingerprint}. Added to trustedKeys in config.yaml: ${trusted.join(", ")}.`);
  if (oldAnchors) lines.push(`This home's earlier anchors are in ${oldAnchors}.`);
  if (paused.length > 0)
    lines.push(
      `Paused ${plural(paused.length, "run")}, which may have done more after the backup. Check each before you resume it:`,
      ...paused.map((id) => `  ${id}`),
    );
  return safe(lines.join("\n"));
}

function renderPruning({ days, dryRun, runs, blobs, bytes, skipped }: PruneReport): string {
  const old = `${plural(runs, "run")} that ended over ${plural(days, "day")} ago`;
  const content = `${plural(blobs, "blob")} (${sizeOf(bytes)})`;
  return [
    dryRun ? `Would prune ${old}, and delete up to ${content}.` : `Pruned ${old}, and deleted ${content}.`,
    ...skipped.map(({ id, reason }) => `  Left ${id}. ${safe(reason)}`),
  ].join("\n");
}

export const operationPresenters: Presenters<typeof operationActions> = {
  backup: printed(
    ({ file, rows, bytes, key }) =>
      `Wrote ${plural(rows, "row")} to ${safe(file)} (${sizeOf(bytes)}).\n${ABOUT_KEY[key]}`,
  ),
  restore: printed(renderRestore),
  prune: printed(renderPruning),
};
