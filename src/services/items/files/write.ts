import { stringify } from "csv-stringify/sync";
import type { BacklogExport, ExportedItem } from "../../../domain/backlog.ts";
import { ReeveError } from "../../../domain/errors.ts";
import { assigneeText, type ItemComment, type WorkItem } from "../../../domain/items.ts";
import type { ItemFilter } from "../../../domain/ports/items-store.ts";
import type { Context } from "../../context.ts";
import { projectRefFor } from "../../project.ts";
import { graphOf } from "../import-links.ts";
import { homeIdOf, stampOf } from "../import-merge.ts";
import { MAX_IMPORT_ROWS } from "../import-rows.ts";
import { boardOf } from "../views.ts";
import { guardFormulas } from "./formulas.ts";

const PAGE = 1024;
const MAX_EXPORT_CHARS = 128 * 1024 * 1024;

const COLUMNS: readonly (keyof ExportedItem)[] = [
  "id",
  "title",
  "description",
  "status",
  "priority",
  "labels",
  "assignee",
  "board",
  "dependsOn",
  "comments",
  "url",
  "created",
  "updated",
  "externalId",
  "reeveOrder",
  "reeveStamp",
];

const byId = new Intl.Collator("en", { numeric: true }).compare;

export interface ExportRequest extends Pick<ItemFilter, "status" | "board" | "labels"> {
  project?: string;
  format: BacklogExport["format"];
  delimiter?: string;
}

function tooMany(limit: string): ReeveError {
  return new ReeveError("invalid", `One export holds at most ${limit}. Narrow it by --status, --board or --labels.`);
}

const isoTime = (at: number): string => new Date(at).toISOString();

function exportedItem(item: WorkItem, dependsOn: string[], comments: readonly ItemComment[]): ExportedItem {
  const { id, title, description, status, priority, labels, assignee, board, external } = item;
  return {
    id,
    title,
    description,
    status,
    priority,
    labels,
    assignee: assignee ? assigneeText(assignee) : null,
    board,
    dependsOn: dependsOn.sort(byId),
    comments: comments.map(({ author, by, at, text }) => ({ author: author ?? by, at: isoTime(at), text })),
    url: external?.url ?? null,
    created: isoTime(item.createdAt),
    updated: isoTime(item.updatedAt),
    externalId: external?.id ?? homeIdOf(item),
    reeveOrder: item.position,
    reeveStamp: stampOf(item),
  };
}

/** Oldest first, so that an import numbers them in the same order. */
async function exportedItems(
  context: Context,
  { project, status, board, labels }: ExportRequest,
): Promise<ExportedItem[]> {
  const { items: reads } = context.store.read;
  const scope = { orgId: context.principal.orgId, projectId: (await projectRefFor(context, project)).id };
  if (board !== undefined) boardOf(await reads.project(scope.orgId, scope.projectId), board);
  const blockers = graphOf(await reads.dependenciesIn(scope));
  const exported: ExportedItem[] = [];
  let chars = 0;
  for (let page: WorkItem[] | undefined; page === undefined || page.length === PAGE; ) {
    const last = exported.at(-1);
    const after = last && (await reads.placeOf(scope.orgId, last.id));
    page = (await reads.list({ ...scope, status, board, labels }, { after, limit: PAGE })).map(({ item }) => item);
    const comments = await reads.commentsOfAll(
      scope,
      page.map(({ id }) => id),
    );
    for (const item of page) {
      const said = comments.get(item.id) ?? [];
      chars += said.reduce((sum, { text }) => sum + text.length, item.description.length);
      exported.push(exportedItem(item, [...(blockers.get(item.id) ?? [])], said));
    }
    if (exported.length > MAX_IMPORT_ROWS) throw tooMany(`${MAX_IMPORT_ROWS} items`);
    if (chars > MAX_EXPORT_CHARS) throw tooMany("128 MB of text");
  }
  // Positions may be negative, and a spreadsheet would round large ones.
  for (const [rank, item] of exported.toSorted((a, b) => a.reeveOrder - b.reeveOrder).entries())
    item.reeveOrder = rank + 1;
  return exported.reverse();
}

function csvOf(items: readonly ExportedItem[], delimiter: string): string {
  const rows = items.map((item) => ({
    ...item,
    labels: item.labels.some((label) => /[,;|]|^\[/.test(label)) ? JSON.stringify(item.labels) : item.labels.join(", "),
    dependsOn: item.dependsOn.join(", "),
    comments: item.comments.length > 0 ? JSON.stringify(item.comments) : "",
  }));
  return stringify(rows, {
    header: true,
    columns: [...COLUMNS],
    delimiter,
    record_delimiter: "\r\n",
    // Any of these may be the reader's separator.
    quoted_match: /[,;\t\r\n]/,
    cast: { string: guardFormulas },
  });
}

export async function exportItems(context: Context, request: ExportRequest): Promise<BacklogExport> {
  const items = await exportedItems(context, request);
  const count = items.length;
  return request.format === "json"
    ? { format: "json", count, items }
    : { format: "csv", count, text: csvOf(items, request.delimiter ?? ",") };
}
