import type { Role } from "./agents.ts";
import type { Assignment, HandoffResult } from "./assignment.ts";
import type { Adherence } from "./behaviors.ts";
import type { Budget, Usage } from "./budget.ts";
import type { Failure, Phase } from "./events.ts";
import type { RunAction, RunStatus } from "./execution-control.ts";
import type { Approvals, InboxRequest } from "./inbox.ts";
import type { Json } from "./json.ts";
import type { Delivered, Output } from "./output.ts";
import type { Grant, Plan, PlanApproval, PlanLinks, PlanStatus, PlanVersion } from "./plan.ts";
import type { Source } from "./ports/workspace.ts";
import type { Intent, Mode, Surface } from "./request.ts";
import type { TaskStatus } from "./run-state.ts";
import type { Trust } from "./trust.ts";

// What every surface returns. Times are milliseconds since 1970.

export interface RunSummary {
  id: string;
  status: RunStatus;
  label: string;
  runType: Intent;
  phase: Phase | null;
  task: string;
  /** In a list, only its start and end if it is long. */
  answer: string | null;
  /** True once its checks have passed, and null for a planning run. */
  verified: boolean | null;
  actions: RunAction[];
  orgId: string;
  projectId: string;
  workItemId?: string;
  planId?: string;
  /** Set once its large content and changed files have been given up. */
  pruned?: true;
  usage: Usage;
  createdAt: number;
  updatedAt: number;
}

export interface TaskView {
  id: string;
  status: TaskStatus;
  tool?: string;
  agent?: string;
  dependencies: string[];
  output: Json;
  trust: Trust;
  /** Why it failed, was blocked or was skipped. */
  reason?: string;
}

/** One agent's piece of work: why it was chosen, what it was told, and what it followed. */
export interface AgentView extends Pick<Assignment, "agent" | "version" | "role" | "reasons" | "heldOut" | "context"> {
  task: string;
  /** 0 for a task's own agent, and more for subagents. */
  depth: number;
  escalation?: { role: Role; reason: string };
  behaviors: Adherence[];
  /** Behaviors that it cited and was never given. */
  unknownCitations: string[];
}

export interface CheckView {
  command: string;
  status: "pending" | "passed" | "failed";
  attempts: number;
  /** Whether it also fails on the files as they were. Known only for a check that has failed. */
  failedBefore?: boolean;
  output?: string;
}

export interface ChangedFile {
  path: string;
  change: "added" | "modified" | "deleted";
  added: number;
  removed: number;
  /** Other files are applied only on request. */
  granted: boolean;
  /** Set when the change could make a check pass without the work being done. */
  affectsChecks?: "test" | "script" | "runner settings";
}

export interface RunView extends RunSummary {
  surface: Surface;
  startedBy: string;
  source: Source;
  mode: Mode;
  output: Output;
  models: string[];
  sandboxed: boolean;
  approval?: PlanApproval;
  grant: Grant;
  budget: Budget;
  /** The task cycle. */
  phases: { phase: Phase; at: number }[];
  tasks: TaskView[];
  /** Whether `runs.revise` can send it back for another pass. */
  revisable: boolean;
  agents: AgentView[];
  handoffs: HandoffResult[];
  corrections: { by: string; text: string }[];
  checks: CheckView[];
  waitingFor: InboxRequest[];
  /** The recovery card: why it stopped. `actions` says what can be done about it. */
  failure?: Failure;
  /** Null until the run has recorded them; `runs.diff` reads them at any time. */
  changes: ChangedFile[] | null;
  delivered?: Exclude<Delivered, { output: "local_sync" }> | { output: "local_sync"; files: string[] };
}

export interface DiffView {
  id: string;
  files: ChangedFile[];
  /** The granted changes, and apart from them the others. */
  diff: string;
  outsideDiff: string;
  checks: CheckView[];
}

export interface PlanSummary {
  id: string;
  status: PlanStatus;
  version: number;
  summary: string;
  orgId: string;
  projectId: string;
  workItemId?: string;
  createdAt: number;
}

export interface PlanView extends PlanSummary, Plan, PlanLinks, Approvals {
  hash: string;
  task: string;
  source: Source;
  versions: Omit<PlanVersion, "plan">[];
  approval?: PlanApproval;
  runId?: string;
  /** Set on an earlier version: the latest one. */
  supersededBy?: number;
  /** Set when approval needs `unsandboxed`: what would then be unprotected. */
  unprotected?: string;
}
