import { ReeveError } from "../../domain/errors.ts";
import {
  type Assignee,
  type ItemStatus,
  MAX_DESCRIPTION_CHARS,
  MAX_LABEL_CHARS,
  MAX_LABELS,
  MAX_TITLE_CHARS,
  type Priority,
} from "../../domain/items.ts";
import { excerpt, oneLine } from "../../domain/text.ts";
import type { Label } from "../../domain/trust.ts";
import type { Redactor } from "../../policy/redact.ts";

export const MAX_IMPORT_ROWS = 25_000;
/** Of one import's comments, and of its links. */
const MAX_PARTS = 100_000;
const MAX_ID_CHARS = 300;
const MAX_NAME_CHARS = 200;
const MAX_URL_CHARS = 2000;
const MAX_NOTES_SHOWN = 20;
const MAX_PLACES_SHOWN = 5;

export interface ImportedComment {
  text: string;
  author?: string;
  at?: number;
}

/** One item as its source has it. A field that is unset is one that the source does not speak of. */
export interface ImportRow {
  /** The same in every import, as `SOURCE:ID`, such as `github:acme/shop#12`. */
  externalId: string;
  /** How far its text, and its comments', can be trusted. */
  label: Label;
  /** How messages name it, such as `row 7`. Unset, by its external id. */
  place?: string;
  /** What other rows call it, besides its external id. */
  key?: string;
  /** Set if Reeve exported the row: see `stampOf`. */
  stamp?: string;
  /** Its place among the new items of its column, lowest first. Unset, it follows them. */
  order?: number;
  url?: string;
  title: string;
  description?: string;
  status?: ItemStatus;
  priority?: Priority;
  labels?: string[];
  assignee?: Assignee | null;
  board?: string;
  /** Keys or external ids, of this import or an earlier one. */
  dependsOn?: string[];
  blocks?: string[];
  comments?: ImportedComment[];
}

export interface Note {
  place: string;
  message: string;
}

/** A problem keeps its row or link out. A warning says how what was imported differs from the source. */
export interface Notes {
  problems: Note[];
  warnings: Note[];
}

export function noteOn({ place, externalId }: Pick<ImportRow, "place" | "externalId">, message: string): Note {
  return { place: place ?? oneLine(externalId, MAX_ID_CHARS), message };
}

export function quoted(text: string): string {
  return `"${oneLine(text, 60)}"`;
}

/** An indented line for each of the first messages. One that many rows share is given once. */
export function describeNotes(notes: readonly Note[]): string {
  const places = new Map<string, string[]>();
  for (const { place, message } of notes) {
    if (!places.has(message)) places.set(message, []);
    places.get(message)?.push(place);
  }
  const lines = [...places].slice(0, MAX_NOTES_SHOWN).map(([message, all]) => {
    const others = all.length - MAX_PLACES_SHOWN;
    return `${all.slice(0, MAX_PLACES_SHOWN).join("; ")}${others > 0 ? ` and ${others} more` : ""}: ${message}`;
  });
  if (places.size > lines.length) lines.push(`and ${places.size - lines.length} more`);
  return lines.map((line) => `\n  ${line}`).join("");
}

export function refusalOf(problems: readonly Note[], advice = "Mend these, or pass --skip-invalid"): ReeveError {
  return new ReeveError("invalid", `Nothing was imported. ${advice}:${describeNotes(problems)}`);
}

export function requireAtMost(count: number, most: number, what: string): void {
  if (count > most) throw new ReeveError("invalid", `One import takes at most ${most} ${what}. Split it.`);
}

const withoutNul = (text: string): string => text.replaceAll("\0", "");
const asLine = (text: string): string =>
  withoutNul(text)
    .split(/[\r\n]/)
    .map((part) => part.trim())
    .filter(Boolean)
    .join(" ");

/** Other trackers allow more than Reeve does. What has to give way is said. */
function fitted(row: ImportRow, redactor: Redactor, warn: (message: string) => void): ImportRow {
  const within = (what: string, text: string): string => {
    if (text.length <= MAX_DESCRIPTION_CHARS) return text;
    warn(`${what} is over ${MAX_DESCRIPTION_CHARS} characters, so its middle was left out`);
    return excerpt(text, MAX_DESCRIPTION_CHARS - 100);
  };
  const name = (text: string): string => oneLine(asLine(redactor.text(text)), MAX_NAME_CHARS);

  let title = asLine(redactor.text(row.title));
  let description = row.description === undefined ? undefined : redactor.text(row.description).trim();
  if (title.length > MAX_TITLE_CHARS) {
    warn(`the title is over ${MAX_TITLE_CHARS} characters, so it was shortened, and is whole in the description`);
    description = `${title}\n\n${description ?? ""}`.trim();
    title = oneLine(title, MAX_TITLE_CHARS);
  }

  const given = [...new Set(row.labels?.map((label) => asLine(redactor.text(label)).toLowerCase()))].filter(Boolean);
  const labels = given.filter((label) => label.length <= MAX_LABEL_CHARS).slice(0, MAX_LABELS);
  if (labels.length < given.length) {
    const left = oneLine(given.filter((label) => !labels.includes(label)).join(", "), 300);
    warn(`an item has at most ${MAX_LABELS} labels of ${MAX_LABEL_CHARS} characters, so these were left out: ${left}`);
  }

  const isWebAddress = row.url !== undefined && row.url.length <= MAX_URL_CHARS && /^https?:\/\/\S+$/.test(row.url);
  if (row.url && !isWebAddress) warn(`the link ${quoted(row.url)} is not a web address, so it was left out`);
  return {
    ...row,
    title,
    description: description && within("the description", description),
    labels: row.labels && labels,
    url: row.url && isWebAddress ? redactor.text(row.url) : undefined,
    assignee: row.assignee && { ...row.assignee, name: name(row.assignee.name) },
    comments: row.comments
      ?.map(({ text, author, at }) => ({
        text: within("a comment", redactor.text(text).trim()),
        author: author && name(author),
        at,
      }))
      .filter(({ text }) => text !== ""),
  };
}

export function isExternalId(text: string): boolean {
  return text.length <= MAX_ID_CHARS && /^\P{Cc}+$/u.test(text);
}

/** The rows that can be imported, fitted to an item's limits and with secrets hidden. */
export function checkRows(rows: readonly ImportRow[], redactor: Redactor, { problems, warnings }: Notes): ImportRow[] {
  const total = (count: (row: ImportRow) => number): number => rows.reduce((sum, row) => sum + count(row), 0);
  requireAtMost(rows.length, MAX_IMPORT_ROWS, "rows");
  requireAtMost(
    total(({ comments = [] }) => comments.length),
    MAX_PARTS,
    "comments",
  );
  requireAtMost(
    total(({ dependsOn = [], blocks = [] }) => dependsOn.length + blocks.length),
    MAX_PARTS,
    "links",
  );

  const first = new Map<string, ImportRow>();
  const problemWith = (row: ImportRow): string | undefined => {
    if (![row.externalId, row.key ?? row.externalId].every(isExternalId))
      return `its id must be one line of at most ${MAX_ID_CHARS} characters`;
    if (asLine(row.title) === "") return "it has no title";
    const twin = first.get(row.externalId);
    return twin && `it has the same id as ${twin.place ?? "an earlier row"}`;
  };
  return rows.flatMap((row) => {
    const problem = problemWith(row);
    if (problem !== undefined) {
      problems.push(noteOn(row, problem));
      return [];
    }
    first.set(row.externalId, row);
    return fitted(row, redactor, (message) => warnings.push(noteOn(row, message)));
  });
}
