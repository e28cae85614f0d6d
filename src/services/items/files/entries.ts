import { ReeveError } from "../../../domain/errors.ts";
import type { Json } from "../../../domain/json.ts";
import { oneLine } from "../../../domain/text.ts";
import { type Notes, quoted } from "../import-rows.ts";
import { type Field, plain, type Vocabulary } from "./vocabulary.ts";

/** A row or an object of a file, sorted into fields. A field that the file has no column for is absent. */
export interface Entry {
  place: string;
  values: Partial<Record<Field, Json[]>>;
}

export interface Sheet {
  entries: Entry[];
  /** The columns that hold something and give no field. */
  ignored: Set<string>;
  /** People's names by account id, which is all that a Jira comment has of its author. */
  people: Map<string, string>;
}

export interface Reading {
  /** The file's name, for messages. */
  name: string;
  vocabulary: Vocabulary;
  notes: Notes;
}

export function unreadable({ name }: Reading, why: string): ReeveError {
  return new ReeveError("invalid", `${name} cannot be imported: ${why}.`);
}

export function noTitleColumn(reading: Reading, columns: readonly string[]): ReeveError {
  const found = oneLine(columns.slice(0, 50).join(", "), 200);
  const fix = `Name the one that holds the title, as in --columns "Aufgabe=title"`;
  return unreadable(reading, `it has no column named Title or Summary, only: ${found}. ${fix}`);
}

export function requireNamedColumns(reading: Reading, columns: Iterable<string>): void {
  const present = new Set([...columns].map(plain));
  const missing = reading.vocabulary.named.find((name) => !present.has(plain(name)));
  if (missing !== undefined) throw unreadable(reading, `it has no column ${quoted(missing)}`);
}

export function entryOf(
  place: string,
  columns: readonly string[],
  fields: readonly (Field | undefined)[],
  cells: readonly Json[],
  { ignored }: Sheet,
): Entry {
  const values: Entry["values"] = {};
  for (const [index, cell] of cells.entries()) {
    const field = fields[index];
    if (field) {
      values[field] ??= [];
      values[field].push(cell);
    } else if (cell !== "" && cell !== null) ignored.add(columns[index] || `column ${index + 1}`);
  }
  return { place, values };
}
