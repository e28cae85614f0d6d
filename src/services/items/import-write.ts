import { isDeepStrictEqual } from "node:util";
import { present } from "../../domain/errors.ts";
import type { ImportRecord, ItemComment, ItemEvent, WorkItem } from "../../domain/items.ts";
import { POSITION_GAP, type ProjectRef } from "../../domain/ports/items-store.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import type { ProjectRecord } from "../../domain/projects.ts";
import { mergeLabels } from "../../domain/trust.ts";
import { appendTo } from "../../engine/journal.ts";
import type { Context } from "../context.ts";
import { graphOf } from "./import-links.ts";
import { baseOf } from "./import-merge.ts";
import type { ImportPlan, Step } from "./import-plan.ts";
import { moveItem, recordEvent, recountBlockers, revise, streamOf } from "./records.ts";
import { boardOf } from "./views.ts";

/** After this many items the event loop gets a turn, so that a server still answers reads. */
const ITEMS_PER_TURN = 4096;

interface Writing {
  context: Context;
  tx: Transaction;
  project: ProjectRecord;
  scope: ProjectRef;
  plan: ImportPlan;
  at: number;
  /** The id of a plan's node. */
  idOf(node: string): string;
}

async function inTurns<T>({ context }: Writing, all: readonly T[], work: (some: T[]) => Promise<void>): Promise<void> {
  for (let start = 0; start < all.length; start += ITEMS_PER_TURN) {
    if (start > 0) await context.clock.nextTurn();
    await work(all.slice(start, start + ITEMS_PER_TURN));
  }
}

/** Read afresh, since moving one item may change the ones that wait for it. */
async function current({ tx, scope }: Writing, id: string): Promise<WorkItem> {
  return present(await tx.items.get(scope.orgId, id), "an item that is being imported");
}

function commentsOf({ context: { newId, principal }, at }: Writing, { row, comments }: Step): ItemComment[] {
  return comments.map(({ text, author, at: written = at }) => ({
    id: newId("comment"),
    text,
    label: row.label,
    by: principal.id,
    author,
    at: Math.min(written, at),
  }));
}

function eventOf({ id, text, label, by }: ItemComment): ItemEvent {
  return { type: "item:comment", by, label, comment: id, content: text };
}

async function updateItem(writing: Writing, step: Step): Promise<void> {
  const { context, tx, scope, at } = writing;
  const by = context.principal.id;
  const { externalId } = step.row;
  const { status, board, ...content } = step.changes;
  let item = await current(writing, step.node);
  if (Object.keys(content).length > 0) {
    const rewritten = "title" in content || "description" in content || "labels" in content;
    const label = rewritten ? mergeLabels(item.label, step.row.label) : item.label;
    const assignee = content.assignee === undefined ? item.assignee : (content.assignee ?? undefined);
    await recordEvent(tx, item, { type: "item:update", by, label, content, externalId }, at);
    item = await revise(tx, item, { ...content, assignee, label }, at);
  }
  if (status ?? board) await moveItem(tx, item, { status: status ?? item.status, board, by, reason: "an import" }, at);
  const comments = commentsOf(writing, step);
  await tx.items.addComments(
    scope,
    comments.map((comment) => ({ id: item.id, comment })),
  );
  for (const comment of comments) await recordEvent(tx, item, eventOf(comment), at);
}

/** New items go to the ends of their columns. */
async function positionsOf({ tx, project, scope }: Writing, steps: readonly Step[]): Promise<Map<Step, number>> {
  const orderOf = ({ row }: Step): number => row.order ?? Number.MAX_SAFE_INTEGER;
  const ends = new Map<string, number>();
  const positions = new Map<Step, number>();
  for (const step of steps.toSorted((a, b) => orderOf(a) - orderOf(b))) {
    const { status = "backlog", board = boardOf(project, undefined) } = step.row;
    const position = ends.get(`${status} ${board}`) ?? (await tx.items.makeRoom({ ...scope, board, status }));
    ends.set(`${status} ${board}`, position + POSITION_GAP);
    positions.set(step, position);
  }
  return positions;
}

