import { z } from "zod";
import { messageOf, ReeveError } from "./errors.ts";
import type { EventOf } from "./events.ts";
import { isJsonObject, type JsonObject } from "./json.ts";
import type { OfferedTool } from "./ports/model.ts";
import type { Tool } from "./ports/tool.ts";
import type { CallState, RunState } from "./run-state.ts";
import { dropNoise } from "./tool-schema.ts";

/** A tool that acts on the run itself, so that carrying it out is an event and not an effect. */
export interface ControlTool<Input = unknown> extends Omit<Tool<Input>, "run" | "settle"> {
  begin(input: Input, call: CallState, run: RunState): EventOf<"call:end" | "inbox:open" | "thread:start">;
}

export type AnyTool = Tool | ControlTool;
export type Toolbox = ReadonlyMap<string, AnyTool>;

/** Refuses now what would otherwise fail, or fail to protect, in the middle of a run. */
export function checkTool(tool: AnyTool): void {
  const { properties } = offerOf(tool).inputSchema;
  const unknown = tool.authority?.find((name) => !isJsonObject(properties) || !Object.hasOwn(properties, name));
  if (unknown !== undefined)
    throw new ReeveError("invalid", `The tool "${tool.name}" names "${unknown}" as authority, but has no such input.`);
}

export function addTools(toolbox: Map<string, AnyTool>, tools: readonly AnyTool[]): void {
  for (const tool of tools) {
    if (toolbox.has(tool.name)) throw new ReeveError("invalid", `There is already a tool named "${tool.name}".`);
    toolbox.set(tool.name, tool);
  }
}

export function jsonSchemaOf(input: z.ZodType): JsonObject {
  const schema = z.toJSONSchema(input, {
    io: "input",
    unrepresentable: "any",
    override: ({ jsonSchema }) => dropNoise(jsonSchema),
  });
  return schema as JsonObject;
}

const offers = new WeakMap<AnyTool, OfferedTool>();

/** The tool as a model sees it. */
export function offerOf(tool: AnyTool): OfferedTool {
  const known = offers.get(tool);
  if (known) return known;
  try {
    const { $schema: _, ...schema } = tool.inputSchema ?? jsonSchemaOf(tool.input);
    const offer = { name: tool.name, description: tool.description, inputSchema: schema };
    offers.set(tool, offer);
    return offer;
  } catch (cause) {
    throw new ReeveError("invalid", `The input of the tool "${tool.name}" has no JSON Schema: ${messageOf(cause)}`);
  }
}

export function takesText(tool: AnyTool, name: string): boolean {
  const { properties } = offerOf(tool).inputSchema;
  const property = isJsonObject(properties) ? properties[name] : undefined;
  return isJsonObject(property) && property.type === "string";
}
