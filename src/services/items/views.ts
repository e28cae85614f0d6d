import { canSee } from "../../domain/access.ts";
import { ReeveError } from "../../domain/errors.ts";
import {
  assigneeText,
  type BoardView,
  type ItemDetail,
  type ItemEvent,
  type ItemView,
  itemView,
  type WorkItem,
} from "../../domain/items.ts";
import type { ItemFilter, ItemPlace, ListedItem } from "../../domain/ports/items-store.ts";
import type { StoreReads } from "../../domain/ports/store.ts";
import { DEFAULT_BOARD, type ProjectRecord } from "../../domain/projects.ts";
import { readStream } from "../../engine/journal.ts";
import type { Context } from "../context.ts";
import { projectRefFor } from "../project.ts";
import { parseAssignee } from "./assignees.ts";
import { loadItem, noItem, streamOf } from "./records.ts";

/** Of each kind of thing that an item's details list. */
const MAX_DETAILS = 200;

export type ItemQuery = Omit<ItemFilter, "orgId" | "projectId" | "projectIds"> & {
  project?: string;
  after?: string;
  limit: number;
};

/** The board that is named, else the default. A project that has no row yet has only that. */
export function boardOf(project: ProjectRecord | undefined, named: string | undefined): string {
  const boards = project?.boards ?? [DEFAULT_BOARD];
  const board = boards.find((name) => named === undefined || name === named);
  if (board !== undefined) return board;
  throw new ReeveError("not_found", `There is no board "${named}". The project's boards are ${boards.join(", ")}.`);
}

export async function viewOfItem(reads: StoreReads, item: WorkItem): Promise<ItemView> {
  const [run = null] = await reads.items.runsOn(item, 1);
  return itemView(item, run);
}

const viewOfListed = ({ item, run }: ListedItem): ItemView => itemView(item, run);

function filterOf({ principal }: Context, { project: _, after, limit, ...filter }: ItemQuery): ItemFilter {
  const assignee = filter.assignee === undefined ? undefined : parseAssignee(filter.assignee, principal);
  return { ...filter, orgId: principal.orgId, assignee: assignee ? assigneeText(assignee) : filter.assignee };
}

async function cursorOf({ store, principal }: Context, after: string | undefined): Promise<ItemPlace | undefined> {
  if (after === undefined) return undefined;
  const place = await store.read.items.placeOf(principal.orgId, after.toUpperCase());
  if (place && canSee(principal, { ...place, orgId: principal.orgId })) return place;
  throw noItem(after);
}

export async function listItems(
  context: Context,
  { all, ...query }: ItemQuery & { all?: boolean },
): Promise<ItemView[]> {
  const { store, principal } = context;
  if (all && query.project !== undefined) throw new ReeveError("invalid", "Give a project or all, not both.");
  const projectId = all ? undefined : (await projectRefFor(context, query.project)).id;
  if (projectId && query.board) boardOf(await store.read.items.project(principal.orgId, projectId), query.board);
  const filter = { ...filterOf(context, query), projectId, projectIds: principal.projectIds };
  const page = { after: await cursorOf(context, query.after), limit: query.limit };
  return (await store.read.items.list(filter, page)).map(viewOfListed);
}

export async function showBoard(context: Context, query: ItemQuery): Promise<BoardView> {
  const { store, principal } = context;
  if (query.after !== undefined && query.status === undefined) {
    throw new ReeveError("invalid", "A board is paged a column at a time: give a status with after.");
  }
  const { id: projectId } = await projectRefFor(context, query.project);
  const board = boardOf(await store.read.items.project(principal.orgId, projectId), query.board);
  const page = { after: await cursorOf(context, query.after), limit: query.limit };
  const columns = await store.read.items.columns({ ...filterOf(context, query), projectId, board }, page);
  return { projectId, board, columns: columns.map((column) => ({ ...column, items: column.items.map(viewOfListed) })) };
}

async function historyOf(reads: StoreReads, item: WorkItem): Promise<ItemDetail["history"]> {
  const stream = streamOf(item);
  const from = Math.max(0, ((await reads.head(stream))?.seq ?? 0) - MAX_DETAILS);
  const history: ItemDetail["history"] = [];
  for await (const page of readStream<ItemEvent>(reads, stream, from)) {
    history.push(...page.map(({ seq, at, event }) => ({ seq, at, ...event })));
  }
  return history;
}

export async function showItem({ store: { read }, principal }: Context, id: string): Promise<ItemDetail> {
  const item = await loadItem(read, principal, id);
  const runs = await read.items.runsOn(item, MAX_DETAILS);
  return {
    ...itemView(item, runs[0] ?? null),
    comments: await read.items.comments(item, MAX_DETAILS),
    plans: await read.items.plansOn(item, MAX_DETAILS),
    runs,
    blockers: await read.items.blockers(item),
    successors: await read.items.successors(item),
    handoffs: await read.items.handoffsFrom(item, MAX_DETAILS),
    history: await historyOf(read, item),
  };
}
