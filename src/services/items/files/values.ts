import type { Assignee } from "../../../domain/items.ts";
import { isJsonObject, type Json } from "../../../domain/json.ts";
import { jsonValue } from "../../../domain/parse.ts";
import type { ImportedComment } from "../import-rows.ts";
import { at } from "./read-json.ts";

/** A value that its field cannot take. It keeps the row out. */
export class BadValue extends Error {}

/** An API gives a status, a label or a person as an object, and one of these names it. */
const NAME_KEYS = ["displayName", "name", "login", "username", "identifier", "key", "id", "email"];

/** Jira's rich text. */
function documentText(node: Json): string {
  const [type, content] = [at(node, "type"), at(node, "content")];
  if (type === "hardBreak") return "\n";
  if (!Array.isArray(content)) {
    const link = [at(node, "marks") ?? []].flat().flatMap((mark) => at(mark, "attrs", "href") ?? []);
    return [
      at(node, "text") ?? at(node, "attrs", "text") ?? at(node, "attrs", "url") ?? "",
      ...link.map((href) => `(${href})`),
    ].join(" ");
  }
  const inline = ["paragraph", "heading", "codeBlock"].includes(String(type));
  return `${type === "listItem" ? "- " : ""}${content.map(documentText).join(inline ? "" : "\n")}`;
}

export function textOf(value: Json | undefined, what: string): string {
  if (value === undefined || value === null) return "";
  if (typeof value !== "object") return String(value).trim();
  if (at(value, "type") === "doc") return documentText(value).trim();
  const name = NAME_KEYS.map((key) => at(value, key)).find((found) => ["string", "number"].includes(typeof found));
  if (name === undefined) throw new BadValue(`its ${what} must be text`);
  return String(name).trim();
}

/** A list in a cell, as Reeve writes comments, and labels that hold a comma. */
function listInCell(cell: string): readonly Json[] | undefined {
  if (!/^\[\s*(["{\]])/.test(cell) || !cell.endsWith("]")) return undefined;
  try {
    const list = JSON.parse(cell);
    return jsonValue.safeParse(list).success ? list : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** The members of a field that may be a list, a page of one, repeated columns or text that `split` takes apart. */
export function membersOf(values: readonly Json[], split: (text: string) => string[]): Json[] {
  return values.flatMap((value): readonly Json[] => {
    if (typeof value === "string") return listInCell(value) ?? split(value);
    const page = at(value, "nodes") ?? at(value, "comments") ?? value;
    return Array.isArray(page) ? page : [page];
  });
}

export function idOf(value: Json | undefined): string {
  const text = textOf(value, "id");
  if (/^\d[.,]\d+E\+\d+$/i.test(text) || (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER))
    throw new BadValue(`the id ${text} has been rounded as a number. Export it again, with ids as text`);
  return text.replace(/^#?(\d+)(?:\.0)?$/, "$1");
}

export const splitLabels = (text: string): string[] => text.split(/[,;|\n]/);

/** Ids may stand apart by spaces alone. Titles, which a sheet without ids links by, may not. */
export function splitReferences(text: string): string[] {
  return splitLabels(text).flatMap((part) => {
    const words = part.trim().split(/\s+/);
    return words.every((word) => /^(#|\w+-)?\d+$/.test(word)) ? words : part;
  });
}

export function assigneeOf(values: readonly Json[]): Assignee | null {
  const [first] = membersOf(values, (text) => [text]).filter((member) => member !== "");
  const text = textOf(first, "assignee");
  if (/^(|-|none|unassigned)$/i.test(text)) return null;
  const [, kind = at(first, "kind"), name = text] = /^(agent|person):(.+)$/s.exec(text) ?? [];
  return { kind: kind === "agent" ? "agent" : "person", name };
}

/** ISO dates, and Jira's `03/Oct/26 3:00 PM`. In others the day cannot be told from the month. */
function timeOf(value: Json | undefined): number | undefined {
  if (typeof value === "number") return value > 0 ? Math.floor(value) : undefined;
  const text = String(value).replace(/^(\d\d?)\/([a-z]{3})\/(?:20)?(\d\d) /i, "$1 $2 20$3 ");
  return (/^(\d{4}-\d\d-\d\d|\d\d? [a-z]{3} \d{4})/i.test(text) && Date.parse(text)) || undefined;
}

const JIRA_COMMENT = /^(\d[^;\n]{5,20} \d\d?:\d\d[^;\n]{0,12});([^;\n]{0,200});(.*)$/s;

export function commentOf(value: Json, people: ReadonlyMap<string, string>): ImportedComment {
  if (isJsonObject(value)) {
    const { text, body, author, user, by, at: time, created, createdAt, created_at } = value;
    if ((text ?? body) === undefined) throw new BadValue(`each of its comments must have "text" or "body"`);
    return {
      text: textOf(text ?? body, "comment"),
      author: textOf(author ?? user ?? by, "comment's author") || undefined,
      at: timeOf(time ?? created ?? createdAt ?? created_at),
    };
  }
  // GitHub's API gives only how many there are.
  const cell = typeof value === "number" ? "" : textOf(value, "comment");
  const [, date, account = "", text = cell] = JIRA_COMMENT.exec(cell) ?? [];
  if (date === undefined) return { text };
  const [author, time] = [people.get(account) ?? account, timeOf(date)];
  return { text, author: time === undefined ? `${author}, ${date}` : author, at: time };
}
