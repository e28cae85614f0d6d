import {
  assigneeText,
  type BoardView,
  type HandoffLink,
  type ItemDetail,
  type ItemLink,
  type ItemView,
} from "../../../domain/items.ts";
import type { ProjectRecord } from "../../../domain/projects.ts";
import { oneLine } from "../../../domain/text.ts";
import { colour, indent, safe } from "../terminal.ts";
import { commands, labelled, table, timeOf } from "./parts.ts";

function stateOf({ waitingOn, run, control }: ItemView): string {
  if (waitingOn.length > 0 && !control.active) return oneLine(`Waits for ${waitingOn.join(", ")}`, 40);
  return run?.runType === "plan_only" ? `Planning: ${control.label.toLowerCase()}` : run ? control.label : "";
}

function assigneeOf({ assignee }: ItemView): string {
  return assignee ? safe(assigneeText(assignee)) : "";
}

export function renderItemLine({ id, status, title, waitingOn }: ItemView): string {
  const waiting = waitingOn.length > 0 ? `, waits for ${waitingOn.join(", ")}` : "";
  return `${colour.bold(id)}  ${safe(title)}  ${colour.dim(`(${status}${waiting})`)}`;
}

export function renderItems(items: readonly ItemView[], limit: number): string {
  if (items.length === 0) return 'No items. Add one with: reeve items create "TITLE"';
  const rows = items.map((item) => [
    item.id,
    item.status,
    item.priority,
    assigneeOf(item),
    stateOf(item),
    safe(oneLine(item.title, 60)),
  ]);
  const more = items.length === limit ? colour.dim(`\nFor the next page, add --after ${items.at(-1)?.id}`) : "";
  return `${table(["ITEM", "STATUS", "PRIORITY", "ASSIGNEE", "STATE", "TITLE"], rows)}${more}`;
}

export function renderBoard({ columns }: BoardView): string {
  const card = (item: ItemView): string => {
    const notes = [item.priority === "medium" ? "" : item.priority, assigneeOf(item), stateOf(item)].filter(Boolean);
    return `  ${item.id}  ${safe(oneLine(item.title, 70))}  ${colour.dim(notes.join(" · "))}`.trimEnd();
  };
  return columns
    .flatMap(({ status, count, items }) => [
      colour.bold(`${status} (${count})`),
      ...items.map(card),
      ...(count > items.length ? [colour.dim(`  ${count - items.length} not shown`)] : []),
    ])
    .join("\n");
}

const links = (items: readonly ItemLink[]): string =>
  items.map(({ id, status, title }) => `${id}  ${safe(oneLine(title, 60))} (${status})`).join("\n");

const verdictOf = ({ verdict, fromAgent, runId }: HandoffLink): string =>
  `${verdict} by ${safe(fromAgent)} in ${runId}`;

export function renderItem(item: ItemDetail): string {
  const { id, origin, plans, runs, handoffs, comments, history } = item;
  const moved = history.findLast((event) => event.type === "item:move");
  const facts = labelled([
    ["Status", moved?.reason ? `${item.status}: ${moved.reason}` : item.status],
    ["Priority", item.priority],
    ["Assignee", assigneeOf(item)],
    ["Labels", safe(item.labels.join(", "))],
    ["Board", safe(item.board)],
    ["Trust", item.label.trust],
    ["Imported", item.external && safe([item.external.id, item.external.url].filter(Boolean).join("\n"))],
    ["Version", String(item.version)],
    ["Depends on", links(item.blockers)],
    ["Blocks", links(item.successors)],
    ["Handed over", origin && `${verdictOf(origin)}${origin.fromItemId ? `, from ${origin.fromItemId}` : ""}`],
    ["Rationale", origin && safe(origin.rationale)],
    ["Sources", origin && safe(origin.sources.join("\n"))],
    ["Plans", plans.map((plan) => `${plan.id}  ${plan.status}  ${safe(oneLine(plan.summary, 60))}`).join("\n")],
    [
      "Runs",
      runs.map((run) => `${run.id}  ${run.runType === "plan_only" ? "plan" : "execute"}  ${run.label}`).join("\n"),
    ],
    [
      "Verdicts",
      handoffs
        .map((link) => `${verdictOf(link)}: ${link.outcome === "created" ? link.itemId : link.reason}`)
        .join("\n"),
    ],
  ]);
  return [
    colour.bold(`${id}  ${safe(item.title)}`),
    indent(safe(item.description)),
    facts,
    ...comments.map(
      ({ by, author, at, text }) =>
        `  ${colour.dim(`${safe(author ? `${author} (imported by ${by})` : by)}, ${timeOf(at)}`)}\n${indent(safe(text), "    ")}`,
    ),
    item.control.actions.includes("start") ? commands([["Start", `items plan ${id}`]]) : "",
  ]
    .filter(Boolean)
    .join("\n\n");
}

function sourceText({ source }: ProjectRecord): string {
  return source ? safe([source.location, source.ref].filter(Boolean).join(" at ")) : "";
}

export function renderProjects(projects: readonly ProjectRecord[]): string {
  if (projects.length === 0) return "No projects. A folder's first item or run makes its project.";
  const rows = projects.map((project) => [project.key, safe(project.name), project.id, sourceText(project)]);
  return table(["KEY", "NAME", "PROJECT", "SOURCE"], rows);
}

export function renderProject(project: ProjectRecord): string {
  const facts = labelled([
    ["Id", project.id],
    ["Key", project.key],
    ["Source", sourceText(project) || "the working folder"],
    ["Boards", safe(project.boards.join(", "))],
    ["Created", timeOf(project.createdAt)],
  ]);
  return `${colour.bold(safe(project.name))}${project.archived ? " (archived)" : ""}\n${facts}`;
}
