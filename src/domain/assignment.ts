import type { Role } from "./agents.ts";
import type { SuppliedBehavior } from "./behaviors.ts";
import type { Label } from "./trust.ts";

export const SUMMARIZER_AGENT = "summarizer";
export const FIND_TOOLS = "find_tools";
export const PROPOSE_BEHAVIOR = "propose_behavior";
export const MAX_DELEGATION_DEPTH = 2;

export interface ContextEntry {
  kind: string;
  name: string;
  /** What it takes of the budget. */
  tokens: number;
  outcome: "included" | "summarised" | "truncated" | "cut";
}

/** What the Supervisor gives an agent for one piece of work, and why. */
export interface Assignment {
  agent: string;
  version?: number;
  role?: Role;
  reasons: string[];
  /** A Student's task that went to a Strategist, for want of a behavior. */
  escalated?: true;
  system: string;
  /** The work item, conversation and memory, which follow the goal. */
  background: string;
  /** What it may call. */
  tools: string[];
  /** What it is shown, which is less when there are many. */
  offered: string[];
  /** Places that outside tools' definitions name, each with its tool. */
  described?: Record<string, string>;
  readOnly: boolean;
  /** The agent's own model, to try before the run's. */
  model?: string;
  /** The outside program that does the work, in place of any model. */
  outside?: string;
  maxTurns?: number;
  behaviors: Pick<SuppliedBehavior, "name" | "version" | "rules">[];
  heldOut: string[];
  context: ContextEntry[];
  /** Of the background. */
  label?: Label;
}

export type HandoffResult = { task: string; verdict: string } & (
  | { outcome: "created"; itemId: string }
  | { outcome: "none"; reason: string }
);
