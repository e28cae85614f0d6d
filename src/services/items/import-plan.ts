import type { ImportRecord, ItemChanges, WorkItem } from "../../domain/items.ts";
import type { Dependency, ProjectRef } from "../../domain/ports/items-store.ts";
import type { StoreReads } from "../../domain/ports/store.ts";
import { addLinks, connect, type Graph, graphOf, type Link } from "./import-links.ts";
import { type Base, baseOf, isExportOf, merge, newComments, ownIdsOf, stampOf } from "./import-merge.ts";
import { type ImportedComment, type ImportRow, isExternalId, type Notes, noteOn, quoted } from "./import-rows.ts";

/** What becomes of one row. */
export interface Step {
  row: ImportRow;
  /** Its item's id or, until a new one has that, a stand-in. */
  node: string;
  /** Unset, it is new, or was deleted here. */
  item?: WorkItem;
  deleted: boolean;
  /** Whether the row is this project's own export of the item. */
  own: boolean;
  base?: Base;
  changes: ItemChanges;
  comments: ImportedComment[];
}

export interface ImportPlan {
  steps: Step[];
  /** The items that the rows are, or link to, by id. */
  items: Map<string, WorkItem>;
  /** What earlier imports noted of them, by id. */
  records: Map<string, ImportRecord>;
  /** The blockers that the source gives each node, of those that it has after the import. */
  given: Graph;
  added: Link[];
  removed: Dependency[];
}

function referencesOf({ dependsOn = [], blocks = [] }: ImportRow): string[] {
  return [...dependsOn, ...blocks];
}

/** A link names an item as its own source does, without the source's prefix. */
function externalIdsFor({ externalId }: ImportRow, reference: string): string[] {
  return [`${externalId.slice(0, externalId.indexOf(":") + 1)}${reference}`, reference];
}

interface Known {
  items: Map<string, WorkItem>;
  records: Map<string, ImportRecord>;
  graph: Graph;
}

async function lookUp(reads: StoreReads, project: ProjectRef, rows: readonly ImportRow[]): Promise<Known> {
  const distinct = (ids: string[]): string[] => [...new Set(ids)].filter(isExternalId);
  const externalIds = rows.flatMap((row) => [
    row.externalId,
    ...referencesOf(row).flatMap((reference) => externalIdsFor(row, reference)),
  ]);
  const records = await reads.items.importRecords(project, distinct(externalIds));
  const exported = rows.flatMap((row) => [...ownIdsOf(row), ...(row.stamp ? referencesOf(row) : [])]);
  const ids = distinct([...[...records.values()].map(({ itemId }) => itemId), ...exported]);
  const linked = rows.some(({ dependsOn, blocks }) => dependsOn ?? blocks);
  return {
    records,
    items: await reads.items.getAll(project, ids),
    graph: graphOf(linked ? await reads.items.dependenciesIn(project) : []),
  };
}

function stepFor(row: ImportRow, { items, records, graph }: Known, overwrite: boolean, { warnings }: Notes): Step {
  const exported = ownIdsOf(row)
    .flatMap((id) => items.get(id) ?? [])
    .find((item) => isExportOf(item, row));
  const own = exported !== undefined;
  const record = records.get(row.externalId);
  const item = exported ?? items.get(record?.itemId ?? "");
  const deleted = record !== undefined && !item && !overwrite;
  const node = item?.id ?? `new ${row.externalId}`;
  const step = { row, node, item, deleted, own, changes: {}, comments: row.comments ?? [] };
  if (!item) return step;

  const unchanged = row.stamp === stampOf(item);
  const before = own ? (unchanged ? baseOf(item, [...(graph.get(item.id) ?? [])]) : undefined) : record;
  const { changes, kept, base } = merge(item, row, before, overwrite);
  if (kept.length > 0) {
    const why = own ? "has changed in Reeve since this export" : "was also edited in Reeve";
    warnings.push(noteOn(row, `${item.id} ${why}, and keeps its own ${kept.join(", ")}`));
  }
  return { ...step, changes, base };
}

