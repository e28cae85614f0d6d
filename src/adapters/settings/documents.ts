import { statSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { z } from "zod";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import { isJsonObject } from "../../domain/json.ts";
import { hideSecretsIn } from "../../domain/mcp-secrets.ts";
import { InvalidInput, type Path, parseInput } from "../../domain/parse.ts";
import type { DocumentFiles } from "../../domain/ports/files.ts";
import { oneLine } from "../../domain/text.ts";

const MAX_DOCUMENT_BYTES = 32 * 1024 * 1024;

const REASONS: Record<string, string> = {
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text; save it as UTF-8",
};

function codeOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}

async function decodeFile(path: string, encoding: string, reasons: typeof REASONS): Promise<string | undefined> {
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    const found = statSync(path, { throwIfNoEntry: false });
    if (!found) return undefined;
    if (found.size > MAX_DOCUMENT_BYTES) throw new Error("it is over the limit of 32 MB");
    // Unless it streams, Node 20 takes windows-1252 for Latin-1, and loses its quotes, dashes and euro sign.
    return decoder.decode(await readFile(path), { stream: true }) + decoder.decode();
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw new ReeveError("invalid", `${path} cannot be read: ${reasons[codeOf(error)] ?? messageOf(error)}.`);
  }
}

/** Undefined if there is no such file. */
export function readText(path: string): Promise<string | undefined> {
  return decodeFile(path, "utf-8", REASONS);
}

function noFile(path: string): ReeveError {
  return new ReeveError("invalid", `${path} cannot be read: there is no such file.`);
}

/** Reads YAML, of which JSON is a part, and gives any problem with the value its line. */
export async function parseDocument<T>(
  name: string,
  text: string,
  parse: (value: unknown) => T | Promise<T>,
): Promise<T> {
  const { default: yaml } = await import("yaml");
  const lineCounter = new yaml.LineCounter();
  const document = yaml.parseDocument(text.replace(/\r\n?/g, "\n"), { lineCounter, prettyErrors: false, merge: true });
  const refuse = (message: string): ReeveError =>
    new ReeveError("invalid", `${name} is not valid YAML or JSON: ${message}`);
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const hint = error.code === "BLOCK_AS_IMPLICIT_KEY" ? ". Put quotes around text that holds a colon" : "";
    const { line } = lineCounter.linePos(error.pos[0]);
    const written = text.split(/\r\n?|\n/, line).at(-1) ?? "";
    const found = oneLine(hideSecretsIn(written.slice(0, 1000)).replaceAll("\u00a0", "<no-break space>"), 60);
    throw refuse(`line ${line}: ${error.message}${hint}. The line reads: ${found}`);
  }

  const lineOf = (path: Path): number | undefined => {
    const node = document.getIn(path, true);
    if (yaml.isNode(node) && node.range) return lineCounter.linePos(node.range[0]).line;
    return path.length > 0 ? lineOf(path.slice(0, -1)) : undefined;
  };
  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: 20_000 });
  } catch (cause) {
    throw refuse(messageOf(cause));
  }
  // Editors add this key to find the published schema.
  if (isJsonObject(value)) delete value.$schema;
  try {
    return await parse(value);
  } catch (cause) {
    throw cause instanceof InvalidInput ? new InvalidInput(name, cause.problems, lineOf) : cause;
  }
}

/** Undefined if there is no such file. */
export async function readConfig<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const text = await readText(path);
  return text === undefined ? undefined : parseDocument(path, text, (value) => parseInput(schema, value ?? {}, path));
}

/** Relative paths are taken from `folder`. */
export function userFiles(folder: string): DocumentFiles {
  return {
    async readDocument(path, parse) {
      const text = await readText(resolve(folder, path));
      if (text === undefined) throw noFile(path);
      if (text.trim() === "") throw new ReeveError("invalid", `${path} is empty.`);
      return parseDocument(path, text, parse);
    },

    async readPlain(path, encoding = "utf-8") {
      const text = await decodeFile(resolve(folder, path), encoding, {
        ...REASONS,
        ERR_ENCODING_NOT_SUPPORTED: `there is no encoding "${encoding}"`,
        ERR_ENCODING_INVALID_ENCODED_DATA: `it is not ${encoding.toUpperCase()} text. Save it as "CSV UTF-8", or name its encoding. Excel's "CSV" is often --encoding windows-1252, and its "Unicode Text" is --encoding utf-16le`,
      });
      if (text === undefined) throw noFile(path);
      return text;
    },

    async create(path, bytes) {
      const target = resolve(folder, path);
      try {
        await writeFile(target, bytes, { flag: "wx", flush: true });
      } catch (error) {
        if (codeOf(error) !== "EEXIST")
          throw new ReeveError("invalid", `${path} cannot be written: ${messageOf(error)}.`);
        if (!(await readFile(target)).equals(bytes))
          throw new ReeveError("conflict", `${path} already exists. Name another file.`);
      }
      return target;
    },
  };
}
