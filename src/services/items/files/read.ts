import { ITEM_STATUSES, type ItemStatus, PRIORITIES, type Priority } from "../../../domain/items.ts";
import { canonicalJson } from "../../../domain/json.ts";
import { oneLine } from "../../../domain/text.ts";
import type { Label } from "../../../domain/trust.ts";
import type { Context } from "../../context.ts";
import { type ImportRequest, type ImportResult, importItems } from "../import.ts";
import { digestOf } from "../import-merge.ts";
import { type ImportRow, isExternalId, quoted } from "../import-rows.ts";
import { type Entry, type Reading, type Sheet, unreadable } from "./entries.ts";
import { readCsv } from "./read-csv.ts";
import { readJson } from "./read-json.ts";
import { assigneeOf, BadValue, commentOf, idOf, membersOf, splitLabels, splitReferences, textOf } from "./values.ts";
import { type Field, type Vocabulary, vocabularyOf } from "./vocabulary.ts";

/** One for all files, so that renaming a file, or leaving out some of its columns, makes no duplicates. */
const DEFAULT_SOURCE = "file";
const DATE_OR_YES = /\b20\d\d\b|^\d\d?[/.-]\w+[/.-]\d|^(true|yes)$/i;
/** How people and data frames write that there is none. */
const NOTHING = /^(|-|none|n\/a|nan|null)$/i;
const MAX_IGNORED_COLUMNS = 500;

export interface FileImport extends Omit<ImportRequest, "rows" | "notes" | "doubtIds"> {
  name: string;
  text: string;
  from?: string;
  columns?: string[];
  values?: string[];
}

export interface FileImportResult extends ImportResult {
  /** The columns that held something for which an item has no field. */
  ignoredColumns: string[];
}

function single({ values }: Entry, field: Field): string | undefined {
  const texts = values[field]?.map((value) => (field === "id" ? idOf(value) : textOf(value, field)));
  const [first = "", second] = new Set(texts?.filter(Boolean));
  if (second !== undefined) throw new BadValue(`two columns give its ${field}: ${quoted(first)} and ${quoted(second)}`);
  return texts && first;
}

function unknown(field: string, name: string, known: readonly string[]): BadValue {
  const fix = `--values ${quoted(`${name}=${known[1]}`)}`;
  return new BadValue(`the ${field} ${quoted(name)} is unknown. Say which of ${known.join(", ")} it is, as in ${fix}`);
}

/** A team names its own statuses. Jira then gives their category, and Linear the dates on which work began and ended. */
function statusOf(entry: Entry, vocabulary: Vocabulary): ItemStatus | undefined {
  const name = single(entry, "status");
  const has = (field: Field): boolean => DATE_OR_YES.test(single(entry, field) ?? "");
  const dated = has("cancelledAt")
    ? "cancelled"
    : has("completedAt")
      ? "done"
      : has("startedAt")
        ? "in_progress"
        : undefined;
  const status = vocabulary.status(name ?? "") ?? vocabulary.status(single(entry, "category") ?? "") ?? dated;
  if (name && !NOTHING.test(name) && !status) throw unknown("status", name, ITEM_STATUSES);
  return status === "done" && vocabulary.status(single(entry, "resolution") ?? "") === "cancelled"
    ? "cancelled"
    : status;
}

function priorityOf(entry: Entry, vocabulary: Vocabulary): Priority | undefined {
  const name = single(entry, "priority");
  const priority = name ? vocabulary.priority(name) : undefined;
  if (name && !NOTHING.test(name) && !priority) throw unknown("priority", name, PRIORITIES);
  return priority;
}

function fieldsOf(entry: Entry, { people }: Sheet, vocabulary: Vocabulary): Omit<ImportRow, "externalId" | "label"> {
  const { labels, assignee, dependsOn, blocks, comments } = entry.values;
  const references = (values: typeof blocks): string[] | undefined =>
    values &&
    membersOf(values, splitReferences)
      .map(idOf)
      .filter((id) => !NOTHING.test(id));
  return {
    key: single(entry, "id") || undefined,
    stamp: single(entry, "stamp") || undefined,
    order: Number(single(entry, "order")) || undefined,
    url: single(entry, "url") || undefined,
    title: single(entry, "title") ?? "",
    description: single(entry, "description"),
    status: statusOf(entry, vocabulary),
    priority: priorityOf(entry, vocabulary),
    labels: labels && membersOf(labels, splitLabels).map((label) => textOf(label, "label")),
    assignee: assignee && assigneeOf(assignee),
    board: single(entry, "board") || undefined,
    dependsOn: references(dependsOn),
    blocks: references(blocks),
    comments: comments && membersOf(comments, (text) => [text]).map((comment) => commentOf(comment, people)),
  };
}

function rowsOf(sheet: Sheet, { vocabulary, notes }: Reading, source: string, label: Label): ImportRow[] {
  const titles = new Map<string, number>();
  const firsts = new Map<string, Entry>();
  function rowOf(entry: Entry): ImportRow | [] {
    const fields = fieldsOf(entry, sheet, vocabulary);
    const given = single(entry, "externalId");
    const id = fields.key ?? (given || undefined);
    if (id === undefined) {
      // A row with no id is known by its title, and by how many rows before it have the same.
      const title = digestOf(oneLine(fields.title, 1000).normalize().toLowerCase());
      titles.set(title, (titles.get(title) ?? 0) + 1);
      const key = isExternalId(fields.title) ? fields.title : undefined;
      return { ...fields, key, label, place: entry.place, externalId: `${source}:title-${title}-${titles.get(title)}` };
    }
    const externalId = given?.includes(":") ? given : `${source}:${id}`;
    const place = `${entry.place}, ${oneLine(id, 40)}`;
    const first = firsts.get(externalId) ?? entry;
    firsts.set(externalId, first);
    if (first === entry || canonicalJson(first.values) !== canonicalJson(entry.values))
      return { ...fields, key: id, label, place, externalId };
    notes.warnings.push({ place, message: `it repeats ${first.place}, and was passed over` });
    return [];
  }
  return sheet.entries.flatMap((entry) => {
    try {
      return rowOf(entry);
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      notes.problems.push({ place: entry.place, message: error.message });
      return [];
    }
  });
}

/** Anyone may have written what a tracker holds, so it is untrusted whoever imports it. */
export async function importFile(context: Context, request: FileImport): Promise<FileImportResult> {
  const { name, text: given, from, columns, values, ...options } = request;
  const reading: Reading = { name, vocabulary: vocabularyOf(columns, values), notes: { problems: [], warnings: [] } };
  const text = given.replace(/^\ufeff+/, "");
  if (text.trim() === "") throw unreadable(reading, "it is empty");
  const isJson = /\.(jsonl?|ndjson)$/i.test(name) || /^\s*(\{|\[\s*[[\]{"])/.test(text);
  const sheet = (isJson ? readJson : readCsv)(text, reading);
  const source = from ?? DEFAULT_SOURCE;
  const rows = rowsOf(sheet, reading, source, { trust: "untrusted", sources: [`import:${source}`] });
  const result = await importItems(context, { ...options, rows, notes: reading.notes, doubtIds: from === undefined });
  const ignoredColumns = [...sheet.ignored].slice(0, MAX_IGNORED_COLUMNS).map((column) => oneLine(column, 100));
  return { ...result, ignoredColumns };
}