function linksOf(steps: readonly Step[], { items, records }: Known, { warnings }: Notes): Link[] {
  const named = new Map(steps.map((step) => [step.row.externalId, step]));
  for (const step of steps) if (step.row.key !== undefined) named.set(step.row.key, step);
  return steps.flatMap(({ row, node, own, deleted }) => {
    const nodesOf = (reference: string): string[] => {
      const step = named.get(reference);
      if (step) return step.deleted ? [] : [step.node];
      if (own && items.has(reference)) return [reference];
      const [record] = externalIdsFor(row, reference).flatMap((id) => records.get(id) ?? []);
      if (record) return items.has(record.itemId) ? [record.itemId] : [];
      warnings.push(noteOn(row, `its link to ${quoted(reference)} was left out: no such item has been imported`));
      return [];
    };
    if (deleted) return [];
    return [
      ...(row.dependsOn ?? []).flatMap(nodesOf).map((on) => ({ id: node, on, row })),
      ...(row.blocks ?? []).flatMap(nodesOf).map((id) => ({ id, on: node, row })),
    ];
  });
}

function planLinks(
  steps: readonly Step[],
  known: Known,
  overwrite: boolean,
  notes: Notes,
): Omit<ImportPlan, "steps" | "items"> {
  const { graph } = known;
  const links = linksOf(steps, known, notes);
  const wanted = graphOf(links);
  const records = new Map([...known.records.values()].map((record) => [record.itemId, record]));
  const stepOf = new Map(steps.map((step) => [step.node, step]));
  const held = (node: string): string[] => [...(graph.get(node) ?? [])];

  const removed: Dependency[] = [];
  const frozen = new Set<string>();
  for (const { row, node, item, base } of steps) {
    if (!item || row.dependsOn === undefined) continue;
    const unwanted = held(node).filter((on) => !wanted.get(node)?.has(on));
    if (base || overwrite) {
      for (const on of unwanted) if (overwrite || base?.blockers.includes(on)) removed.push({ id: node, on });
    } else if (unwanted.length > 0 || (wanted.get(node)?.size ?? 0) !== held(node).length) {
      frozen.add(node);
      notes.warnings.push(noteOn(row, `${node} has changed in Reeve since this export, and keeps its own blockers`));
    }
  }
  for (const { id, on } of removed) graph.get(id)?.delete(on);

  // A link that an earlier import made, and that is gone, was taken away by a person.
  const wasMade = ({ id, on }: Link): boolean =>
    !overwrite && ((stepOf.get(id)?.base ?? records.get(id))?.blockers.includes(on) ?? false);
  const fresh = links.filter((link) => !frozen.has(link.id) && !wasMade(link));
  const nameOf = (node: string): string => stepOf.get(node)?.row.key ?? stepOf.get(node)?.row.externalId ?? node;
  const added = addLinks(graph, fresh, nameOf, notes.problems);
  const given: Graph = new Map();
  for (const link of links) if (wasMade(link) || graph.get(link.id)?.has(link.on)) connect(given, link.id, link.on);
  return { records, given, added, removed };
}

/** Works out every change, and makes none. */
export async function planImport(
  reads: StoreReads,
  project: ProjectRef,
  rows: readonly ImportRow[],
  overwrite: boolean,
  notes: Notes,
): Promise<ImportPlan> {
  const known = await lookUp(reads, project, rows);
  const taken = new Map<string, ImportRow>();
  const steps = rows.flatMap((row) => {
    const step = stepFor(row, known, overwrite, notes);
    const twin = taken.get(step.node);
    if (twin) notes.problems.push(noteOn(row, `it is the same item as ${twin.place ?? twin.externalId}`));
    else taken.set(step.node, row);
    return twin ? [] : step;
  });
  const commented = steps.filter(({ item, comments }) => item && comments.length > 0);
  const held = await reads.items.commentsOfAll(
    project,
    commented.map(({ node }) => node),
  );
  for (const step of commented) step.comments = newComments(step.comments, held.get(step.node) ?? []);
  return { steps, items: known.items, ...planLinks(steps, known, overwrite, notes) };
}
