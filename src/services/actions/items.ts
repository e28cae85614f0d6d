import { z } from "zod";
import {
  ITEM_STATUSES,
  MAX_DEPENDENCIES,
  MAX_DESCRIPTION_CHARS,
  MAX_LABEL_CHARS,
  MAX_LABELS,
  MAX_TITLE_CHARS,
  PRIORITIES,
} from "../../domain/items.ts";
import { startRun } from "../gateway.ts";
import { assigneeInput as assignee } from "../items/assignees.ts";
import { commentOn, createItem, deleteItem, dependOn, placeItem, stopDepending, updateItem } from "../items/edits.ts";
import { loadItemForRun } from "../items/runs.ts";
import { listItems, showBoard, showItem } from "../items/views.ts";
import { locationOf, projectFor } from "../project.ts";
import { viewOf } from "../run-view.ts";
import { action } from "./action.ts";
import { line, name, requestOf, startInputs, statusFilter, upTo } from "./inputs.ts";

const MAX_PAGE = 5000;

const id = name.describe("The item's id, such as SHOP-12");
const version = z.int().min(1).optional().describe("The version that you read; refused if the item has changed since");
const project = name.optional().describe("A project's id, name or key, in place of this folder's");
const title = line(MAX_TITLE_CHARS).describe("What is to be done, in a line");
const status = z.enum(ITEM_STATUSES).optional().describe("Its column");
const priority = z.enum(PRIORITIES).optional().describe("How urgent it is");
const board = line(50).optional().describe("One of the project's boards");
const labels = z
  .array(line(MAX_LABEL_CHARS))
  .max(MAX_LABELS, `must be at most ${MAX_LABELS}`)
  .optional()
  .describe("Its labels");
const description = upTo(MAX_DESCRIPTION_CHARS).optional().describe("The details, in Markdown");
const onBlocker = { id, on: name.describe("The blocker's id"), version };

export const itemFilters = {
  project,
  board,
  status: statusFilter(ITEM_STATUSES),
  priority: priority.describe("Only those with this priority"),
  labels: labels.describe("Only items with all of these"),
  assignee,
  ready: z.boolean().optional().describe("Only open items whose blockers are done"),
  text: line(200).optional().describe("Only items with all of these words"),
  after: name.optional().describe("The last id of the page before"),
};
const pageSize = z.int().min(1).max(MAX_PAGE);

export const ITEMS_PER_PAGE = 100;

export const itemActions = {
  create: action({
    summary: "Add a work item",
    input: {
      title,
      description,
      project,
      status,
      priority,
      labels,
      assignee,
      board,
      dependsOn: z.array(name).max(MAX_DEPENDENCIES).optional().describe("The items that must be done first"),
    },
    scope: "work",
    positional: ["title"],
    handle: createItem,
  }),

  list: action({
    summary: "List work items, newest first",
    input: {
      ...itemFilters,
      all: z.boolean().optional().describe("From every project that you may see"),
      limit: pageSize.default(ITEMS_PER_PAGE).describe("How many to list"),
    },
    scope: "read",
    // Away from the host there is no working folder to stand for a project.
    handle: (context, { all, ...query }) =>
      listItems(context, { ...query, all: all ?? (query.project === undefined && !context.principal.onHost) }),
  }),

  board: action({
    summary: "Show a board: each column's count and first items",
    input: { ...itemFilters, limit: pageSize.default(20).describe("How many to show of each column") },
    scope: "read",
    positional: ["board"],
    handle: showBoard,
  }),

  show: action({
    summary: "Show an item, with its comments, plans, runs, dependencies and handoffs",
    input: { id },
    scope: "read",
    positional: ["id"],
    handle: (context, input) => showItem(context, input.id),
  }),

  update: action({
    summary: "Change an item's text, priority, labels or assignee",
    input: {
      id,
      title: title.optional(),
      description,
      priority,
      labels: labels.describe("In place of those that it has"),
      removeLabels: labels.describe("Labels to take off"),
      assignee,
      version,
    },
    scope: "work",
    positional: ["id"],
    handle: updateItem,
  }),

  move: action({
    summary: "Move an item to another status, board or place in its column",
    input: {
      id,
      status,
      board,
      before: name.optional().describe("The item to go before; unset, it goes last"),
      version,
    },
    scope: "work",
    positional: ["id", "status"],
    handle: placeItem,
  }),

  comment: action({
    summary: "Comment on an item; agents that work on it read the latest comments",
    input: { id, text: upTo(20_000).min(1, "must not be empty").describe("The comment") },
    scope: "work",
    positional: ["id", "text"],
    handle: commentOn,
  }),

  depend: action({
    summary: "Make an item wait until another is done",
    input: onBlocker,
    scope: "work",
    positional: ["id", "on"],
    handle: dependOn,
  }),

  undepend: action({
    summary: "Let an item stop waiting for another",
    input: onBlocker,
    scope: "work",
    positional: ["id", "on"],
    handle: stopDepending,
  }),

  delete: action({
    summary: "Delete an item; its runs and its journal stay",
    input: { id, version },
    scope: "decide",
    positional: ["id"],
    handle: deleteItem,
  }),

  plan: action({
    summary: "Start the Planner on an item, and return its run at once",
    input: { id, agent: name.optional().describe("In place of the item's assignee"), ...startInputs },
    scope: "work",
    positional: ["id"],
    async handle(context, input) {
      const item = await loadItemForRun(context.store.read, context.principal, input.id);
      const { source } = await projectFor(context, item.projectId);
      const agent = input.agent ?? (item.assignee?.kind === "agent" ? item.assignee.name : undefined);
      const task = `${item.title}\n\n${item.description}`.trim();
      const request = requestOf(context, "plan_only", task, { ...input, agent, item: item.id });
      return viewOf(await startRun(context, { ...request, projectId: item.projectId, source: locationOf(source) }));
    },
  }),
};
