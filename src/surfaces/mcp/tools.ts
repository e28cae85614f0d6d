import type { Tool } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Principal } from "../../domain/request.ts";
import type { Action } from "../../services/actions/action.ts";
import { actions } from "../../services/catalogue.ts";

const WAIT_SECONDS = 25;
/** Under the minute after which most clients give up on a call. */
const MAX_WAIT_SECONDS = 55;
const PAGE_SIZE = 25;

/** The default tools, described for a model that knows nothing else about Reeve. */
const DEFAULTS: Record<string, string> = {
  "plans.draft":
    "Plan a task without changing anything. This is the usual first step for work that writes. Give `task`, or a " +
    "plan's `id` with `feedback` to revise it. Returns the planning run at once: follow it with runs_wait. A person " +
    "must approve the plan before it can run.",
  "plans.show":
    "Read a plan: its tasks, what it may touch (the grant), its checks, whether a person has approved it, and the run " +
    "that executed it.",
  "runs.start":
    "Start a run without a plan, for a question or an investigation. It may read and answer; each write waits for a " +
    "person. Returns at once: follow it with runs_wait.",
  "runs.wait":
    "Wait until a run ends or needs a person, for at most `seconds`, and return its status, answer, checks and what " +
    "must happen next. Call it again if the run is still working. `seconds: 0` only looks.",
  "runs.list":
    "List runs, newest first. With status needs_approval or needs_clarification, those that wait for a person.",
  "runs.diff": "Read the changes that a run made in its own copy, as a unified diff. Only a person can apply them.",
  "runs.cancel": "Stop a run, or one of its tasks. What it has changed in its copy can still be read.",
  "projects.list": "List the projects. Other tools take one's id, name or key as `project`, and a server may need it.",
  "items.list": "List or search the backlog of work items.",
  "items.show": "Read a work item, with its description, comments and dependencies.",
  "items.create": "Add a work item to the backlog. It starts no work.",
  "items.execute":
    "Start a run on a work item. With `intent: plan_only` it drafts a plan. With `plan`, it executes a plan of this " +
    "item that a person has approved. With neither, each write waits for a person. Follow `run_id` with runs_wait.",
};

/** Inputs that would hold a call open while the Planner works, which plans_draft does without waiting. */
const BLOCKING: Record<string, string> = { "plans.create": "task", "plans.revise": "feedback" };
const SUMMARIES: Record<string, string> = {
  "plans.create": "Keep a plan that you wrote, as a draft. To have the Planner write one, use plans_draft",
  "plans.revise": "Add a version that you wrote to a plan, and return it to draft. For feedback, use plans_draft",
};

const ADDS_ONLY = /^(?:create|draft|plan|start|execute|comment|depend|submit|reflect|review|send|add|steer)$/;
const REACHES_OUT = /^(?:draft|plan|start|execute|resume|retry|reflect|review|refresh|send|doctor)$/;

export interface CatalogueEntry {
  /** `group.verb`. */
  id: string;
  declared: Action;
}

export interface McpTool extends CatalogueEntry {
  /** The action's input, less what an agent may not give. */
  input: z.ZodObject;
  isDefault: boolean;
  listing: Tool;
}

/** Every action, by its tool name. Several model providers refuse a dot in one. */
export const ENTRIES: ReadonlyMap<string, CatalogueEntry> = new Map(
  Object.entries(actions).flatMap(([group, verbs]) =>
    Object.entries(verbs).map(
      ([verb, declared]) => [`${group}_${verb}`, { id: `${group}.${verb}`, declared }] as const,
    ),
  ),
);

/** An agent names no file to read or write. At the machine itself, it may say which folder the work is about. */
function withheld({ id, declared: { local } }: CatalogueEntry, onHost: boolean): string[] {
  const paths = local === true ? [] : (local ?? []);
  const hidden = [...paths.filter((key) => !(onHost && key === "source")), "mode", BLOCKING[id] ?? ""];
  return hidden.includes("source") ? [...hidden, "ref"] : hidden;
}

function inputOf(entry: CatalogueEntry, hidden: readonly string[]): z.ZodObject {
  const shape = Object.fromEntries(Object.entries(entry.declared.input.shape).filter(([key]) => !hidden.includes(key)));
  if (shape.limit?.safeParse(undefined).data > PAGE_SIZE)
    shape.limit = z.int().min(1).max(200).default(PAGE_SIZE).describe("How many to list");
  if (entry.id in BLOCKING)
    shape.plan = z
      .record(z.string(), z.unknown())
      .describe("{ summary, tasks: [{ id, goal } or { id, tool, params }], grant?: { write, commands }, checks? }");
  if (entry.id === "runs.wait")
    shape.seconds = z.number().min(0).max(MAX_WAIT_SECONDS).default(WAIT_SECONDS).describe("The longest to wait");
  return z.strictObject(shape);
}

function toolOf(name: string, entry: CatalogueEntry, onHost: boolean): McpTool | undefined {
  const { id, declared } = entry;
  const verb = id.slice(id.indexOf(".") + 1);
  const hidden = withheld(entry, onHost);
  const needsHidden = hidden.some((key) => declared.input.shape[key]?.safeParse(undefined).success === false);
  // A stream has no single result: runs_wait and runs_events stand in for it.
  if (declared.local === true || needsHidden || verb === "watch" || declared.secret) return undefined;
  const input = inputOf(entry, hidden);
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: "input", unrepresentable: "any" });
  const reads = declared.scope === "read";
  const listing: Tool = {
    name,
    title: `Reeve: ${id.replace(".", " ")}`,
    description: DEFAULTS[id] ?? `${SUMMARIES[id] ?? declared.summary}.`,
    inputSchema: schema as Tool["inputSchema"],
    annotations: {
      readOnlyHint: reads,
      destructiveHint: !reads && !ADDS_ONLY.test(verb),
      idempotentHint: reads,
      openWorldHint: REACHES_OUT.test(verb),
    },
  };
  return { ...entry, input, listing, isDefault: id in DEFAULTS };
}

const built = new Map<boolean, McpTool[]>();

/** The tools that this agent may call. */
export function toolsFor({ scopes, onHost }: Pick<Principal, "scopes" | "onHost">): McpTool[] {
  const tools = built.get(onHost) ?? [...ENTRIES].flatMap(([name, entry]) => toolOf(name, entry, onHost) ?? []);
  built.set(onHost, tools);
  return tools.filter(({ declared }) => scopes.includes(declared.scope));
}
