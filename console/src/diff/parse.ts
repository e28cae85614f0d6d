export interface Line {
  kind: "context" | "removed" | "added";
  text: string;
  before?: number;
  after?: number;
  noNewline?: boolean;
}

export interface Hunk {
  header: string;
  lines: Line[];
}

export interface FilePatch {
  hunks: Hunk[];
  /** What has changed beside its lines. */
  notes: string[];
}

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };
const MODES: Record<string, string> = {
  100755: "an executable file",
  120000: "a symbolic link",
  160000: "a submodule",
};

/** Renames are not looked for, so the header names one path twice, and its first half is that path. */
function pathOf(header: string): string {
  const names = header.slice("diff --git ".length);
  const first = names.slice(0, (names.length - 1) / 2);
  if (!first.startsWith('"')) return first.slice(2);
  return first
    .slice(3, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}

function noteOf(line: string): string | undefined {
  if (line.startsWith("Binary files ")) return "A binary file, which is not shown.";
  const [, isNew, mode = ""] = /^new (file )?mode (\d+)/.exec(line) ?? [];
  if (!mode || (isNew && !MODES[mode])) return undefined;
  return `It is ${isNew ? "" : "now "}${MODES[mode] ?? "an ordinary file"}.`;
}

/** Git's unified diff, by path. */
export function parseDiff(diff: string): Map<string, FilePatch> {
  const files = new Map<string, FilePatch>();
  let file: FilePatch | undefined;
  let hunk: Hunk | undefined;
  let [before, after] = [0, 0];
  for (const line of diff.split("\n")) {
    const text = line.slice(1);
    if (line.startsWith("diff --git ")) {
      // A file that becomes a link is given twice: deleted, then added.
      file = files.get(pathOf(line)) ?? { hunks: [], notes: [] };
      files.set(pathOf(line), file);
      hunk = undefined;
    } else if (line.startsWith("@@ ")) {
      const [, from, to] = /-(\d+)\S* \+(\d+)/.exec(line) ?? [];
      [before, after] = [Number(from), Number(to)];
      hunk = { header: line, lines: [] };
      file?.hunks.push(hunk);
    } else if (!hunk) {
      const note = noteOf(line);
      if (note) file?.notes.push(note);
    } else if (line.startsWith("+")) hunk.lines.push({ kind: "added", text, after: after++ });
    else if (line.startsWith("-")) hunk.lines.push({ kind: "removed", text, before: before++ });
    else if (line.startsWith(" ")) hunk.lines.push({ kind: "context", text, before: before++, after: after++ });
    else if (line.startsWith("\\")) Object.assign(hunk.lines.at(-1) ?? {}, { noNewline: true });
  }
  return files;
}

export type Pair = [before: Line | undefined, after: Line | undefined];

/** Sets each run of removed lines beside the added lines that follow it. */
export function pairLines(lines: readonly Line[]): Pair[] {
  const pairs: Pair[] = [];
  let unmatched = 0;
  for (const line of lines) {
    if (line.kind === "context") unmatched = pairs.push([line, line]);
    else if (line.kind === "removed") pairs.push([line, undefined]);
    else pairs[unmatched] = [pairs[unmatched++]?.[0], line];
  }
  return pairs;
}