async function createItems(writing: Writing, steps: readonly Step[]): Promise<Map<string, WorkItem>> {
  const { context, tx, project, scope, plan, at, idOf } = writing;
  const by = context.principal.id;
  const blockersOf = graphOf(plan.added);
  const statuses = new Map([...plan.items.values()].map(({ id, status }) => [id, status]));
  for (const { node, item, row, changes } of plan.steps)
    statuses.set(node, (item ? (changes.status ?? item.status) : row.status) ?? "backlog");

  const positions = await positionsOf(writing, steps);
  const made = new Map<string, WorkItem>();
  await inTurns(writing, steps, async (some) => {
    const items: WorkItem[] = [];
    const allComments: { id: string; comment: ItemComment }[] = [];
    for (const step of some) {
      const { externalId, url, label, title, description = "", status = "backlog", priority = "medium" } = step.row;
      const { labels = [], assignee, board = boardOf(project, undefined) } = step.row;
      const content = { title, description, status, priority, labels, assignee: assignee ?? undefined, board };
      const blockers = [...(blockersOf.get(step.node) ?? [])];
      const item: WorkItem = {
        id: idOf(step.node),
        ...scope,
        ...content,
        position: present(positions.get(step), "a new item's position"),
        waitingOn: blockers.filter((node) => statuses.get(node) !== "done").map(idOf),
        label,
        external: { id: externalId, url },
        version: 1,
        createdBy: by,
        createdAt: at,
        updatedAt: at,
      };
      const comments = commentsOf(writing, step);
      const events: ItemEvent[] = [
        { type: "item:create", by, label, content, externalId },
        ...blockers.map((node): ItemEvent => ({ type: "item:depend", by, on: idOf(node) })),
        ...comments.map(eventOf),
      ];
      await appendTo(
        tx,
        streamOf(item),
        scope,
        events.map((event) => ({ at, event })),
      );
      for (const comment of comments) allComments.push({ id: item.id, comment });
      items.push(item);
      made.set(step.node, item);
    }
    await tx.items.addAll(scope, items);
    await tx.items.addComments(scope, allComments);
  });
  return made;
}

async function relink(writing: Writing): Promise<void> {
  const { context, tx, scope, plan, at, idOf } = writing;
  const added = plan.added.map(({ id, on }) => ({ id: idOf(id), on: idOf(on) }));
  await tx.items.addDependencies(scope, added);
  for (const { id, on } of plan.removed) await tx.items.removeDependency({ ...scope, id }, on);

  const changed = [
    ...added.map((link) => ({ ...link, type: "item:depend" as const })),
    ...plan.removed.map((link) => ({ ...link, type: "item:undepend" as const })),
  ].filter(({ id }) => plan.items.has(id));
  for (const { id, type, on } of changed)
    await recordEvent(tx, { ...scope, id }, { type, by: context.principal.id, on }, at);
  for (const id of new Set(changed.map((link) => link.id))) await recountBlockers(tx, await current(writing, id), at);
}

/** A project's own export is no source: noting it would let the real source's next import undo what it changed. */
function recordsAfter({ plan, idOf }: Writing, made: Map<string, WorkItem>): ImportRecord[] {
  const given = (node: string): string[] => [...(plan.given.get(node) ?? [])].map(idOf);
  const records = new Map<string, ImportRecord>();
  for (const [id, record] of plan.records)
    records.set(id, { ...record, blockers: [...new Set([...record.blockers, ...given(id)])] });
  for (const { row, node, own, base } of plan.steps) {
    const item = made.get(node);
    const { digests, labels } = (item ? baseOf(item, []) : base) ?? {};
    if (own) records.delete(node);
    if (own || !digests || !labels) continue;
    const blockers = (row.dependsOn === undefined && records.get(node)?.blockers) || given(node);
    records.set(node, { externalId: row.externalId, itemId: idOf(node), digests, labels, blockers });
  }
  return [...records.values()].filter((record) => {
    const before = plan.records.get(record.itemId);
    return !before || !isDeepStrictEqual(record, before);
  });
}

export function changesItem({ item, changes, comments }: Step): boolean {
  return item !== undefined && (Object.keys(changes).length > 0 || comments.length > 0);
}

/** Returns the new items' ids, by node. */
export async function writeImport(
  context: Context,
  tx: Transaction,
  project: ProjectRecord,
  plan: ImportPlan,
): Promise<Map<string, string>> {
  const scope = { orgId: project.orgId, projectId: project.id };
  const fresh = plan.steps.filter(({ item, deleted }) => !item && !deleted);
  const first = fresh.length > 0 ? await tx.items.nextNumber(project.orgId, project.key, fresh.length) : 0;
  const ids = new Map(fresh.map(({ node }, index) => [node, `${project.key}-${first + index}`]));
  const idOf = (node: string): string => ids.get(node) ?? node;
  const writing = { context, tx, project, scope, plan, at: context.clock.now(), idOf };

  await inTurns(writing, plan.steps.filter(changesItem), async (some) => {
    for (const step of some) await updateItem(writing, step);
  });
  const made = await createItems(writing, fresh);
  await relink(writing);
  await tx.items.saveImportRecords(scope, recordsAfter(writing, made));
  return ids;
}
