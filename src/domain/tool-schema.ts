import { isJsonObject, type Json, type JsonObject } from "./json.ts";

/** Bounds that no sensible call comes near. Parsing still enforces them, and says so. */
const IDLE_BOUNDS: Record<string, (bound: number) => boolean> = {
  minLength: (bound) => bound <= 1,
  maxLength: (bound) => bound >= 10_000,
  maxItems: (bound) => bound >= 1000,
  minimum: (bound) => bound <= Number.MIN_SAFE_INTEGER,
  maximum: (bound) => bound >= Number.MAX_SAFE_INTEGER,
};

/** Takes out of one node of a JSON Schema what would cost a model tokens on every turn, and tell it nothing. */
export function dropNoise(node: Record<string, unknown>): void {
  for (const [key, isIdle] of Object.entries(IDLE_BOUNDS)) {
    const bound = node[key];
    if (typeof bound === "number" && isIdle(bound)) delete node[key];
  }
  if (JSON.stringify(node.propertyNames) === '{"type":"string"}') delete node.propertyNames;
}

export function propertiesOf(schema: JsonObject): JsonObject {
  return isJsonObject(schema.properties) ? schema.properties : {};
}

export function isRequired({ required }: JsonObject, name: string): boolean {
  return Array.isArray(required) && required.includes(name);
}

/** The schemas of which a value must fit one. */
export function branchesOf(schema: Json | undefined): JsonObject[] {
  if (!isJsonObject(schema)) return [{}];
  const union = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(union) && schema.type === undefined) return union.flatMap(branchesOf);
  return Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : [schema];
}

const MAX_SHOWN = 20;

function cutShort(values: readonly string[]): string[] {
  return values.length > MAX_SHOWN ? [...values.slice(0, MAX_SHOWN), "…"] : [...values];
}

function shapeOfBranch(schema: JsonObject, depth: number): string {
  const { type = "any", items, enum: values = schema.const === undefined ? undefined : [schema.const] } = schema;
  if (Array.isArray(values)) return cutShort(values.map((value) => JSON.stringify(value))).join(" | ");
  if (type === "array") return `[${shapeOf(items, depth)}]`;
  if (type !== "object" || depth === 0 || !schema.properties) return String(type);
  const members = Object.entries(propertiesOf(schema)).map(
    ([name, member]) => `${name}${isRequired(schema, name) ? "" : "?"}: ${shapeOf(member, depth - 1)}`,
  );
  return `{${cutShort(members).join(", ")}}`;
}

/** A schema in one short line, such as `{path: string, limit?: integer}`. */
export function shapeOf(schema: Json | undefined, depth = 1): string {
  return [...new Set(branchesOf(schema).map((branch) => shapeOfBranch(branch, depth)))].join(" | ");
}

/** The names alone, in words. Shown a shape or an example in an error, a small model sends it back as the values. */
export function keysOf(schema: JsonObject): string {
  const names = Object.keys(propertiesOf(schema));
  const listed = (required: boolean): string =>
    cutShort(names.filter((name) => isRequired(schema, name) === required)).join(", ");
  const [needed, others] = [listed(true), listed(false)];
  return [needed && `It needs ${needed}.`, others && `Leave out any of these that you do not need: ${others}.`]
    .filter(Boolean)
    .join(" ");
}
