import { CsvError, type Options, parse } from "csv-parse/sync";
import { MAX_IMPORT_ROWS, type Notes, quoted, requireAtMost } from "../import-rows.ts";
import { entryOf, noTitleColumn, type Reading, requireNamedColumns, type Sheet, unreadable } from "./entries.ts";
import { unguardFormulas, unguardStart } from "./formulas.ts";
import type { Field } from "./vocabulary.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** Where the header is looked for. A report has its name and date above it. */
const TOP_LINES = 20;
const TOP_CHARS = 256 * 1024;
const MAX_COLUMNS = 16_384;
const MAX_ROW_BYTES = 2 * 1024 * 1024;
/** With the empty rows between the others. Those at the end do not count: a spreadsheet may save a million. */
const MAX_RECORDS = 100_000;

const SEPARATOR_LINE = /^"?sep=(.)/i;
const LINE_BREAK = /\r\n?|\n/g;
const OPTIONS: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  trim: true,
  // The rest of a row with too many cells is then one cell, which its size cuts short.
  ignore_last_delimiters: MAX_COLUMNS + 1,
  max_record_size: MAX_ROW_BYTES,
};
const TOO_WIDE = `it has over ${MAX_COLUMNS} cells or ${MAX_ROW_BYTES / 1024 ** 2} MB`;

interface Header {
  columns: string[];
  fields: (Field | undefined)[];
}

/** Where the table starts, and what parts its cells. */
interface Place {
  delimiter: string;
  offset: number;
  line: number;
}

interface Line {
  /** As a spreadsheet numbers it. */
  row: number;
  line: number;
  cells: string[];
}

const placeOf = ({ row, line }: Pick<Line, "row" | "line">): string =>
  row === line ? `row ${row}` : `row ${row} (line ${line})`;

const breaksIn = (text: string): number => (text === "" ? 0 : (text.match(LINE_BREAK)?.length ?? 0));

/** A header has a title, and is the better the more fields it names. */
function scoreOf(fields: Header["fields"]): number {
  return fields.includes("title") ? new Set(fields.filter(Boolean)).size : 0;
}

