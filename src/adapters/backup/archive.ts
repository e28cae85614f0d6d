import { createHash, randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { rename, rm, stat } from "node:fs/promises";
import { pipeline as chain } from "node:stream";
import { finished, pipeline } from "node:stream/promises";
import { constants, createGunzip, createGzip } from "node:zlib";
import { z } from "zod";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import { isJsonObject } from "../../domain/json.ts";
import type { BackupFiles, BackupPart } from "../../domain/ports/backup.ts";
import type { Cell } from "../../domain/ports/operations-store.ts";
import { excessOfJson } from "../../domain/sizes.ts";

// Gzipped lines: the format's name, a part's JSON on each, and the SHA-256 of all that came before.

const NAME = "reeve-backup/";
const FORMAT = 1;
const CHECKSUM = "sha256 ";
const NEWLINE = 10;
/** Just under the longest string that Node can make. */
const MAX_LINE_BYTES = 500 * 1024 * 1024;
/** A line of rows ends once it holds this much, so that large rows go one at a time. */
const LINE_TARGET_BYTES = 1024 * 1024;

const LATEST_DATE_MS = 8.64e15;

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  ENOSPC: "the disk is full",
};

type StoredCell = Exclude<Cell, Uint8Array> | { base64: string };

const codeOf = (error: unknown): string => (error instanceof Error && "code" in error ? String(error.code) : "");
const reasonOf = (error: unknown): string => REASONS[codeOf(error)] ?? messageOf(error);
const toStored = (cell: Cell): StoredCell =>
  cell instanceof Uint8Array ? { base64: Buffer.from(cell).toString("base64") } : cell;
const toCell = (cell: StoredCell): Cell =>
  typeof cell === "object" && cell !== null ? Buffer.from(cell.base64, "base64") : cell;

function* linesOf(part: BackupPart): Generator<string> {
  if (!("rows" in part)) return yield JSON.stringify(part);
  const opening = `{"table":${JSON.stringify(part.table)},"columns":${JSON.stringify(part.columns)},"rows":[`;
  let rows = "";
  for (const [index, row] of part.rows.entries()) {
    rows += `${rows && ","}${JSON.stringify(row.map(toStored))}`;
    if (rows.length < LINE_TARGET_BYTES && index < part.rows.length - 1) continue;
    yield `${opening}${rows}]}`;
    rows = "";
  }
}

export const writeArchive: BackupFiles["write"] = async (file, produce) => {
  if (existsSync(file))
    throw new ReeveError("invalid", `${file} cannot be written: it already exists; name another file.`);
  const draft = `${file}.${randomUUID().slice(0, 8)}.partial`;
  const hash = createHash("sha256");
  // The fastest level, since the snapshot is held open for as long as this takes.
  const gzip = createGzip({ level: constants.Z_BEST_SPEED });
  const output = createWriteStream(draft, { flags: "wx", mode: 0o600, flush: true });
  const written = pipeline(gzip, output);
  // Zlib never answers a write that was waiting when the file failed.
  let interrupt = (_: unknown): void => {};
  written.catch((error) => interrupt(error));

  const put = (line: string): Promise<void> =>
    new Promise((resolve, reject) => {
      const bytes = Buffer.from(`${line}\n`);
      if (bytes.length > MAX_LINE_BYTES) throw new Error("a row is over the limit of 500 MB");
      interrupt = reject;
      hash.update(bytes);
      gzip.write(bytes, (error) => (error ? reject(gzip.errored ?? error) : resolve()));
    });

  try {
    await put(`${NAME}${FORMAT}`);
    await produce(async (part) => {
      for (const line of linesOf(part)) await put(line);
    });
    gzip.end(`${CHECKSUM}${hash.digest("hex")}\n`);
    await written;
    await rename(draft, file);
    return { file, bytes: (await stat(file)).size };
  } catch (cause) {
    gzip.destroy();
    await Promise.allSettled([written, finished(output)]);
    await rm(draft, { force: true });
    const code = ["ENOENT", "EACCES"].includes(codeOf(cause)) ? "invalid" : "failed";
    throw new ReeveError(code, `${file} was not written: ${reasonOf(cause).replace(/\.$/, "")}.`, { cause });
  }
};

