import type { Budget } from "./budget.ts";
import type { Priority } from "./items.ts";
import type { Output } from "./output.ts";
import type { Plan, PlanApproval } from "./plan.ts";
import type { Source, WorkspaceSettings } from "./ports/workspace.ts";
import type { Label, Trust } from "./trust.ts";

export const MODES = ["isolated", "direct"] as const;
export type Mode = (typeof MODES)[number];
export type Intent = "execute" | "plan_only";
export type Surface = "cli" | "library" | "rest" | "mcp" | "chat" | "schedule" | "trigger";

export const MEMBER_ROLES = ["owner", "admin", "member", "viewer"] as const;
export type MemberRole = (typeof MEMBER_ROLES)[number];

/** `work` starts and steers. `decide` is a person's word: it approves, answers or applies. `admin` changes the rules. */
export const SCOPES = ["read", "work", "decide", "admin"] as const;
export type ActionScope = (typeof SCOPES)[number];

/** Who is calling, as the surface established it. */
export interface Principal {
  id: string;
  orgId: string;
  trust: Trust;
  role: MemberRole;
  /** What the role allows, less what the token or the surface does not. */
  scopes: readonly ActionScope[];
  /** Whether they may name this machine's files and folders: the person at it, or the first org's owner. */
  onHost: boolean;
  /** The projects that they may see. Unset, all of the org's. */
  projectIds?: readonly string[];
}

/** Every start, from any surface, becomes one of these. What it leaves out, the gateway resolves. */
export interface ExecutionRequest {
  task: string;
  intent: Intent;
  surface: Surface;
  principal: Principal;
  orgId: string;
  projectId?: string;
  workItemId?: string;
  source?: { location: string; ref?: string };
  mode?: Mode;
  output?: Output;
  agent?: string;
  model?: string;
  budget?: Partial<Budget>;
  chat?: { conversationId: string; messageId: string };
  /** The plan to execute, or with `plan_only`, the plan to revise. */
  planId?: string;
  approval?: PlanApproval;
  /** What the person wants changed in the plan. */
  feedback?: string;
  /** For a task whose text comes from a work item or another run: how far that text can be trusted. */
  basedOn?: { runId?: string; label: Label };
  /** The part of the task that no person here wrote, such as a webhook's payload. */
  outsideText?: string;
  priority?: Priority;
  /** Set on a work-item start while the gateway is switched off: it runs in this process, on the project's folder. */
  incident?: true;
  idempotencyKey?: string;
}

export interface ResolvedRequest extends Omit<ExecutionRequest, "source" | "budget"> {
  projectId: string;
  source: Source;
  mode: Mode;
  output: Output;
  budget: Budget;
  dispatch: "inline" | "queue";
  /** The rules that let it start. */
  policy: { decision: "allow"; rules: string[] };
}

export interface Concurrency {
  calls: number;
  commands: number;
  agents: number;
}

/** The settings that a run was started with, kept so that any process carries it on in the same way. */
export interface RunSettings {
  /** The first choice, then the fallbacks. Empty when the run needs no model. */
  models: string[];
  /** The host program's own tools. Only a process that has them may drive the run. */
  hostTools: string[];
  sandboxed: boolean;
  workspace: WorkspaceSettings;
  /** `itemThreats` is what Guardian found in the work item, whose text is part of what the agent is asked. */
  guardian: { enabled: boolean; model?: string; itemThreats?: { riskScore: number; threats: string[] } };
  /** Messages in the last minute, and in a usual one. */
  senderRate: { recent: number; usual: number };
  contextTokens: number;
  learning: { reflect: "corrections" | "always" | "never"; holdout: number };
  fixAttempts: number;
  concurrency: Concurrency;
}

/** The plan that a run executes, or that a planning run revises. */
export interface RunPlan extends Plan {
  version: number;
  label: Label;
}
