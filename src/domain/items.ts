import { z } from "zod";
import { type ExecutionControl, executionControl } from "./execution-control.ts";
import type { Label } from "./trust.ts";
import type { PlanSummary, RunSummary } from "./views.ts";

/** Also the columns of every board, in order. */
export const ITEM_STATUSES = ["backlog", "todo", "in_progress", "in_review", "done", "cancelled"] as const;
export type ItemStatus = (typeof ITEM_STATUSES)[number];

export const PRIORITIES = ["urgent", "high", "medium", "low"] as const;
export type Priority = (typeof PRIORITIES)[number];

export const VERDICTS = ["ADOPT", "ADAPT", "DEFER", "REJECT"] as const;
type Verdict = (typeof VERDICTS)[number];

export const MAX_TITLE_CHARS = 200;
export const MAX_DESCRIPTION_CHARS = 50_000;
export const MAX_LABELS = 20;
export const MAX_LABEL_CHARS = 50;
/** Of one item's blockers, and of its successors. */
export const MAX_DEPENDENCIES = 200;
export const MAX_HANDOFF_DEPTH = 5;

/** The fields that `submit_result` takes for passing work on. */
export const handoffSchema = z.strictObject({
  verdict: z.enum(VERDICTS).optional().describe("Only if asked to judge a proposal. ADOPT and ADAPT pass the work on"),
  rationale: z.string().optional().describe("Why this verdict"),
  sources: z.array(z.string()).optional().describe("The files and URLs that it rests on"),
  next: z
    .strictObject({ agent: z.string().optional(), title: z.string(), description: z.string() })
    .optional()
    .describe("The work for the next agent"),
});
export type Handoff = z.output<typeof handoffSchema>;

export interface Assignee {
  kind: "agent" | "person";
  name: string;
}

/** An agent's verdict, and what came of it. */
export interface HandoffLink {
  runId: string;
  task: string;
  fromAgent: string;
  fromItemId?: string;
  verdict: Verdict;
  rationale: string;
  sources: string[];
  /** Its place in a chain of handoffs, from 1. */
  depth: number;
  at: number;
}

export type HandoffOutcome = { outcome: "created"; itemId: string } | { outcome: "none"; reason: string };
export type HandoffRecord = HandoffLink & HandoffOutcome;

export type RunProgress = "started" | "awaiting_review" | "finished" | "undone";

export interface WorkItem {
  /** Such as SHOP-12. It is unique in the org, and never given twice. */
  id: string;
  orgId: string;
  projectId: string;
  title: string;
  description: string;
  status: ItemStatus;
  priority: Priority;
  labels: string[];
  assignee?: Assignee;
  board: string;
  /** Orders its column, lowest first. Only the order has meaning. */
  position: number;
  /** Its blockers that are not done. */
  waitingOn: string[];
  /** How far its title and description can be trusted. */
  label: Label;
  /** The handoff that made it. */
  origin?: HandoffLink;
  /** Where it was imported from. */
  external?: { id: string; url?: string };
  /** The last that a run told it, so that hearing the same again undoes nobody's move. */
  progress?: { runId: string; what: RunProgress };
  version: number;
  createdBy: string;
  createdAt: number;
  updatedAt: number;
}

export interface ItemComment {
  id: string;
  text: string;
  label: Label;
  by: string;
  /** Who wrote an imported comment, as its source says. `by` is who imported it. */
  author?: string;
  at: number;
}

/** The fields that an import sets whole. */
export const IMPORTED_FIELDS = ["title", "description", "status", "priority", "assignee", "board"] as const;
export type ImportedField = (typeof IMPORTED_FIELDS)[number];

/** What a row said when it was last imported, which tells a change at the source from an edit made here. */
export interface ImportRecord {
  externalId: string;
  itemId: string;
  digests: Record<ImportedField, string>;
  labels: string[];
  blockers: string[];
}

export type ItemChanges = Partial<
  Pick<WorkItem, "title" | "description" | "status" | "priority" | "labels" | "board"> & { assignee: Assignee | null }
>;

/** An item's journal. `by` is a person, or the run or blocker that moved it. */
export type ItemEvent = { by: string; label?: Label } & (
  | {
      type: "item:create";
      content: ItemChanges;
      origin?: Pick<HandoffLink, "runId" | "fromItemId" | "verdict">;
      externalId?: string;
    }
  | { type: "item:update"; content: ItemChanges; externalId?: string }
  | { type: "item:move"; from: ItemStatus; to: ItemStatus; board: string; reason?: string }
  | { type: "item:comment"; comment: string; content: string }
  | { type: "item:depend" | "item:undepend"; on: string }
  | ({ type: "item:handoff"; runId: string; verdict: Verdict } & HandoffOutcome)
  | { type: "item:delete" }
);

export type ItemLink = Pick<WorkItem, "id" | "title" | "status">;

export interface ItemView extends Omit<WorkItem, "progress"> {
  ready: boolean;
  /** Its active run, else its latest. */
  run: RunSummary | null;
  control: ExecutionControl;
}

export interface ItemDetail extends ItemView {
  comments: ItemComment[];
  plans: PlanSummary[];
  runs: RunSummary[];
  blockers: ItemLink[];
  successors: ItemLink[];
  /** The verdicts of its runs. The one that made it is `origin`. */
  handoffs: HandoffRecord[];
  history: ({ seq: number; at: number } & ItemEvent)[];
}

export interface BoardView {
  projectId: string;
  board: string;
  columns: { status: ItemStatus; count: number; items: ItemView[] }[];
}

export function isClosed({ status }: Pick<WorkItem, "status">): boolean {
  return status === "done" || status === "cancelled";
}

export function isReady(item: WorkItem): boolean {
  return !isClosed(item) && item.waitingOn.length === 0;
}

export function assigneeText({ kind, name }: Assignee): string {
  return `${kind}:${name}`;
}

export function itemView(item: WorkItem, run: RunSummary | null): ItemView {
  const { progress: _, ...fields } = item;
  const ready = isReady(item);
  // A summary holds the model's label and actions already, worked out from facts that only the run has.
  const control = run
    ? { ...executionControl({ ...run, changes: "none" }), label: run.label, actions: run.actions }
    : executionControl(undefined);
  const actions = control.actions.filter((action) => action !== "start");
  return {
    ...fields,
    ready,
    run,
    control: { ...control, actions: ready && !control.active ? ["start", ...actions] : actions },
  };
}
