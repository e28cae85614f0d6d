import { hash } from "node:crypto";

export type Json = string | number | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

const SCALARS = new Set(["string", "number", "boolean", "undefined"]);

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function sha256(data: string | Uint8Array): string {
  return hash("sha256", data);
}

/** Whether JSON.stringify, which is several times faster, gives its canonical text. */
function isFlatAndSorted(object: JsonObject, keys: readonly string[]): boolean {
  let before = "";
  for (const key of keys) {
    const member = object[key];
    if (key < before || (member !== null && !SCALARS.has(typeof member))) return false;
    before = key;
  }
  return !("toJSON" in object);
}

/** The same text for the same value, whatever order its keys came in (RFC 8785). */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (!isJsonObject(value)) return JSON.stringify(value) ?? "null";
  const keys = Object.keys(value);
  if (isFlatAndSorted(value, keys)) return JSON.stringify(value);
  const members = keys
    .filter((key) => value[key] !== undefined)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`);
  return `{${members.join(",")}}`;
}

export function fingerprint(value: unknown): string {
  return sha256(canonicalJson(value));
}

/** A value as a model or a person reads it: text as it is, anything else as JSON. */
export function asText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
