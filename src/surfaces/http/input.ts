import type { IncomingMessage } from "node:http";
import { z } from "zod";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import { isJsonObject, type JsonObject } from "../../domain/json.ts";
import { excessOfJson } from "../../domain/sizes.ts";
import type { Action } from "../../services/actions/action.ts";
import { HttpError } from "./problems.ts";

export type Input = Record<string, unknown>;

export interface InputSchema {
  properties: Record<string, { type?: string; description?: string; default?: unknown }>;
  required?: string[];
}

const schemas = new Map<Action, InputSchema>();

export function schemaOf(action: Action): InputSchema {
  let schema = schemas.get(action);
  if (!schema) {
    const { $schema: _, ...made } = z.toJSONSchema(action.input, { io: "input", unrepresentable: "any" });
    schema = made as InputSchema;
    schemas.set(action, schema);
  }
  return schema;
}

export async function readBody(incoming: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const tooLarge = (): HttpError => new HttpError(413, "invalid", `The body is over the limit of ${maxBytes} bytes.`);
  if (Number(incoming.headers["content-length"]) > maxBytes) throw tooLarge();
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
      bytes += chunk.length;
      if (bytes > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (cause) {
    throw new ReeveError("invalid", "The body was cut off.", { cause });
  }
  if (bytes > maxBytes) throw tooLarge();
  return Buffer.concat(chunks);
}

function parseJson(text: string, subject: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ReeveError("invalid", `${subject} is not valid JSON: ${messageOf(error)}.`);
  }
}

function textOf(body: Buffer): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(body);
  } catch {
    throw new ReeveError("invalid", "The body is not UTF-8 text.");
  }
}

/** The body within the limits, not yet parsed. */
export async function readJsonText(incoming: IncomingMessage, maxBytes: number): Promise<string> {
  const body = await readBody(incoming, maxBytes);
  if (body.length === 0) return "";
  const { "content-type": type = "", "content-encoding": encoding = "identity" } = incoming.headers;
  if (!/^application\/json\s*(;|$)/i.test(type))
    throw new HttpError(415, "invalid", `The body's Content-Type is "${type}". Send application/json.`);
  if (encoding !== "identity")
    throw new HttpError(415, "invalid", `The body's Content-Encoding is "${encoding}". Send it uncompressed.`);
  const text = textOf(body);
  const excess = excessOfJson(text);
  if (excess) throw new ReeveError("invalid", `The body ${excess}.`);
  return text;
}

/** No body means no input. */
export async function readJson(incoming: IncomingMessage, maxBytes: number): Promise<JsonObject> {
  const value = parseJson((await readJsonText(incoming, maxBytes)) || "{}", "The body");
  if (!isJsonObject(value)) throw new ReeveError("invalid", "The body must be a JSON object.");
  return value;
}

/** Text that is not of the wanted type stays text, for the action's schema to refuse by name. */
function typed(name: string, type: string | undefined, values: string[]): unknown {
  if (type === "array") return values;
  const [text = "", second] = values;
  if (second !== undefined) throw new ReeveError("invalid", `The query gives "${name}" more than once.`);
  if (type === "object") return parseJson(text, `The query's "${name}"`);
  if ((type === "integer" || type === "number") && /^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  if (type === "boolean" && (text === "true" || text === "false")) return text === "true";
  return text;
}

export function queryInput(action: Action, query: URLSearchParams): Input {
  const { properties } = schemaOf(action);
  return Object.fromEntries(
    [...new Set(query.keys())].map((name) => [name, typed(name, properties[name]?.type, query.getAll(name))]),
  );
}

/** One input from the address, the query, the body and the headers, which may repeat but not contradict each other. */
export function merged(...parts: Input[]): Input {
  const input = new Map<string, unknown>();
  for (const [name, value] of parts.flatMap(Object.entries)) {
    if (input.has(name) && input.get(name) !== value)
      throw new ReeveError("invalid", `The request gives two different values for "${name}".`);
    input.set(name, value);
  }
  return Object.fromEntries(input);
}
