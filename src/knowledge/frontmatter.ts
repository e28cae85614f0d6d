import type Library from "yaml";
import { ReeveError } from "../domain/errors.ts";
import { isJsonObject, type Json, type JsonObject } from "../domain/json.ts";
import { oneLine } from "../domain/text.ts";
import { readYaml } from "../domain/yaml.ts";

export interface Frontmatter {
  fields: JsonObject;
  body: string;
  lineOf(key: string): number | undefined;
}

/** A key, and the text from its colon to the next key. */
interface Entry {
  key: string;
  line: number;
  lines: string[];
}

type Yaml = typeof Library;

const MAX_FRONTMATTER_CHARS = 100_000;
const OPENING = /^---+\s*$/;
const CLOSING = /^(---+|\.\.\.)\s*$/;
/** What editors and generators leave above the frontmatter. */
const LEAD_IN = /^(<!--.*-->|`{3,}chat(agent|mode))?$/;
const KEY = /^["']?([\p{L}_$][\p{L}\p{N}_.$-]*)["']?\s*:(?!\/\/)(.*)$/su;
/** Keys that take rights away. To read one as prose would give those rights back. */
const LIMIT = /^\s*["']?((dis)?allowed[-_ ]?)?tools["']?\s*[:=：]/i;
/** The labels of the example dialogues that people paste into a description. */
const PROSE_LABEL = /^(user|assistant|User|Assistant|Context|Examples?|Note)$/;
const PROSE_KEY = /^(name|description|argument-hint|when_to_use)$/i;

function refuse(line: number, message: string): ReeveError {
  return new ReeveError("invalid", `line ${line}: ${message}`);
}

/** Reads YAML frontmatter, and also the kind that only looks like YAML: text with bare colons, brackets and line breaks. */
export async function readFrontmatter(text: string): Promise<Frontmatter> {
  const lines = text.replace(/^\ufeff+/, "").split(/\r\n?|\n/);
  const start = lines.findIndex((line) => !LEAD_IN.test(line.trim()));
  if (!OPENING.test(lines[start]?.trim() ?? "")) return withoutFrontmatter(lines);
  const indent = lines[start]?.search(/\S/) ?? 0;
  const unindented = lines.slice(start + 1).map((line) => line.slice(Math.min(indent, line.search(/\S|$/))));
  const length = unindented.findIndex((line) => CLOSING.test(line));
  if (length < 0) throw refuse(start + 1, "the frontmatter that starts here has no closing --- line.");
  const header = unindented.slice(0, length);
  if (header.join("\n").length > MAX_FRONTMATTER_CHARS)
    throw refuse(start + 1, `the frontmatter is over the limit of ${MAX_FRONTMATTER_CHARS} characters.`);

  const { default: yaml } = await import("yaml");
  const entries = entriesOf(header, start + 2);
  const whole = strictly(yaml, header.join("\n"));
  const fields = whole && entries.every(({ key }) => key in whole) ? whole : loosely(yaml, header, entries, start + 2);
  for (const entry of entries.filter(({ key }) => PROSE_KEY.test(key))) {
    // YAML reads "[draft]" as a list and "1.10" as a number, and ends "fixes #12" early.
    if (typeof fields[entry.key] === "object" ? fields[entry.key] !== null : isCutShort(entry, fields[entry.key]))
      fields[entry.key] = proseOf(entry);
  }
  const body = lines.slice(start + length + 2).join("\n");
  return { fields, body: body.trim(), lineOf: (key) => entries.find((entry) => entry.key === key)?.line };
}

function withoutFrontmatter(lines: string[]): Frontmatter {
  const end = lines.findIndex((line) => CLOSING.test(line));
  const limit = lines.slice(0, Math.max(end, 0)).findIndex((line) => LIMIT.test(line));
  if (limit >= 0)
    throw refuse(limit + 1, "this limits the tools, but is not in frontmatter. Make --- the file's first line.");
  return { fields: {}, body: lines.join("\n").trim(), lineOf: () => undefined };
}

function entriesOf(header: readonly string[], firstLine: number): Entry[] {
  const entries: Entry[] = [];
  let inExample = false;
  header.forEach((line, index) => {
    const [, key, rest = ""] = KEY.exec(line) ?? [];
    const last = entries.at(-1);
    const isProse = last?.key === "description" && (inExample || PROSE_LABEL.test(key ?? "")) && !LIMIT.test(line);
    if (key && !isProse) entries.push({ key, line: firstLine + index, lines: [rest.trim()] });
    else if (!line.startsWith("#")) last?.lines.push(line);
    if (/<\/?example>/.test(line)) inExample = line.lastIndexOf("<example>") > line.lastIndexOf("</example>");
  });
  return entries;
}

/** Undefined for anything but a sound YAML mapping. */
function strictly(yaml: Yaml, text: string): JsonObject | undefined {
  const read = readYaml(yaml, text);
  if ("tooLarge" in read) throw new ReeveError("invalid", `the frontmatter ${read.tooLarge}.`);
  return "value" in read && isJsonObject(read.value) ? read.value : undefined;
}

/** Key by key, so that one loose value does not spoil the rest. */
function loosely(yaml: Yaml, header: readonly string[], entries: Entry[], firstLine: number): JsonObject {
  const lead = header.slice(0, (entries[0]?.line ?? Number.POSITIVE_INFINITY) - firstLine);
  const stray = lead.findIndex((line) => !/^\s*(#|$)/.test(line));
  if (stray >= 0)
    throw refuse(firstLine + stray, `expected "key: value", but found: ${oneLine(lead[stray] ?? "", 60)}`);

  const fields = new Map<string, Json>();
  for (const entry of entries) {
    const { key, line, lines } = entry;
    if (fields.has(key)) throw refuse(line, `"${key}" is given twice.`);
    const untabbed = lines.map((text) => text.replace(/^[\t\u00a0 ]+/, (space) => space.replace(/[^ ]/g, "  ")));
    const value = strictly(yaml, `value: ${untabbed.join("\n")}`);
    if (value && Object.keys(value).length === 1) {
      fields.set(key, value.value ?? null);
      continue;
    }
    const hidden = lines.findIndex((text, index) => index > 0 && LIMIT.test(text));
    if (hidden >= 0)
      throw refuse(line + hidden, `this would be read as part of "${key}". Start the line with "tools:".`);
    if (lines[0]?.startsWith("[") && !PROSE_KEY.test(key) && !lines.join("").includes("]"))
      throw refuse(line, `the list of "${key}" has no closing ].`);
    fields.set(key, proseOf(entry));
  }
  return Object.fromEntries(fields);
}

function isCutShort({ lines: [first = ""] }: Entry, value: Json | undefined): boolean {
  return typeof value === "string" ? /^[^"'|>].* #\S/.test(first) : true;
}

function proseOf({ lines }: Entry): string {
  const text = lines
    .map((line) => line.trim())
    .join("\n")
    .replace(/^[|>][+-]?\n/, "")
    .trim();
  return /^(["']).*\1$/s.test(text) ? text.slice(1, -1) : text;
}
