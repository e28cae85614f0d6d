import type { FileHandle } from "node:fs/promises";
import { StringDecoder } from "node:string_decoder";
import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import type { Tool } from "../../domain/ports/tool.ts";
import { explained, MAX_FILE_BYTES, withFile } from "./disk.ts";
import { accessTo, hostPath, notFound, pathInput, requireJudged } from "./paths.ts";

const CHUNK_BYTES = 256 * 1024;
/** As git does, a NUL this near the start marks a file as binary. */
const SNIFF_BYTES = 8000;
const NOTE_CHARS = 140;

const input = z.strictObject({
  path: pathInput,
  offset: z.int().min(1).optional().describe("First line to read, counting from 1"),
  limit: z.int().min(1).optional().describe("How many lines to read"),
});

interface Range {
  path: string;
  offset: number;
  limit: number;
  maxChars: number;
  signal: AbortSignal;
}

export const readFile: Tool<z.infer<typeof input>> = {
  name: "read_file",
  description: "Read a text file. A long file comes one page at a time.",
  input,
  effect: "read",
  outputTrust: "untrusted",
  lane: "read",
  inspect: ({ path }, context) => accessTo("read", path, context),

  async run({ path: given, offset = 1, limit = Infinity }, context) {
    const workspace = await context.workspace();
    const path = requireJudged(await workspace.resolve(given), context);
    const host = await hostPath(workspace, path, "read");
    const maxChars = Math.min(context.pageChars, MAX_FILE_BYTES);
    const range = { path, offset, limit, maxChars, signal: context.signal };
    const text = await explained(`read ${path}`, () => withFile(host, path, (file) => readLines(file, range)));
    if (text === undefined) throw await notFound(path, host);
    if (text.length <= maxChars) return text;
    // A task hands its output to another as data, so it must never get a part with a note.
    if (context.pageChars > maxChars) throw new ReeveError("invalid", `${path} is over 64 MiB. Use offset and limit.`);
    return pageOf(text, range);
  },
};

/** Stops soon after `maxChars`, so that the size of the file does not matter. */
async function readLines(file: FileHandle, { path, offset, limit, maxChars, signal }: Range): Promise<string> {
  const decoder = new StringDecoder();
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const end = offset + limit;
  let text = "";
  let line = 1;
  let lines = 0;
  for (let position = 0; line < end && text.length <= maxChars; ) {
    signal.throwIfAborted();
    const chunk = buffer.subarray(0, (await file.read(buffer, 0, CHUNK_BYTES, position)).bytesRead);
    if (chunk.length === 0) break;
    if (position === 0 && chunk.subarray(0, SNIFF_BYTES).includes(0)) {
      throw new ReeveError("invalid", `${path} is a binary file, so it cannot be read as text.`);
    }
    position += chunk.length;
    let [from, to] = [0, 0];
    while (to < chunk.length && line < end) {
      const newline = chunk.indexOf(0x0a, to);
      to = newline < 0 ? chunk.length : newline + 1;
      if (line < offset) from = to;
      lines = line;
      if (newline >= 0) line += 1;
    }
    text += decoder.write(chunk.subarray(from, to));
  }
  if (offset > Math.max(lines, 1)) {
    throw new ReeveError("invalid", `offset ${offset} is past the end of ${path}, which ends at line ${lines}.`);
  }
  return text + decoder.end();
}

function pageOf(text: string, { offset, maxChars }: Range): string {
  const room = text.slice(0, Math.max(1, maxChars - NOTE_CHARS));
  const page = room.slice(0, room.lastIndexOf("\n") + 1);
  if (page === "") {
    const start = room.replace(/[\ud800-\udbff]$/, "");
    return `${start}\n[Line ${offset} is too long and is cut here; run_command can show the rest. For the next line, use offset ${offset + 1}.]`;
  }
  const next = offset + page.split("\n").length - 1;
  return `${page}[Lines ${offset}-${next - 1}. The file goes on: call read_file with offset ${next}.]`;
}
