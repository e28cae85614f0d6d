import {
  IMPORTED_FIELDS,
  type ImportedField,
  type ImportRecord,
  type ItemChanges,
  type ItemComment,
  MAX_LABELS,
  type WorkItem,
} from "../../domain/items.ts";
import { canonicalJson, sha256 } from "../../domain/json.ts";
import type { ImportedComment, ImportRow } from "./import-rows.ts";

/** What both the source and Reeve once held. Against it, each side's changes can be told apart. */
export type Base = Pick<ImportRecord, "digests" | "labels" | "blockers">;

/** Saving a file on another system changes its line ends, which is no edit. */
const withPlainLineEnds = (text: string): string => text.replace(/\r\n?/g, "\n");

export function digestOf(value: unknown): string {
  return sha256(canonicalJson(typeof value === "string" ? withPlainLineEnds(value) : (value ?? null))).slice(0, 16);
}

export function baseOf(item: WorkItem, blockers: string[]): Base {
  const digests = Object.fromEntries(IMPORTED_FIELDS.map((field) => [field, digestOf(item[field])]));
  return { digests: digests as Base["digests"], labels: item.labels, blockers };
}

/** Tells an item from one of the same id in another installation or tracker. */
function fingerprintOf({ orgId, projectId, id, createdAt }: WorkItem): string {
  return digestOf([orgId, projectId, id, createdAt]);
}

/** Goes out with an exported item, so that its row is known when it comes back, and whether the item has changed since. */
export function stampOf(item: WorkItem): string {
  return `v${item.version}-${fingerprintOf(item)}`;
}

/** The external id that an item made here has wherever it is imported. */
export function homeIdOf(item: WorkItem): string {
  return `reeve:${fingerprintOf(item)}:${item.id}`;
}

/** The ids that the row's item would have, had it come from this project. */
export function ownIdsOf({ externalId, stamp, key }: ImportRow): string[] {
  return [stamp && key, /^reeve:\w+:(.+)$/.exec(externalId)?.[1]].flatMap((id) => id || []);
}

export function isExportOf(item: WorkItem, { externalId, stamp }: ImportRow): boolean {
  return externalId === homeIdOf(item) || (stamp?.endsWith(`-${fingerprintOf(item)}`) ?? false);
}

export interface Merge {
  changes: ItemChanges;
  /** The fields that differ and may have been edited here, so that Reeve's value stays. */
  kept: (ImportedField | "labels")[];
  base: Base | undefined;
}

/** Takes what changed at the source and not here. With no base nothing can be told apart, so nothing is taken. */
export function merge(item: WorkItem, row: ImportRow, base: Base | undefined, overwrite: boolean): Merge {
  const changes: ItemChanges = {};
  const kept: Merge["kept"] = [];
  const next = base && { ...base, digests: { ...base.digests }, labels: row.labels ?? base.labels };
  for (const field of IMPORTED_FIELDS) {
    if (row[field] === undefined) continue;
    const theirs = digestOf(row[field]);
    const ours = row[field] === item[field] ? theirs : digestOf(item[field]);
    const before = base?.digests[field];
    if (theirs !== ours && (overwrite || ours === before)) Object.assign(changes, { [field]: row[field] });
    else if (theirs !== ours && theirs !== before) kept.push(field);
    if (next && !kept.includes(field)) next.digests[field] = theirs;
  }

  const { labels: theirs } = row;
  if (theirs === undefined) return { changes, kept, base: next };
  const before = overwrite ? item.labels : base?.labels;
  const labels = before
    ? [
        ...item.labels.filter((label) => theirs.includes(label) || !before.includes(label)),
        ...theirs.filter((label) => !before.includes(label) && !item.labels.includes(label)),
      ]
    : theirs;
  if (canonicalJson(labels.toSorted()) === canonicalJson(item.labels.toSorted())) return { changes, kept, base: next };
  if (before && labels.length <= MAX_LABELS) return { changes: { ...changes, labels }, kept, base: next };
  return { changes, kept: [...kept, "labels"], base: next && base && { ...next, labels: base.labels } };
}

/** Comments are never edited or removed here, so their text is enough to know them by. */
export function newComments(given: readonly ImportedComment[], held: readonly ItemComment[]): ImportedComment[] {
  const unmatched = new Map<string, number>();
  for (const text of held.map((comment) => withPlainLineEnds(comment.text)))
    unmatched.set(text, (unmatched.get(text) ?? 0) + 1);
  return given.filter((comment) => {
    const text = withPlainLineEnds(comment.text);
    const count = unmatched.get(text) ?? 0;
    unmatched.set(text, count - 1);
    return count <= 0;
  });
}
