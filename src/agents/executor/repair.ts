import { isJsonObject, type Json, type JsonObject } from "../../domain/json.ts";
import { branchesOf, isRequired, propertiesOf } from "../../domain/tool-schema.ts";
import { type AnyTool, offerOf } from "../../domain/toolbox.ts";

// Small models know what they mean more often than they spell it right. Only slips with one possible meaning are
// mended here, before the gate, which then judges and shows the mended call like any other.

const FENCED = /^```\w*\s(.*)```$/s;
/** A string in either quotes, a comma before a closing bracket, or one of Python's constants. */
const LOOSE_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|'[^'\\]*(?:\\.[^'\\]*)*'?|,(?=\s*[\]}])|\b(?:True|False|None)\b/gs;
const STRICT_TOKENS: Record<string, string> = { ",": "", True: "true", False: "false", None: "null" };
const WRAPPERS = ["arguments", "args", "parameters", "params", "input", "properties"];
const MAX_LOOSE_CHARS = 1_000_000;

function strictToken(token: string): string {
  const [quote] = token;
  if (quote !== '"' && quote !== "'") return STRICT_TOKENS[token] ?? token;
  // A string that was cut off stays so, and the text stays invalid.
  if (token.length < 2 || !token.endsWith(quote)) return token;
  const inner = token.slice(1, -1).replace(/\\.|["\n\r\t]/gs, (found) => {
    if (found === "\\'") return "'";
    return found.length === 1 ? JSON.stringify(found).slice(1, -1) : found;
  });
  return `"${inner}"`;
}

