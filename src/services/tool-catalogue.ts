import { ReeveError } from "../domain/errors.ts";
import { fingerprint, type JsonObject } from "../domain/json.ts";
import {
  type Classification,
  classificationOf,
  type Definition,
  type Hints,
  hasChanged,
  type KnownTool,
  suggestedBy,
} from "../domain/mcp.ts";
import type { Effect } from "../domain/ports/tool.ts";
import type { ServerKey } from "../domain/ports/tools-store.ts";
import { type AnyTool, offerOf } from "../domain/toolbox.ts";
import type { Trust } from "../domain/trust.ts";
import type { Context } from "./context.ts";
import { type SurveyOptions, survey, whyUnconfirmed } from "./outside-tools.ts";
import type { Project } from "./project.ts";

export interface ToolEntry {
  name: string;
  source: "builtin" | "host" | "mcp";
  description: string;
  effect: Effect;
  trust: Trust;
  destructive: boolean;
  authority?: readonly string[];
  /** Whether its classification is Reeve's, the host program's or a person's, and not the default. */
  confirmed: boolean;
  server?: string;
  /** Of the definition and the server's command or URL. */
  hash?: string;
  hints?: Hints;
  /** What confirming it would make it. */
  suggested?: Classification;
  /** Why every call to it asks. */
  changed?: string;
}

/** In a list, in place of the tools that a server would have given. */
export interface ProblemEntry {
  name: string;
  source: "problem";
  message: string;
}

export interface ToolDetail extends ToolEntry {
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
  confirmedBy?: string;
  confirmedAt?: number;
  /** What it was, if it has changed. */
  previous?: Definition;
}

function ownEntry({ hostTools }: Context, tool: AnyTool): ToolEntry {
  const { name, description, effect, outputTrust: trust, destructive = false, authority } = tool;
  const source = hostTools.some((host) => host.name === name) ? "host" : "builtin";
  return { name, source, description, effect, trust, destructive, authority, confirmed: true };
}

/** A person's own classification outlasts the server's hints. */
export function suggestionFor({ confirmation, latest }: KnownTool): Classification {
  return confirmation?.from === "person" ? confirmation.classification : suggestedBy(latest.definition.hints);
}

export function mcpEntry({ server }: ServerKey, tool: KnownTool): ToolEntry {
  const { description, hints } = tool.latest.definition;
  const confirmed = tool.confirmation !== undefined && !hasChanged(tool);
  return {
    name: tool.name,
    source: "mcp",
    description,
    ...classificationOf(tool),
    confirmed,
    server,
    hash: fingerprint(tool.latest),
    hints,
    suggested: confirmed ? undefined : suggestionFor(tool),
    changed: whyUnconfirmed(tool),
  };
}

function unknownServer(name: string): ReeveError {
  return new ReeveError("not_found", `There is no tool or MCP server "${name}". \`reeve tools list\` shows them.`);
}

export async function listTools(
  context: Context,
  project: Project,
  options: SurveyOptions,
): Promise<(ToolEntry | ProblemEntry)[]> {
  const { servers, problems } = await survey(context, project, context.principal.orgId, options);
  if (options.only !== undefined && servers.length + problems.length === 0) throw unknownServer(options.only);
  const own = options.only === undefined && !options.refresh ? [...context.tools.values()] : [];
  return [
    ...problems.map(({ server, message }): ProblemEntry => ({ name: server, source: "problem", message })),
    ...own.map((tool) => ownEntry(context, tool)),
    ...servers.flatMap(({ key, tools }) => tools.map((tool) => mcpEntry(key, tool))),
  ];
}

/** The tool of that name, or every tool of the server of that name. */
export async function findTools(
  context: Context,
  project: Project,
  name: string,
): Promise<{ key: ServerKey; tools: KnownTool[] }> {
  const [only = name] = name.split(".");
  const { servers, problems } = await survey(context, project, context.principal.orgId, { only });
  const [found] = servers;
  const tools = found?.tools.filter((tool) => name === only || tool.name === name) ?? [];
  if (found && tools.length > 0) return { key: found.key, tools };
  if (context.tools.has(name))
    throw new ReeveError("invalid", `${name} is not an MCP tool. The program that defines it says what it does.`);
  throw problems[0] ? new ReeveError("failed", problems[0].message) : unknownServer(name);
}

export async function findTool(
  context: Context,
  project: Project,
  name: string,
): Promise<{ key: ServerKey; tool: KnownTool }> {
  const { key, tools } = await findTools(context, project, name);
  const tool = tools.find((known) => known.name === name);
  if (tool) return { key, tool };
  throw new ReeveError("invalid", `${name} is a server. Name one of its tools, such as ${tools[0]?.name}.`);
}

export async function showTool(context: Context, project: Project, name: string): Promise<ToolDetail> {
  const own = context.tools.get(name);
  if (own) return { ...ownEntry(context, own), inputSchema: offerOf(own).inputSchema };
  const { key, tool } = await findTool(context, project, name);
  const { inputSchema, outputSchema } = tool.latest.definition;
  return {
    ...mcpEntry(key, tool),
    inputSchema,
    outputSchema,
    confirmedBy: tool.confirmation?.by,
    confirmedAt: tool.confirmation?.at,
    previous: hasChanged(tool) ? tool.accepted.definition : undefined,
  };
}
