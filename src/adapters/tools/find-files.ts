import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import type { Tool, ToolContext } from "../../domain/ports/tool.ts";
import { accessTo } from "./paths.ts";
import { ripgrep } from "./ripgrep.ts";
import { type Walk, walk } from "./walk.ts";

const DEFAULT_MATCHES = 200;
const MAX_MATCHES = 10_000;
const MAX_LINE_BYTES = 500;
const FILES_PER_BATCH = 100;
const NOTE_CHARS = 120;

const scope = {
  path: z.string().optional().describe("Folder to look in. Default: the whole workspace"),
  glob: z.string().optional().describe("Only files that match, such as *.ts or src/**/*.py"),
};

const listInput = z.strictObject(scope);

export const listFiles: Tool<z.infer<typeof listInput>> = {
  name: "list_files",
  description: "List the files in a folder and its subfolders. Ignored files are left out.",
  input: listInput,
  effect: "read",
  outputTrust: "untrusted",
  lane: "read",
  inspect: ({ path }, context) => accessTo("read", path || ".", context),
  run: async (input, context) => (await walk(input, ["--files"], context)).paths,
};

const searchInput = z.strictObject({
  pattern: z.string().min(1).describe("A regular expression"),
  ...scope,
  literal: z.boolean().optional().describe("Take the pattern as plain text"),
  ignore_case: z.boolean().optional(),
  context: z.int().min(0).max(20).optional().describe("Lines to show around each match"),
  limit: z.int().min(1).max(MAX_MATCHES).optional().describe("Most matches to show. Default 200"),
});

export const searchFiles: Tool<z.infer<typeof searchInput>> = {
  name: "search_files",
  description: "Find text in files. Returns path:line:text for each match.",
  input: searchInput,
  effect: "read",
  outputTrust: "untrusted",
  lane: "read",
  inspect: ({ path }, context) => accessTo("read", path || ".", context),

  async run(input, context) {
    if (context.access.kind === "read" && context.access.target.zone === "secret") {
      throw new ReeveError("denied", `${context.access.target.path} may hold secrets, so it is never searched.`);
    }
    const pattern = [
      "--crlf",
      ...(input.literal ? ["--fixed-strings"] : []),
      ...(input.ignore_case ? ["--ignore-case"] : []),
      `--regexp=${input.pattern}`,
    ];
    // Two passes: the first uses every core, and the second reads only what is shown, in a fixed order.
    const found = await walk(input, ["--files-with-matches", ...pattern], context);
    const limit = input.limit ?? DEFAULT_MATCHES;
    let [text, matches] = ["", 0];
    for await (const line of matchingLines(found, [...pattern, `--context=${input.context ?? 0}`], context)) {
      const isFull = text.length + line.text.length + NOTE_CHARS > context.pageChars;
      if (isFull || (line.isMatch && matches === limit)) {
        return `${text}[Stopped after ${matches} matches; there is more. Narrow the pattern, path or glob.]`;
      }
      text += `${line.text}\n`;
      if (line.isMatch) matches += 1;
    }
    return text === "" ? "No matches." : text.slice(0, -1);
  },
};

async function* matchingLines(
  { paths, cwd, prefix }: Walk,
  pattern: readonly string[],
  context: ToolContext,
): AsyncGenerator<{ text: string; isMatch: boolean }> {
  const workspace = await context.workspace();
  const format = ["--threads=1", "--text", "--with-filename", "--line-number", "--no-context-separator"];
  const args = [...format, `--max-columns=${MAX_LINE_BYTES}`, "--max-columns-preview", ...pattern, "--"];
  const isOpen = async (path: string): Promise<boolean> => {
    const resolved = await workspace.resolve(path);
    return resolved.zone === "workspace" && resolved.path === path;
  };

  for (let start = 0; start < paths.length; start += FILES_PER_BATCH) {
    const batch = paths.slice(start, start + FILES_PER_BATCH);
    const open = await Promise.all(batch.map(isOpen));
    // Nothing says that a secret file matched: patterns could spell out its content one letter at a time.
    const files = batch.filter((_, index) => open[index]).map((path) => `./${path.slice(prefix.length)}`);
    if (files.length === 0) continue;
    const record = /\.\/([^\0]*)\0(\d+)([:-])([^\n]*?)\r?\n/gy;
    for await (const records of ripgrep([...args, ...files], record, { cwd, signal: context.signal })) {
      for (const [, path, line, mark, text] of records) {
        yield { text: `${prefix}${path}${mark}${line}${mark}${text}`, isMatch: mark === ":" };
      }
    }
  }
}