function parsed(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** It never closes a bracket or a string: what is missing may have been half of a file. */
function parsedLoosely(text: string): Json | undefined {
  const strict = parsed(text);
  if (strict !== undefined || text.length > MAX_LOOSE_CHARS) return strict;
  return parsed((FENCED.exec(text.trim())?.[1] ?? text).replace(LOOSE_TOKEN, strictToken));
}

function hasType(value: Json, { type }: JsonObject): boolean {
  if (type === undefined) return true;
  if (type === "integer") return typeof value === "number";
  return type === (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}

/** The one name that differs only in case and in how its words are joined. */
function spelledLike(given: string, names: readonly string[]): string | undefined {
  const letters = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, "");
  const alike = names.includes(given) ? [given] : names.filter((name) => letters(name) === letters(given));
  return alike.length === 1 ? alike[0] : undefined;
}

/** The value as the schema's type, or undefined if that would take a guess. */
function converted(value: Json, schema: JsonObject, writes: boolean): Json | undefined {
  if (typeof value === "string") {
    const held = parsedLoosely(value);
    // An id of twenty digits would come back as another number.
    const exact = typeof held !== "number" || String(held) === value;
    if (held !== undefined && exact && hasType(held, schema)) return held;
    if (schema.type !== "array") return undefined;
    if (isJsonObject(held)) return [held];
    // It could be several members, or a broken list.
    return (writes ? /^$|^[[{]|[,\s]/ : /^$|^[[{]|[,\n]/).test(value) ? undefined : [value];
  }
  if (schema.type === "string") return Number.isSafeInteger(value) ? String(value) : undefined;
  return schema.type === "array" && value !== null ? [value] : undefined;
}

/** After a bracket that closes late, the object's own last keys are inside the only member of its list. */
function lifted(value: JsonObject, properties: JsonObject): JsonObject {
  for (const [key, list] of Object.entries(value)) {
    const [only, ...others] = Array.isArray(list) ? list : [];
    const own = Object.keys(propertiesOf(branchesOf(branchesOf(properties[key])[0]?.items)[0] ?? {}));
    if (!isJsonObject(only) || others.length > 0 || own.length === 0) continue;
    const isStray = ([name]: [string, Json]): boolean =>
      Object.hasOwn(properties, name) && !own.includes(name) && !Object.hasOwn(value, name);
    const strays = Object.entries(only).filter(isStray);
    const rest = Object.fromEntries(Object.entries(only).filter((entry) => !isStray(entry)));
    if (strays.length > 0) return { ...value, [key]: [rest], ...Object.fromEntries(strays) };
  }
  return value;
}

function mendedObject(given: JsonObject, schema: JsonObject, writes: boolean): JsonObject {
  const properties = propertiesOf(schema);
  const value = writes ? given : lifted(given, properties);
  const names = Object.keys(properties);
  const meant = Object.keys(value).map((key) => spelledLike(key, names));
  const entries = Object.entries(value).flatMap(([key, member], index): [string, Json][] => {
    const name = meant[index];
    if (name === undefined || meant.indexOf(name) !== meant.lastIndexOf(name)) return [[key, member]];
    const takesNull = branchesOf(properties[name]).some((branch) => hasType(null, branch));
    // To a write, an empty value may mean "clear it".
    const isEmpty = member === "" || (typeof member === "object" && Object.keys(member ?? {}).length === 0);
    const isBlank = member === null ? !takesNull : isEmpty && !writes;
    return isBlank && !isRequired(schema, name) ? [] : [[name, mended(member, properties[name], writes)]];
  });
  return Object.fromEntries(entries);
}

function mended(given: Json, schema: Json | undefined, writes: boolean): Json {
  const branches = branchesOf(schema);
  const readings = branches.some((branch) => hasType(given, branch))
    ? branches.filter((branch) => hasType(given, branch)).map((branch) => ({ branch, value: given }))
    : branches.flatMap((branch) => {
        const value = converted(given, branch, writes);
        return value === undefined ? [] : [{ branch, value }];
      });
  const [only] = readings;
  if (!only || readings.length > 1) return given;
  const { branch, value } = only;
  if (Array.isArray(value)) return branch.items ? value.map((member) => mended(member, branch.items, writes)) : value;
  if (isJsonObject(value)) return mendedObject(value, branch, writes);
  if (typeof value !== "string" || !Array.isArray(branch.enum)) return value;
  return branch.enum.find((choice) => choice === value) ?? sameButForCase(value, branch.enum) ?? value;
}

function sameButForCase(value: string, choices: readonly Json[]): Json | undefined {
  const alike = choices.filter((choice) => typeof choice === "string" && choice.toLowerCase() === value.toLowerCase());
  return alike.length === 1 ? alike[0] : undefined;
}

/** The arguments inside a copy of the call's envelope, or under a part of the tool's name, as `plan` is. */
function unwrapped(args: Json, tool: AnyTool, schema: JsonObject): Json {
  if (!isJsonObject(args) || Object.keys(args).some((key) => Object.hasOwn(propertiesOf(schema), key))) return args;
  const [[key, inner] = [], ...others] = Object.entries(args).filter(([, value]) => value !== tool.name);
  const isWrapper = [...WRAPPERS, tool.name, ...tool.name.split("_")].includes(key ?? "");
  const held = typeof inner === "string" ? parsedLoosely(inner) : inner;
  return isWrapper && others.length === 0 && isJsonObject(held) ? held : args;
}

/** A call's arguments with their slips mended, as JSON. Undefined if they are right already, or past mending. */
export function repairArguments(input: string, tool: AnyTool): string | undefined {
  const strict = parsed(input);
  const given = strict ?? parsedLoosely(input);
  if (given === undefined || given === null) return undefined;
  try {
    const fits = tool.input.safeParse(given).success;
    if (fits && strict !== undefined) return undefined;
    const schema = offerOf(tool).inputSchema;
    const args = fits ? given : mended(unwrapped(given, tool, schema), schema, tool.effect === "write");
    const text = JSON.stringify(args);
    return isJsonObject(args) && text !== JSON.stringify(strict) ? text : undefined;
  } catch {
    // A schema of the host's that throws does so again at the gate, where that becomes the call's result.
    return undefined;
  }
}