/** The line and the separator under which the most columns are known. */
function findHeader(text: string, reading: Reading): Place {
  const top = text.slice(0, TOP_CHARS);
  if (text.slice(0, 2).includes("\0"))
    throw unreadable(reading, "it is not UTF-8 text. If it is UTF-16, pass --encoding utf-16le");
  const lines = [...top.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)].slice(0, TOP_LINES);
  const declared = SEPARATOR_LINE.exec(top)?.[1];
  let lone: Place | undefined;
  let belowHeading = false;
  for (const [index, { 1: written = "", index: offset }] of lines.entries()) {
    const readings = (declared ? [declared] : DELIMITERS).map((delimiter) => {
      const cells = written.split(delimiter, MAX_COLUMNS);
      const fields = new Set(reading.vocabulary.fieldsOf(cells).filter(Boolean));
      return {
        place: { delimiter, offset, line: index + 1 },
        cells: cells.filter((cell) => /[^\s"]/.test(cell)),
        fields,
      };
    });
    const best = readings.reduce((a, b) => (b.fields.size > a.fields.size ? b : a));
    const hasTitle = best.fields.has("title");
    if (hasTitle && best.fields.size > 1) return best.place;
    if (best.fields.size > 2 && !lone) throw noTitleColumn(reading, best.cells);
    // A title alone could be a heading, such as "Summary", or a row's value, such as "Task".
    if (hasTitle && !belowHeading) lone ??= best.place;
    belowHeading ||= readings.some(({ cells }) => cells.length > 1) && !SEPARATOR_LINE.test(written);
  }
  if (lone) return lone;
  if (/^\s*</.test(top)) throw unreadable(reading, "it is XML or HTML. Export it as CSV");
  const [first = ""] = lines
    .map(([, written = ""]) => written)
    .filter((line) => /\S/.test(line) && !SEPARATOR_LINE.test(line));
  throw noTitleColumn(reading, first.split(/[,;\t|]/));
}

const CAUSES: Record<string, string> = {
  CSV_MAX_RECORD_SIZE: `${TOO_WIDE}, or a quote opens there and never closes`,
  CSV_QUOTE_NOT_CLOSED: "a quote opens there and never closes, as in a file that was cut short",
  CSV_INVALID_CLOSING_QUOTE: "a quoted cell goes on after its closing quote. Double each quote inside a cell",
  CSV_NON_TRIMABLE_CHAR_AFTER_CLOSING_QUOTE:
    "a quoted cell goes on after its closing quote. Double each quote inside a cell",
};

function withoutEmptyEnd(text: string, delimiter: string): string {
  let end = text.length;
  for (let at = end - 1; at >= 0; at--) {
    if (text[at] === "\n" || text[at] === "\r") end = at;
    else if (text[at] !== delimiter && text[at] !== " ") break;
  }
  return text.slice(0, end);
}

/** Hands over each row that holds anything, and keeps none: a wide export has millions of cells. False asks to be `relaxed`. */
function eachLine(text: string, table: Place, reading: Reading, relaxed: boolean, take: (line: Line) => void): boolean {
  const { delimiter, offset, line: firstLine } = table;
  let next = { row: firstLine, line: firstLine };
  let taken = 0;
  const onRecord = (cells: string[]): null => {
    if (cells.length > MAX_COLUMNS) throw unreadable(reading, `${placeOf(next)}: ${TOO_WIDE}`);
    requireAtMost(next.row - firstLine, MAX_RECORDS, "rows, counting the empty ones between them");
    if (cells.some((cell) => cell.trim() !== "")) {
      requireAtMost(taken++, MAX_IMPORT_ROWS, "rows");
      take({ ...next, cells });
    }
    next = { row: next.row + 1, line: cells.reduce((line, cell) => line + breaksIn(cell), next.line + 1) };
    return null;
  };
  try {
    const rows = withoutEmptyEnd(text.slice(offset), delimiter);
    parse(rows, { ...OPTIONS, delimiter, relax_quotes: relaxed, on_record: onRecord });
    return true;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // A quote in the middle of a cell, as in 5" disk, is only text. Relaxing always would let an unclosed one swallow rows.
    if (error.code === "INVALID_OPENING_QUOTE" && !relaxed) return false;
    throw unreadable(reading, `${placeOf(next)}: ${CAUSES[error.code] ?? error.message}`);
  }
}

function notePeople({ columns }: Header, cells: readonly string[], { people }: Sheet): void {
  for (const role of ["Assignee", "Reporter", "Creator"]) {
    const [name, id] = [cells[columns.indexOf(role)], cells[columns.indexOf(`${role} Id`)]];
    if (name && id) people.set(id, name);
  }
}

/** Takes the table's first row, and gives what adds each later one to the sheet. */
function rowReader(names: string[], sheet: Sheet, reading: Reading): (line: Line) => void {
  const { vocabulary, notes } = reading;
  const headerOf = (columns: string[]): Header => ({ columns, fields: vocabulary.fieldsOf(columns) });
  let header = headerOf(names);
  if (scoreOf(header.fields) === 0) throw noTitleColumn(reading, header.columns);
  requireNamedColumns(reading, header.columns);
  const titleColumn = header.columns[header.fields.indexOf("title")] ?? "";
  const width = Math.min(scoreOf(header.fields), 3);
  const restore = header.fields.includes("stamp")
    ? unguardFormulas
    : (cell: string): string => unguardStart(cell).replace(LINE_BREAK, "\n");

  return ({ cells, ...at }) => {
    const place = placeOf(at);
    // Jira exports a page at a time, each with its own columns, and people join the files.
    if (cells.includes(titleColumn) && scoreOf(vocabulary.fieldsOf(cells)) >= width) {
      header = headerOf(cells);
      return;
    }
    const { columns, fields } = header;
    const counts = `it has ${cells.length} cells, and the header has ${columns.length}`;
    if (cells.slice(columns.length).some((cell) => cell !== "")) {
      notes.problems.push({ place, message: `${counts}. Put quotes around a cell that holds the separator` });
      return;
    }
    // A line of text under the table, such as a total, or the rest of a cell that lost its quotes.
    if (cells.length === 1 && columns.length > 1 && fields.includes("id")) {
      notes.problems.push({ place, message: `${quoted(cells.join(""))} is not a row of the table` });
      return;
    }
    if (fields.slice(cells.length).some(Boolean)) notes.warnings.push({ place, message: counts });
    notePeople(header, cells, sheet);
    const kept = cells.map((cell, index) => (fields[index] ? restore(cell) : cell));
    sheet.entries.push(entryOf(place, columns, fields, kept, sheet));
  };
}

export function readCsv(text: string, reading: Reading, relaxed = false): Sheet {
  const sheet: Sheet = { entries: [], ignored: new Set(), people: new Map() };
  const notes: Notes = { problems: [], warnings: [] };
  let readRow: ((line: Line) => void) | undefined;
  const whole = eachLine(text, findHeader(text, reading), reading, relaxed, (line) => {
    if (readRow) readRow(line);
    else readRow = rowReader(line.cells, sheet, { ...reading, notes });
  });
  if (!whole) return readCsv(text, reading, true);
  reading.notes.problems.push(...notes.problems);
  reading.notes.warnings.push(...notes.warnings);
  return sheet;
}
