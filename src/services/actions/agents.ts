import { z } from "zod";
import {
  AGENT_LIMITS,
  AGENT_STATUSES,
  type AgentContent,
  RESERVED_AGENT_NAMES,
  ROLE_NAMES,
  VISIBILITIES,
} from "../../domain/agents.ts";
import { ReeveError } from "../../domain/errors.ts";
import { OUTSIDE_DUTIES, OUTSIDE_TOOL, programName } from "../../domain/outside-agents.ts";
import { importAgents } from "../agents/import.ts";
import { initialise } from "../agents/init.ts";
import { userIn } from "../agents/records.ts";
import {
  type AgentRef,
  archiveAgent,
  assignAgent,
  createAgent,
  deleteAgent,
  listAgents,
  publishAgent,
  showAgent,
  updateAgent,
} from "../agents/registry.ts";
import { explainRoute } from "../agents/route.ts";
import type { Context } from "../context.ts";
import { projectRefFor } from "../project.ts";
import { action } from "./action.ts";
import { limit, name, statusFilter, text } from "./inputs.ts";

const project = name.optional().describe("The project, in place of the working folder's");
const named = { id: name.describe("The agent's name or id"), project };
const version = z.int().min(1).optional().describe("A version other than the latest");
const publish = z.boolean().default(false).describe("Publish it at once, so that runs use it");
const visibility = z.enum(VISIBILITIES).default("project").describe("Who may use it");

const agentName = z
  .string()
  .max(AGENT_LIMITS.nameChars)
  .regex(/^[\p{Ll}\p{Lo}\p{N}][\p{Ll}\p{Lo}\p{M}\p{N}_-]*$/u, "must be lower-case letters, digits and hyphens")
  .refine((given) => !RESERVED_AGENT_NAMES.includes(given), "is the name of one of Reeve's own workers");
const description = name.max(AGENT_LIMITS.descriptionChars).describe("What it is for; routing reads this");
const prompt = text.max(AGENT_LIMITS.promptChars).describe("What it is told before each task");
const names = (most: number): z.ZodOptional<z.ZodArray<typeof name>> => z.array(name).max(most).optional();
const content = {
  role: z.enum(ROLE_NAMES).optional().describe("The role that it is best at"),
  capabilities: names(AGENT_LIMITS.capabilities).describe("Subjects such as sql, and kinds of work such as review"),
  tools: names(500).describe("The only tools that it may use: names, server.* or * for all"),
  deniedTools: names(500).describe("Tools that it may not use"),
  readOnly: z.boolean().optional().describe("It changes nothing, whatever the plan grants"),
  writable: z.boolean().optional().describe("It is no longer read-only"),
  model: z
    .string()
    .regex(/^(inherit|[^/\s]+\/\S+)$/, "must be provider/id, or inherit for the run's model")
    .optional()
    .describe("provider/id, or inherit for the run's model"),
  outside: programName.optional().describe("An outside coding agent that does its work, such as opencode; or none"),
  outsideFor: z
    .enum(OUTSIDE_DUTIES)
    .optional()
    .describe("The work that the outside agent does; Reeve's model does the rest"),
  limits: z
    .strictObject({ turns: z.int().min(1).optional() })
    .optional()
    .describe("For each task, such as turns=20"),
};

async function refOf(context: Context, input: { id: string; project?: string }): Promise<AgentRef> {
  const { id: projectId, source } = await projectRefFor(context, input.project);
  return { projectId, source, id: input.id };
}

/** A misspelt tool would otherwise go unnoticed until a run lacked it, or had it. */
function checkedTools({ tools }: Context, given: string[] | undefined): string[] | undefined {
  const listed = given?.flatMap((each) => each.split(/\s*,\s*/)).filter(Boolean);
  const unknown = listed?.find(
    (each) => !tools.has(each) && each !== OUTSIDE_TOOL && !/^(\*|[\w-]+\.(\*|[\w./-]+))$/.test(each),
  );
  if (unknown === undefined) return listed;
  const known = [...tools.keys()].slice(0, 40).join(", ");
  throw new ReeveError(
    "invalid",
    `There is no tool "${unknown}". Name an MCP tool as server.tool, or one of: ${known}.`,
  );
}

