import { createReadStream, statSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import type { z } from "zod";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import { isJsonObject } from "../../domain/json.ts";
import { hideSecretsIn } from "../../domain/mcp-secrets.ts";
import { InvalidInput, parseInput } from "../../domain/parse.ts";
import type { DocumentFiles } from "../../domain/ports/files.ts";
import { excessOf, MAX_VALUES, measure, measureJson } from "../../domain/sizes.ts";
import { oneLine } from "../../domain/text.ts";
import { MAX_YAML_CHARS, readYaml, type YamlDocument, type YamlProblem } from "../../domain/yaml.ts";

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
    // A pipe or a device has no size to ask for.
    const bytes = found.isFile()
      ? found.size <= MAX_DOCUMENT_BYTES && (await readFile(path))
      : await buffer(createReadStream(path, { end: MAX_DOCUMENT_BYTES }));
    if (!bytes || bytes.length > MAX_DOCUMENT_BYTES) throw new Error("it is over the limit of 32 MB");
    // Unless it streams, Node 20 takes windows-1252 for Latin-1, and loses its quotes, dashes and euro sign.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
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

/** JSON needs no YAML library, and a tenth of the time. Undefined for anything else, which is then read as YAML. */
function readJson(name: string, text: string): { value: unknown } | undefined {
  if (!/^\s*\{\s*"/.test(text)) return undefined;
  const written = measureJson(text, MAX_VALUES);
  const excess = excessOf(written);
  if (excess) throw tooLarge(name, excess);
  try {
    const value: unknown = JSON.parse(text);
    // JSON.parse would quietly keep the last of a repeated key.
    return measure(value).keys === written.keys ? { value } : undefined;
  } catch (error) {
    if (text.length <= MAX_YAML_CHARS) return undefined;
    throw new ReeveError("invalid", `${name} is not valid JSON: ${hideSecretsIn(messageOf(error))}.`);
  }
}

function tooLarge(name: string, excess: string): ReeveError {
  return new ReeveError("invalid", `${name} cannot be read: it ${excess}.`);
}

async function asYaml(text: string): Promise<YamlDocument | YamlProblem> {
  const { default: yaml } = await import("yaml");
  return readYaml(yaml, text);
}

/** What comes along when text is copied, and of which YAML's own message says nothing. */
const PASTED: [RegExp, string][] = [
  [/^```/, "take out the code fence around it"],
  [/^\/[/*]/, "a comment starts with #"],
  [/^[^:]*:\u00a0/, "a colon needs a plain space after it"],
];

export async function requireYaml(name: string, text: string): Promise<YamlDocument> {
  const read = await asYaml(text);
  if ("value" in read) return read;
  if ("tooLarge" in read) throw tooLarge(name, read.tooLarge);
  const { line, message, code } = read;
  const written = text.split(/\r\n?|\n/, line).at(-1) ?? "";
  const colon = code === "BLOCK_AS_IMPLICIT_KEY" ? ". Put quotes around text that holds a colon" : "";
  const cause = PASTED.find(([sign]) => sign.test(written.trim()))?.[1] ?? `${message}${colon}`;
  const found = oneLine(hideSecretsIn(written.slice(0, 1000)).replaceAll("\u00a0", "<no-break space>"), 60);
  throw new ReeveError(
    "invalid",
    `${name} is not valid YAML or JSON: line ${line}: ${cause}. The line reads: ${found}`,
  );
}

/** Reads YAML, of which JSON is a part, and gives any problem with the value its line. */
export async function parseDocument<T>(
  name: string,
  text: string,
  parse: (value: unknown) => T | Promise<T>,
): Promise<T> {
  // Only the value is kept: the parsed document is many times larger, and is needed again only for an error.
  const { value } = readJson(name, text) ?? (await requireYaml(name, text));
  // Editors add this key to find the published schema.
  if (isJsonObject(value)) delete value.$schema;
  try {
    return await parse(value);
  } catch (cause) {
    if (!(cause instanceof InvalidInput)) throw cause;
    const read = await asYaml(text);
    throw new InvalidInput(name, cause.problems, "lineOf" in read ? read.lineOf : undefined);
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
