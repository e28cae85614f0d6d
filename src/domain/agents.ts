import type { OutsideDuty } from "./outside-agents.ts";

export const ROLE_NAMES = ["student", "teacher", "strategist"] as const;
export type Role = (typeof ROLE_NAMES)[number];

export const AGENT_STATUSES = ["draft", "published", "archived"] as const;
export type AgentStatus = (typeof AGENT_STATUSES)[number];

export const VISIBILITIES = ["private", "project", "org"] as const;
export type Visibility = (typeof VISIBILITIES)[number];

/** Takes the tasks for which no other agent stands out. */
export const DEFAULT_AGENT = "engineer";
/** Drafts plans. No task can name it. */
export const PLANNER_AGENT = "planner";
/** Reeve's own workers, whose names no other agent can take. */
export const RESERVED_AGENT_NAMES: readonly string[] = [PLANNER_AGENT, "summarizer"];

export const AGENT_LIMITS = { nameChars: 80, descriptionChars: 1000, promptChars: 100_000, capabilities: 50 } as const;

/** One version of an agent: all that a run needs of it. */
export interface AgentDefinition {
  name: string;
  version: number;
  role: Role;
  /** For whoever chooses between agents. */
  description: string;
  /** Words and short phrases for the work that it is good at. */
  capabilities: string[];
  prompt: string;
  /** Tool names and `server.*` patterns. Unset means all. */
  tools?: string[];
  /** Tools that it may not use, whatever `tools` says. */
  deniedTools?: string[];
  readOnly: boolean;
  model?: string;
  /** The outside program that does its work in place of a model, and which work. Unset, that is `both`. */
  outside?: string;
  outsideFor?: OutsideDuty;
  limits: { turns?: number };
}

export type AgentContent = Omit<AgentDefinition, "name" | "version">;

/** Where an imported version came from, and what of that file has no counterpart here. */
export interface ImportOrigin {
  file: string;
  dropped: { what: string; why: string }[];
}

export interface AgentVersion {
  definition: AgentDefinition;
  origin?: ImportOrigin;
  createdBy: string;
  createdAt: number;
}

/** An agent in the registry. Runs use its published version, which may be older than its latest. */
export interface AgentRecord {
  id: string;
  orgId: string;
  /** Null for an org-wide agent. */
  projectId: string | null;
  name: string;
  visibility: Visibility;
  ownerId: string;
  status: AgentStatus;
  latestVersion: number;
  publishedVersion: number | null;
  /** Other projects that may use it. */
  assignedTo: string[];
  updatedAt: number;
}

/** An agent as people see it, at one of its versions. */
export interface AgentView extends AgentDefinition, Pick<AgentRecord, "id" | "status" | "visibility" | "assignedTo"> {
  builtIn: boolean;
  /** The version that runs use. */
  publishedVersion: number | null;
}

export interface AgentDetail extends AgentView, Partial<ImportOrigin> {
  versions: { version: number; createdBy: string; createdAt: number }[];
}

/** These end a task, or fetch more of what the agent was given. Its role decides whether it may propose a behavior. */
const ALWAYS_ALLOWED = new Set([
  "submit_result",
  "submit_plan",
  "read_artifact",
  "read_behavior",
  "propose_behavior",
  "find_tools",
]);

export function matchesTool(pattern: string, toolName: string): boolean {
  return pattern.endsWith(".*") ? toolName.startsWith(pattern.slice(0, -1)) : pattern === toolName;
}

export function allowsTool(agent: Pick<AgentDefinition, "tools" | "deniedTools">, toolName: string): boolean {
  if (ALWAYS_ALLOWED.has(toolName)) return true;
  const matches = (pattern: string): boolean => matchesTool(pattern, toolName);
  return !agent.deniedTools?.some(matches) && (agent.tools?.some(matches) ?? true);
}

export function unknownAgent(name: string, known: readonly { name: string }[]): string {
  const names = known.slice(0, 40).map((agent) => agent.name);
  const more = known.length > names.length ? ` and ${known.length - names.length} more` : "";
  return `there is no agent "${name}"; the agents are ${names.join(", ")}${more}`;
}
