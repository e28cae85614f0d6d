import { z } from "zod";
import { CLASSIFIABLE_TRUST } from "../../domain/mcp.ts";
import { projectFor } from "../project.ts";
import { listTools, showTool } from "../tool-catalogue.ts";
import { classifyTool, confirmTools } from "../tool-decisions.ts";
import { action } from "./action.ts";
import { limit, name } from "./inputs.ts";

const project = name.optional().describe("The project, in place of the workspace's");
const server = name.optional().describe("Only this MCP server");
const tool = name.describe("The tool; an MCP server's is named server.tool");
const hash = z
  .string()
  .regex(/^[0-9a-f]{8,64}$/, "must be at least the first 8 characters of the hash that `tools show` gives")
  .optional()
  .describe("Refuse unless the definition still has this hash");

export const toolActions = {
  list: action({
    summary: "List the built-in, host and MCP tools, and the servers that have a problem",
    input: { server, project, limit: limit.describe("How many to list") },
    scope: "read",
    positional: ["server"],
    async handle(context, input) {
      const entries = await listTools(context, await projectFor(context, input.project), { only: input.server });
      return entries.slice(0, input.limit);
    },
  }),

  show: action({
    summary: "Show a tool's definition and classification, and what has changed in it",
    input: { name: tool, project },
    scope: "read",
    positional: ["name"],
    handle: async (context, input) => showTool(context, await projectFor(context, input.project), input.name),
  }),

  classify: action({
    summary: "Say what an MCP tool does, and how far its output can be trusted",
    input: {
      name: tool,
      effect: z
        .enum(["read", "idempotent", "write"])
        .optional()
        .describe("A read runs without a grant; an idempotent write is safe to send twice"),
      trust: z.enum(CLASSIFIABLE_TRUST).optional().describe("The trust level of its output"),
      destructive: z.boolean().optional().describe("It can destroy data or change permissions"),
      harmless: z.boolean().optional().describe("It is not destructive after all"),
      authority: z.array(name).max(100).optional().describe("The arguments that say where a write lands"),
      hash,
      project,
    },
    scope: "admin",
    positional: ["name"],
    async handle(context, { project: named, harmless, ...given }) {
      const destructive = given.destructive ?? (harmless ? false : undefined);
      return classifyTool(context, await projectFor(context, named), { ...given, destructive });
    },
  }),

  confirm: action({
    summary: "Accept an MCP tool's definition and hints as they are now, or those of a whole server",
    input: { name: name.describe("A server, or one tool as server.tool"), hash, project },
    scope: "admin",
    positional: ["name"],
    handle: async (context, input) => confirmTools(context, await projectFor(context, input.project), input),
  }),

  refresh: action({
    summary: "Ask the MCP servers for their tools again",
    input: { server, project },
    scope: "work",
    positional: ["server"],
    handle: async (context, input) =>
      listTools(context, await projectFor(context, input.project), { only: input.server, refresh: true }),
  }),
};
