import { isJsonObject, type Json, type JsonObject, sha256 } from "../../domain/json.ts";
import type { OfferedTool } from "../../domain/ports/model.ts";

const VALID_EVERYWHERE = /^[a-zA-Z_][\w-]{0,63}$/;
const LOOKS_HASHED = /_[0-9a-f]{8}$/;

/** Depends on nothing but the name, so that history and the prompt cache hold when the set of tools changes. */
export function wireName(name: string): string {
  // A name that looks hashed is hashed too, so that no tool can pose as another's wire name.
  if (VALID_EVERYWHERE.test(name) && !LOOKS_HASHED.test(name)) return name;
  const readable = name.replace(/[^\w-]/g, "_").replace(/^(?![a-zA-Z_])/, "_");
  return `${readable.slice(0, 55)}_${sha256(name).slice(0, 8)}`;
}

const UNIONS = ["anyOf", "oneOf", "allOf"];
const SCHEMA_MAPS = ["properties", "$defs", "definitions"];

function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/** OpenAI refuses an array without `items`, and Ollama a schema that is just `true`. */
function spellOut(schema: Json): Json {
  if (schema === true) return {};
  if (Array.isArray(schema)) return schema.map(spellOut);
  if (!isJsonObject(schema)) return schema;
  const spelled = mapValues(schema, (value, key) => {
    if (SCHEMA_MAPS.includes(key) && isJsonObject(value)) return mapValues(value, spellOut);
    const nested = UNIONS.includes(key) || key === "items" || (key === "additionalProperties" && isJsonObject(value));
    return nested ? spellOut(value) : value;
  });
  return [spelled.type].flat().includes("array") ? { items: {}, ...spelled } : spelled;
}

/** Providers want one plain object at the root. Loosening is safe, because Reeve checks the arguments itself. */
function wireSchema(schema: JsonObject): JsonObject {
  const { $schema: _dialect, anyOf, oneOf, allOf, ...root } = schema;
  const choices = new Map<string, Map<string, Json>>();
  for (const branch of [root, anyOf, oneOf, allOf].flat()) {
    if (!isJsonObject(branch) || !isJsonObject(branch.properties)) continue;
    for (const [key, value] of Object.entries(branch.properties)) {
      choices.set(key, (choices.get(key) ?? new Map()).set(JSON.stringify(value), value));
    }
  }
  const properties = [...choices].map(([key, distinct]) => {
    const schemas = [...distinct.values()];
    return [key, schemas.length === 1 ? schemas[0] : { anyOf: schemas }];
  });
  return spellOut({ ...root, type: "object", properties: Object.fromEntries(properties) }) as JsonObject;
}

const wireTools = new WeakMap<OfferedTool, OfferedTool>();

export function wireTool(tool: OfferedTool): OfferedTool {
  let wire = wireTools.get(tool);
  if (!wire) {
    wire = { name: wireName(tool.name), description: tool.description, inputSchema: wireSchema(tool.inputSchema) };
    wireTools.set(tool, wire);
  }
  return wire;
}

/** A name that was not offered stays as the model wrote it, for the gate to refuse. */
export function reeveName(called: string, tools: readonly OfferedTool[]): string {
  return tools.find((tool) => wireTool(tool).name === called)?.name ?? called;
}