async function contentOf(
  context: Context,
  given: z.output<z.ZodObject<typeof content>> & { description?: string; prompt?: string },
): Promise<Partial<AgentContent>> {
  const { role, model, outside, outsideFor, limits, readOnly, writable } = given;
  if (outside !== undefined && outside !== "none") await context.outsideAgents.requireKnown(outside);
  if (readOnly && writable) throw new ReeveError("invalid", "An agent is read-only or writable, not both.");
  if (given.deniedTools?.includes("*"))
    throw new ReeveError("invalid", "To allow no tools, give an empty list of tools.");
  return {
    role,
    description: given.description && context.redactor.text(given.description),
    prompt: given.prompt && context.redactor.text(given.prompt),
    capabilities: given.capabilities?.flatMap((each) => each.toLowerCase().split(/\s*,\s*/)).filter(Boolean),
    tools: checkedTools(context, given.tools),
    deniedTools: checkedTools(context, given.deniedTools),
    readOnly: writable ? false : readOnly,
    model,
    outside,
    outsideFor,
    limits,
  };
}

// Whatever changes what runs use has the scope of a person's decision.
export const agentActions = {
  list: action({
    summary: "List the agents of this project, the built-in ones included",
    input: { status: statusFilter(AGENT_STATUSES), project, limit },
    scope: "read",
    async handle(context, input) {
      const { id } = await projectRefFor(context, input.project);
      return (await listAgents(context, id, input.status)).slice(0, input.limit);
    },
  }),

  show: action({
    summary: "Show an agent: its prompt, tools and versions, and what its import dropped",
    input: { ...named, version },
    scope: "read",
    positional: ["id"],
    handle: async (context, input) => showAgent(context, await refOf(context, input), input.version),
  }),

  create: action({
    summary: "Add an agent, as a draft",
    input: {
      name: agentName.describe("What plans and people call it"),
      description,
      prompt,
      ...content,
      visibility,
      publish,
      project,
    },
    scope: "decide",
    positional: ["name"],
    async handle(context, input) {
      const ref = await refOf(context, { id: input.name, project: input.project });
      return createAgent(context, ref, await contentOf(context, input), input);
    },
  }),

  update: action({
    summary: "Add a version of an agent; runs keep the published one until you publish it",
    input: { ...named, description: description.optional(), prompt: prompt.optional(), ...content, publish },
    scope: "decide",
    positional: ["id"],
    handle: async (context, input) =>
      updateAgent(context, await refOf(context, input), await contentOf(context, input), input.publish),
  }),

  publish: action({
    summary: "Let runs use an agent's latest version, or go back to an earlier one",
    input: { ...named, version },
    scope: "decide",
    positional: ["id"],
    handle: async (context, input) => publishAgent(context, await refOf(context, input), input.version),
  }),

  archive: action({
    summary: "Take an agent out of use, and keep its versions",
    input: named,
    scope: "decide",
    positional: ["id"],
    handle: async (context, input) => archiveAgent(context, await refOf(context, input)),
  }),

  delete: action({
    summary: "Remove a draft or archived agent, with its versions",
    input: named,
    scope: "decide",
    positional: ["id"],
    async handle(context, input) {
      const { id, name } = await deleteAgent(context, await refOf(context, input));
      return { id, name, deleted: true };
    },
  }),

  assign: action({
    summary: "Let another project use one of this project's agents",
    input: {
      ...named,
      to: name.describe("The other project"),
      remove: z.boolean().optional().describe("Take it back"),
    },
    scope: "decide",
    positional: ["id", "to"],
    async handle(context, input) {
      const target = await projectRefFor(context, input.to);
      return assignAgent(context, await refOf(context, input), target.id, !input.remove);
    },
  }),

  import: action({
    summary: "Import a Claude Code or Copilot agent file, or a folder of them",
    input: { path: name.describe("A file or a folder"), publish, visibility, project },
    scope: "decide",
    local: true,
    positional: ["path"],
    async handle(context, input) {
      const { id: projectId, source } = await projectRefFor(context, input.project);
      return importAgents(context, input.path, { ...input, projectId, source });
    },
  }),

  route: action({
    summary: "Say which agent and role a task would get, and why, without running it",
    input: {
      task: text.describe("The task to route"),
      agent: name.optional().describe("As if the task named this agent"),
      write: z.boolean().default(false).describe("As if the plan granted writes"),
      project,
    },
    scope: "read",
    positional: ["task"],
    async handle(context, input) {
      const user = userIn(context, (await projectRefFor(context, input.project)).id);
      return explainRoute(context, { ...user, goal: input.task, named: input.agent, needsWrite: input.write });
    },
  }),
};

export const initActions = {
  init: action({
    summary: "Set up this repository: find its skills, agents, AGENTS.md and MCP servers",
    input: {
      approve: z.boolean().default(false).describe("Approve the skills and publish the agents that it finds"),
      skipStarters: z.boolean().default(false).describe("Do not add the starter behaviors"),
    },
    scope: "decide",
    local: true,
    handle: (context, { approve, skipStarters }) => initialise(context, { approve, starters: !skipStarters }),
  }),
};
