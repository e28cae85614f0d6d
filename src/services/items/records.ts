import { canSee } from "../../domain/access.ts";
import { present, ReeveError } from "../../domain/errors.ts";
import type { ItemEvent, ItemStatus, WorkItem } from "../../domain/items.ts";
import type { ItemRef } from "../../domain/ports/items-store.ts";
import type { StoreReads, Transaction } from "../../domain/ports/store.ts";
import type { ProjectRecord } from "../../domain/projects.ts";
import type { Principal } from "../../domain/request.ts";
import { appendTo } from "../../engine/journal.ts";

/** Two orgs may each have a SHOP-12. */
export function streamOf({ orgId, id }: ItemRef): string {
  return `item_${orgId}_${id}`;
}

export async function findItem(reads: StoreReads, principal: Principal, id: string): Promise<WorkItem | undefined> {
  const item = await reads.items.get(principal.orgId, id.toUpperCase());
  return item && canSee(principal, item) ? item : undefined;
}

export function noItem(id: string): ReeveError {
  return new ReeveError("not_found", `There is no work item "${id}".`);
}

export async function loadItem(reads: StoreReads, principal: Principal, id: string): Promise<WorkItem> {
  const item = await findItem(reads, principal, id);
  if (!item) throw noItem(id);
  return item;
}

export async function projectOfItem(reads: StoreReads, { orgId, projectId }: ItemRef): Promise<ProjectRecord> {
  return present(await reads.items.project(orgId, projectId), "the item's project");
}

export async function recordEvent(tx: Transaction, item: ItemRef, event: ItemEvent, at: number): Promise<void> {
  await appendTo(tx, streamOf(item), item, [{ at, event }]);
}

export async function revise(
  tx: Transaction,
  item: WorkItem,
  changes: Partial<WorkItem>,
  at: number,
): Promise<WorkItem> {
  const revised = { ...item, ...changes, version: item.version + 1, updatedAt: at };
  await tx.items.replace(item, revised);
  return revised;
}

export type NewItem = Pick<
  WorkItem,
  "title" | "description" | "status" | "priority" | "labels" | "assignee" | "board" | "label" | "origin" | "createdBy"
>;

export async function addItem(tx: Transaction, project: ProjectRecord, fields: NewItem, at: number): Promise<WorkItem> {
  const { id: projectId, orgId, key } = project;
  const { label, origin, createdBy: by, ...content } = fields;
  const item: WorkItem = {
    id: `${key}-${await tx.items.nextNumber(orgId, key)}`,
    orgId,
    projectId,
    ...fields,
    position: await tx.items.makeRoom({ ...fields, projectId }),
    waitingOn: [],
    version: 1,
    createdAt: at,
    updatedAt: at,
  };
  await tx.items.addAll(item, [item]);
  const from = origin && { runId: origin.runId, fromItemId: origin.fromItemId, verdict: origin.verdict };
  await recordEvent(tx, item, { type: "item:create", by, label, content, origin: from }, at);
  return item;
}

export interface Move {
  status: ItemStatus;
  board?: string;
  /** The position of the item to go before. Unset, the column's end. */
  before?: number;
  by: string;
  reason?: string;
}

/** The one way in which a status changes, so that successors always hear of it. */
export async function moveItem(tx: Transaction, item: WorkItem, move: Move, at: number): Promise<WorkItem> {
  const { status, board = item.board, before, by, reason } = move;
  const position = await tx.items.makeRoom({ projectId: item.projectId, board, status }, before);
  const moved = await revise(tx, item, { status, board, position }, at);
  await recordEvent(tx, item, { type: "item:move", by, from: item.status, to: status, board, reason }, at);
  if ((item.status === "done") !== (status === "done")) await tellSuccessors(tx, moved, by, at);
  return moved;
}

async function tellSuccessors(tx: Transaction, blocker: WorkItem, by: string, at: number): Promise<void> {
  for (const { id } of await tx.items.successors(blocker)) {
    const successor = await recountBlockers(tx, present(await tx.items.get(blocker.orgId, id), "a successor"), at);
    if (successor.status === "backlog" && successor.waitingOn.length === 0) {
      await moveItem(tx, successor, { status: "todo", by, reason: `its last blocker, ${blocker.id}, is done` }, at);
    }
  }
}

export async function recountBlockers(tx: Transaction, item: WorkItem, at: number): Promise<WorkItem> {
  const open = (await tx.items.blockers(item)).filter(({ status }) => status !== "done");
  return revise(tx, item, { waitingOn: open.map(({ id }) => id) }, at);
}
