import type { HandoffRecord, ImportRecord, ItemComment, ItemLink, ItemStatus, Priority, WorkItem } from "../items.ts";
import type { ProjectRecord } from "../projects.ts";
import type { PlanSummary, RunSummary } from "../views.ts";

/** What is given must all hold. */
export interface ItemFilter {
  orgId: string;
  projectId?: string;
  /** The projects that the caller may see. Unset, every one. */
  projectIds?: readonly string[];
  board?: string;
  status?: ItemStatus;
  priority?: Priority;
  labels?: readonly string[];
  /** `agent:NAME`, `person:NAME` or `none`. */
  assignee?: string;
  ready?: boolean;
  text?: string;
}

export type ItemRef = Pick<WorkItem, "id" | "orgId" | "projectId">;
type Column = Pick<WorkItem, "projectId" | "board" | "status">;

export interface ListedItem {
  item: WorkItem;
  /** Its active run, else its latest. */
  run: RunSummary | null;
}

/** Where an item stands among the others. A deleted one keeps its place, so that it still serves as a cursor. */
export interface ItemPlace {
  projectId: string;
  seq: number;
  position: number;
}

interface ProjectReads {
  project(orgId: string, id: string): Promise<ProjectRecord | undefined>;
  /** Whatever its case. */
  projectNamed(orgId: string, name: string): Promise<ProjectRecord | undefined>;
  projectWithKey(orgId: string, key: string): Promise<ProjectRecord | undefined>;
  projects(query: {
    orgId: string;
    projectIds?: readonly string[];
    archived: boolean;
    limit: number;
  }): Promise<ProjectRecord[]>;
}

export interface ProjectStore extends ProjectReads {
  saveProject(project: ProjectRecord): Promise<void>;
}

export interface ItemLists {
  /** Newest first. */
  list(filter: ItemFilter, page: { after?: ItemPlace; limit: number }): Promise<ListedItem[]>;
  /** Each column's whole count, and its first items after `after`. */
  columns(
    filter: ItemFilter & { projectId: string; board: string },
    page: { after?: ItemPlace; limit: number },
  ): Promise<{ status: ItemStatus; count: number; items: ListedItem[] }[]>;
}

export type ProjectRef = Pick<WorkItem, "orgId" | "projectId">;

export interface Dependency {
  id: string;
  on: string;
}

/** For imports and exports, which must not pay a query for each item. */
interface BulkItemReads {
  getAll(project: ProjectRef, ids: readonly string[]): Promise<Map<string, WorkItem>>;
  /** Each item's, oldest first. */
  commentsOfAll(project: ProjectRef, ids: readonly string[]): Promise<Map<string, ItemComment[]>>;
  dependenciesIn(project: ProjectRef): Promise<Dependency[]>;
  /** By external id. A record outlasts its item, so that what was deleted here stays deleted. */
  importRecords(project: ProjectRef, externalIds: readonly string[]): Promise<Map<string, ImportRecord>>;
}

export interface BulkItemStore extends BulkItemReads {
  addAll(project: ProjectRef, items: readonly WorkItem[]): Promise<void>;
  addComments(project: ProjectRef, comments: readonly { id: string; comment: ItemComment }[]): Promise<void>;
  addDependencies(project: ProjectRef, dependencies: readonly Dependency[]): Promise<void>;
  saveImportRecords(project: ProjectRef, records: readonly ImportRecord[]): Promise<void>;
}

/** Twenty moves fit between two neighbours before any other item has to shift. */
export const POSITION_GAP = 2 ** 20;

export interface ItemReads extends ProjectReads, ItemLists, BulkItemReads {
  get(orgId: string, id: string): Promise<WorkItem | undefined>;
  placeOf(orgId: string, id: string): Promise<ItemPlace | undefined>;
  /** The latest ones, oldest first. */
  comments(item: ItemRef, limit: number): Promise<ItemComment[]>;
  blockers(item: ItemRef): Promise<ItemLink[]>;
  successors(item: ItemRef): Promise<ItemLink[]>;
  /** Every dependency that can be reached from the item, through its blockers and theirs. */
  upstream(item: ItemRef): Promise<Dependency[]>;
  /** An active run first, then the newest. */
  runsOn(item: ItemRef, limit: number): Promise<RunSummary[]>;
  plansOn(item: ItemRef, limit: number): Promise<PlanSummary[]>;
  handoff(runId: string, task: string): Promise<HandoffRecord | undefined>;
  handoffsFrom(item: ItemRef, limit: number): Promise<HandoffRecord[]>;
}

export interface ItemStore extends ItemReads, ProjectStore, BulkItemStore {
  /** Counts up for each key, and never gives a number twice. It returns the first of the `count` that it takes. */
  nextNumber(orgId: string, key: string, count?: number): Promise<number>;
  /** A free position in the column: just before `before`, else at its end. It may shift the items that follow. */
  makeRoom(column: Column, before?: number): Promise<number>;
  replace(before: WorkItem, after: WorkItem): Promise<void>;
  /** With its comments and dependencies. */
  remove(item: WorkItem): Promise<void>;
  removeDependency(item: ItemRef, on: string): Promise<void>;
  saveHandoff(scope: { orgId: string; projectId: string }, handoff: HandoffRecord): Promise<void>;
}
