import { messageOf } from "../../../domain/errors.ts";
import { isJsonObject, type Json, type JsonObject } from "../../../domain/json.ts";
import { jsonValue } from "../../../domain/parse.ts";
import { excessOfJson, MAX_DATA_VALUES } from "../../../domain/sizes.ts";
import { oneLine } from "../../../domain/text.ts";
import { MAX_IMPORT_ROWS, requireAtMost } from "../import-rows.ts";
import { entryOf, noTitleColumn, type Reading, requireNamedColumns, type Sheet, unreadable } from "./entries.ts";

/** The keys under which Reeve, Jira, Linear and others put their list. */
const WRAPPERS = ["items", "issues", "data", "nodes", "tasks", "backlog", "results", "values"];
const MAX_WRAPPING = 4;

export function at(value: Json | undefined, ...path: string[]): Json | undefined {
  return path.reduce<Json | undefined>((inner, key) => (isJsonObject(inner) ? inner[key] : undefined), value);
}

function parsed(text: string, reading: Reading, line?: number): Json {
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const where = line ?? (position && text.slice(0, Number(position)).split("\n").length);
    throw unreadable(
      reading,
      `it is not valid JSON${where ? ` at line ${where}` : ""}: ${oneLine(messageOf(error), 200)}`,
    );
  }
}

/** One value, or one object on each line. */
function documentOf(text: string, reading: Reading): Json {
  const excess = excessOfJson(text, MAX_DATA_VALUES);
  if (excess) throw unreadable(reading, `it ${excess}`);
  if (!/^\s*\{[^\n]*\}[ \t\r]*\n\s*\{/.test(text)) return parsed(text, reading);
  const objects: Json[] = [];
  for (let start = 0, line = 1; start < text.length; line++) {
    const end = text.indexOf("\n", start) + 1 || text.length;
    const written = text.slice(start, end);
    if (written.trim() !== "") requireAtMost(objects.push(parsed(written, reading, line)), MAX_IMPORT_ROWS, "rows");
    start = end;
  }
  return objects;
}

function listIn(value: Json | undefined, depth = 0): readonly Json[] | undefined {
  if (Array.isArray(value)) return value;
  if (depth === MAX_WRAPPING) return undefined;
  return WRAPPERS.map((key) => (at(value, key) ? listIn(at(value, key), depth + 1) : undefined)).find(Boolean);
}

/** Jira's API keeps an issue's fields one level down, and all kinds of link in one list. */
function flattened(object: JsonObject): JsonObject {
  const { fields, ...outer } = object;
  if (!isJsonObject(fields)) return object;
  const { issuelinks, ...inner } = fields;
  const category = at(inner.status, "statusCategory", "name");
  const flat = { ...outer, ...inner, ...(category ? { statusCategory: category } : {}) };
  if (!Array.isArray(issuelinks)) return flat;
  const linked = (side: string): Json[] =>
    issuelinks.flatMap((link) => (at(link, "type", "name") === "Blocks" ? (at(link, side, "key") ?? []) : []));
  return { ...flat, dependsOn: linked("inwardIssue"), blocks: linked("outwardIssue") };
}

export function readJson(text: string, reading: Reading): Sheet {
  const document = documentOf(text, reading);
  const { vocabulary, notes } = reading;
  const lone = isJsonObject(document) && vocabulary.fieldsOf(Object.keys(flattened(document))).includes("title");
  const list = listIn(document) ?? (lone ? [document] : undefined);
  if (!list)
    throw unreadable(reading, `it must be a list of items, or an object that has one under "items" or "issues"`);
  requireAtMost(list.length, MAX_IMPORT_ROWS, "rows");

  const sheet: Sheet = { entries: [], ignored: new Set(), people: new Map() };
  const seen = new Set<string>();
  for (const [index, member] of list.entries()) {
    const place = `item ${index + 1}`;
    if (!isJsonObject(member) || !jsonValue.safeParse(member).success) {
      notes.problems.push({ place, message: "it must be an object with a title, and not nested deeply" });
      continue;
    }
    const object = flattened(member);
    const columns = Object.keys(object);
    for (const column of columns) seen.add(column);
    sheet.entries.push(entryOf(place, columns, vocabulary.fieldsOf(columns), Object.values(object), sheet));
  }
  if (seen.size === 0) return sheet;
  if (!vocabulary.fieldsOf([...seen]).includes("title")) throw noTitleColumn(reading, [...seen]);
  requireNamedColumns(reading, seen);
  return sheet;
}