async function* unzippedLines(file: string): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let size = 0;
  // Its errors reach the loop below.
  const chunks = chain(createReadStream(file), createGunzip({ chunkSize: 256 * 1024 }), () => {});
  for await (const chunk of chunks as AsyncIterable<Buffer>) {
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, from)) {
      yield Buffer.concat([...pieces, chunk.subarray(from, end + 1)]);
      [pieces, size, from] = [[], 0, end + 1];
    }
    pieces.push(chunk.subarray(from));
    size += chunk.length - from;
    if (size > MAX_LINE_BYTES) throw new Error("a line is over the limit of 500 MB");
  }
}

const count = z.int().min(0);
const text = z.string();
const isCell = (cell: unknown): boolean =>
  isJsonObject(cell) ? typeof cell.base64 === "string" : cell === null || /^(string|number)$/.test(typeof cell);

const partSchema = z.union([
  z
    .object({ table: text, columns: z.array(text).min(1), rows: z.array(z.custom<StoredCell[]>(Array.isArray)).min(1) })
    .refine(({ columns, rows }) => rows.every((row) => row.length === columns.length && row.every(isCell))),
  z.object({ anchors: z.array(z.object({ orgId: text, projectId: text, stream: text, seq: count, hash: text })) }),
  z.object({ counters: z.record(text, count) }),
  z.object({
    header: z.object({
      at: count.max(LATEST_DATE_MS),
      version: count,
      signers: z.array(text),
      key: z.object({ exported: text, form: z.enum(["clear", "sealed", "shared"]) }).optional(),
    }),
  }),
]);

function partIn(line: string): BackupPart {
  const excess = excessOfJson(line, Number.POSITIVE_INFINITY);
  if (excess) throw new Error(`a line ${excess}`);
  const { data: part } = partSchema.safeParse(JSON.parse(line));
  if (!part) throw new Error("a line is no part of a backup");
  return "rows" in part ? { ...part, rows: part.rows.map((row) => row.map(toCell)) } : part;
}

export async function* readArchive(file: string): AsyncGenerator<BackupPart> {
  const refusal = (problem: string, cause?: unknown): ReeveError =>
    new ReeveError("invalid", `${file} ${problem}. Nothing was changed.`, { cause });
  const foreign = "is not a Reeve backup";
  const cutOff = "is cut off before its end";
  const hash = createHash("sha256");
  let state: "start" | "parts" | "end" = "start";
  try {
    for await (const bytes of unzippedLines(file)) {
      const line = bytes.toString("utf8", 0, bytes.length - 1);
      if (state === "end") throw refusal("is damaged: it goes on after its checksum");
      if (state === "start") {
        if (!line.startsWith(NAME)) throw refusal(foreign);
        if (line !== `${NAME}${FORMAT}`) throw refusal("was made by a newer Reeve. Upgrade Reeve to restore it");
        state = "parts";
      } else if (line.startsWith(CHECKSUM)) {
        if (line !== `${CHECKSUM}${hash.copy().digest("hex")}`)
          throw refusal("is damaged: its checksum does not match");
        state = "end";
      } else yield partIn(line);
      hash.update(bytes);
    }
  } catch (cause) {
    if (cause instanceof ReeveError) throw cause;
    if (codeOf(cause) in REASONS) throw refusal(`cannot be read: ${reasonOf(cause)}`, cause);
    if (codeOf(cause) === "Z_BUF_ERROR") throw refusal((await stat(file)).size === 0 ? "is empty" : cutOff, cause);
    if (messageOf(cause) === "incorrect header check") throw refusal(foreign, cause);
    throw refusal(`is damaged: ${cause instanceof SyntaxError ? "a line is not JSON" : messageOf(cause)}`, cause);
  }
  if (state !== "end") throw refusal(state === "start" ? foreign : cutOff);
}
