import { createReadStream } from "node:fs";
import { open, rm, writeFile } from "node:fs/promises";
import { messageOf, ReeveError } from "../../domain/errors.ts";

const MAX_LINE_CHARS = 128 * 1024 * 1024;

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  EISDIR: "it is a folder",
  EEXIST: "it already exists; name another file",
  EACCES: "permission is denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text; save it as UTF-8",
};

function reasonOf(error: unknown): string {
  return REASONS[error instanceof Error && "code" in error ? String(error.code) : ""] ?? messageOf(error);
}

export async function* readLines(file: string): AsyncGenerator<string[]> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let unfinished = "";
  try {
    for await (const chunk of createReadStream(file)) {
      const lines = decoder.decode(chunk, { stream: true }).split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      if (unfinished.length > MAX_LINE_CHARS) throw new Error("a line is over the limit of 128 MB");
      yield lines;
    }
    yield [unfinished + decoder.decode()];
  } catch (cause) {
    throw new ReeveError("invalid", `${file} cannot be read: ${reasonOf(cause)}.`, { cause });
  }
}

export async function writeNew(file: string, chunks: AsyncIterable<string>): Promise<string> {
  const handle = await open(file, "wx", 0o600).catch((cause) => {
    throw new ReeveError("invalid", `${file} cannot be written: ${reasonOf(cause)}.`, { cause });
  });
  try {
    await writeFile(handle, chunks);
    await handle.sync();
    return file;
  } catch (cause) {
    await rm(file);
    throw new ReeveError("failed", `${file} was not written: ${reasonOf(cause)}`, { cause });
  } finally {
    await handle.close();
  }
}
