import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../src/domain/errors.ts";
import { isJsonObject, type Json, type JsonObject, sha256 } from "../../src/domain/json.ts";
import { parseInput } from "../../src/domain/parse.ts";
import { defineTool, type Tool, z } from "../../src/index.ts";

const TOOLS_SUFFIX = "-tools.jsonl";
/** Where tools come from a shared file, the model gets those that it needs among this many that it does not. */
const OTHER_TOOLS = 3;

const fields = z.record(z.string(), z.json()).nullish();
const toolSchema = z.object({ name: z.string(), description: z.string(), parameters: fields, outputs: fields });
const nodeSchema = z
  .object({ id: z.string(), tool: z.string().optional(), arguments: fields, text: z.string().optional() })
  .refine(({ tool, text }) => tool ?? text, "needs a tool or a text");
const rowSchema = z.object({
  id: z.string(),
  request: z.string(),
  nodes: z.array(nodeSchema).min(1),
  edges: z.array(z.tuple([z.string(), z.string()])),
  tools: z.array(toolSchema).optional(),
});

type ToolRow = z.output<typeof toolSchema>;
export type GraphCase = Required<z.output<typeof rowSchema>> & { file: string };

function readRows<Row>(path: string, schema: z.ZodType<Row>): Row[] {
  return readFileSync(path, "utf8")
    .split("\n")
    .flatMap((line, index) => {
      if (line.trim() === "") return [];
      try {
        return [parseInput(schema, JSON.parse(line.trim()), "The row")];
      } catch (error) {
        throw new Error(`${path}, line ${index + 1}: ${messageOf(error)}`);
      }
    });
}

function shuffled<Row>(rows: readonly Row[], seed: string, nameOf: (row: Row) => string): Row[] {
  const keyed = rows.map((row) => ({ row, key: sha256(`${seed}\n${nameOf(row)}`) }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ row }) => row);
}

function toolsFor({ id, nodes }: z.output<typeof rowSchema>, shared: readonly ToolRow[]): ToolRow[] {
  const all = shuffled(shared, id, ({ name }) => name);
  const isNeeded = ({ name }: ToolRow): boolean => nodes.some(({ tool }) => tool === name);
  const others = all.filter((tool) => !isNeeded(tool)).slice(0, OTHER_TOOLS);
  const chosen = all.filter((tool) => isNeeded(tool) || others.includes(tool));
  return chosen.toSorted((a, b) => a.name.localeCompare(b.name, "en"));
}

/** `count` cases from each NAME.jsonl. A larger count with the same seed keeps the cases of a smaller one. */
export function sampleCases(folder: string, count: number, seed: number): GraphCase[] {
  const files = readdirSync(folder).filter((file) => file.endsWith(".jsonl") && !file.endsWith(TOOLS_SUFFIX));
  if (files.length === 0) throw new Error(`${folder} holds no task graphs: they are in files named NAME.jsonl.`);
  return files.sort().flatMap((file) => {
    const toolsPath = join(folder, file.replace(/\.jsonl$/, TOOLS_SUFFIX));
    const shared = existsSync(toolsPath) ? readRows(toolsPath, toolSchema) : [];
    return shuffled(readRows(join(folder, file), rowSchema), String(seed), ({ id }) => id)
      .slice(0, count)
      .map((row) => ({ ...row, file, tools: row.tools ?? toolsFor(row, shared) }));
  });
}

export function toolName(name: string): string {
  return name.replace(/[^\w-]/g, "_").slice(0, 128);
}

/** Parameters come as a JSON Schema or as a bare map. Their types have many spellings, so any value is taken. */
function inputOf(parameters: JsonObject): z.ZodType<unknown> {
  const isSchema = parameters.type === "object" && isJsonObject(parameters.properties);
  const required = isSchema && Array.isArray(parameters.required) ? parameters.required : [];
  const members = Object.entries<Json>(isSchema ? (parameters.properties as JsonObject) : parameters);
  const shape = members.map(([name, member]) => {
    const isRequired = required.includes(name) || (isJsonObject(member) && member.required === true);
    return [name, isRequired ? z.unknown().nonoptional() : z.unknown().optional()];
  });
  return z.object(Object.fromEntries(shape));
}

/** They count as writes, so the Planner cannot call them, and no plan that names them is ever started. */
export function toolsOf({ tools }: GraphCase): Tool[] {
  const byName = new Map(tools.map((tool) => [toolName(tool.name), tool]));
  return [...byName].map(([name, { description, parameters, outputs }]) =>
    defineTool({
      name,
      description: outputs ? `${description} Gives ${Object.keys(outputs).join(", ")}.` : description,
      input: inputOf(parameters ?? {}),
      run() {
        throw new Error(`${name} is only for planning.`);
      },
    }),
  );
}
