import { ReeveError } from "../../domain/errors.ts";

export interface Replacement {
  path: string;
  oldText: string;
  newText: string;
  all: boolean;
}

const BOM = "\xef\xbb\xbf";
const MAX_LINES_NAMED = 20;
const MAX_EXCERPT_CHARS = 2000;

/** One character for each byte, so that bytes which are not UTF-8 come back as they were. */
function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

/** Replaces exact text, and leaves every other byte alone. `lines` are where the matches began. */
export function replaceText(file: Buffer, edit: Replacement): { bytes: Buffer; lines: string; count: number } {
  const source = file.toString("latin1");
  const unmarked = (text: string): string => (source.startsWith(BOM) ? text.replace(/^\ufeff/, "") : text);
  const wanted = asBytes(unmarked(edit.oldText) || edit.oldText);
  const replacement = asBytes(unmarked(edit.newText));

  // A caller that spells out a CR means it. Otherwise LF stands for whichever ending the file has.
  const literal = wanted.includes("\r");
  const text = literal ? source : source.replaceAll("\r\n", "\n");
  const matches = positionsOf(wanted, text, edit.all ? wanted.length : 1);
  if (matches.length === 0) throw noMatch(text, wanted, edit.path);
  const lines = nameLines(text, matches);
  if (matches.length > 1 && !edit.all) {
    const advice = "Add nearby text to pick one, or set replace_all.";
    throw new ReeveError("invalid", `old_text has ${matches.length} matches in ${edit.path}, on ${lines}. ${advice}`);
  }

  const inSource = literal ? (position: number): number => position : sourcePositions(source);
  const withCrlf = literal ? replacement : replacement.replace(/\r?\n/g, "\r\n");
  const lastNewline = source.lastIndexOf("\n");
  let [result, copied, newline] = ["", 0, -1];
  for (const match of matches) {
    const start = inSource(match);
    if (newline < start) newline = start > lastNewline ? lastNewline : source.indexOf("\n", start);
    result += source.slice(copied, start) + (source[newline - 1] === "\r" ? withCrlf : replacement);
    copied = inSource(match + wanted.length);
  }
  return { bytes: Buffer.from(result + source.slice(copied), "latin1"), lines, count: matches.length };
}

function positionsOf(wanted: string, text: string, step: number): number[] {
  const positions: number[] = [];
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + step)) positions.push(at);
  return positions;
}

/** Maps ascending positions in the text with LF endings back to the source. */
function sourcePositions(source: string): (position: number) => number {
  let dropped = 0;
  let next = source.indexOf("\r\n");
  return (position) => {
    for (; next >= 0 && next < position + dropped; next = source.indexOf("\r\n", next + 2)) dropped += 1;
    return position + dropped;
  };
}

function lineAt(text: string, position: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at >= 0 && at < position; at = text.indexOf("\n", at + 1)) line += 1;
  return line;
}

function nameLines(text: string, positions: readonly number[]): string {
  const lines = [...new Set(positions.slice(0, MAX_LINES_NAMED).map((position) => lineAt(text, position)))];
  const more = positions.length > MAX_LINES_NAMED ? " and more" : "";
  return `${lines.length === 1 ? "line" : "lines"} ${lines.join(", ")}${more}`;
}

function noMatch(text: string, wanted: string, path: string): ReeveError {
  const fail = (advice: string): ReeveError =>
    new ReeveError("invalid", `old_text has 0 matches in ${path}. ${advice}`);
  const whole = findIgnoringSpace(text, wanted);
  if (whole) return fail(`Only whitespace differs at line ${lineAt(text, whole.start)}:\n${excerpt(text, whole)}`);
  const first = findIgnoringSpace(text, wanted.split("\n").find((line) => line.trim() !== "") ?? "");
  if (!first) return fail("Read the file again and copy the text exactly.");
  const span = { start: first.start, end: first.start + wanted.length };
  return fail(`Its first line is at line ${lineAt(text, first.start)}, where the file has:\n${excerpt(text, span)}`);
}

interface Span {
  start: number;
  end: number;
}

function findIgnoringSpace(text: string, wanted: string): Span | undefined {
  // Not \s, which would take the byte 0xA0 out of the middle of a character.
  const squeeze = (value: string): string => value.replace(/[ \t\r\n]+/g, "");
  const needle = squeeze(wanted);
  const found = needle === "" ? -1 : squeeze(text).indexOf(needle);
  if (found < 0) return undefined;
  const span = { start: 0, end: 0 };
  for (let seen = 0; seen < found + needle.length; span.end += 1) {
    if (" \t\r\n".includes(text.charAt(span.end))) continue;
    if (seen === found) span.start = span.end;
    seen += 1;
  }
  return span;
}

/** The whole lines around a span, if they are short enough. */
function excerpt(text: string, { start, end }: Span): string {
  const from = Math.max(text.lastIndexOf("\n", start) + 1, start - MAX_EXCERPT_CHARS / 4);
  const lineEnd = text.indexOf("\n", end);
  const to = Math.min(lineEnd < 0 ? text.length : lineEnd, from + MAX_EXCERPT_CHARS);
  return Buffer.from(text.slice(from, to), "latin1").toString();
}
