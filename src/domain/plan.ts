import { z } from "zod";
import { type Budget, budgetSchema } from "./budget.ts";
import type { Json, JsonObject } from "./json.ts";
import { jsonValue, section } from "./parse.ts";
import type { Source } from "./ports/workspace.ts";
import type { Label } from "./trust.ts";

export const MAX_TASKS = 10_000;
export const DEFAULT_MAP_ITEMS = 100;

const line = z.string().trim().min(1, "must not be empty");

// YAML reads `id: 1` as a number.
const taskId = z.preprocess(
  (id: string | number) => (typeof id === "number" ? String(id) : id),
  // Not a `pattern` in the JSON Schema: several model servers cannot compile this one.
  z.string().refine((id) => /^[\p{L}\p{N}_-]{1,80}$/u.test(id), "an id is up to 80 letters, digits, - and _"),
);

const taskSchema = section({
  id: taskId,
  goal: line.optional().describe("What an agent should do. Give this or tool"),
  agent: line.optional(),
  tool: line.optional(),
  params: z.record(z.string(), jsonValue).optional(),
  dependencies: z.array(taskId).optional(),
  when: z
    .union([line, section({ value: line, equals: jsonValue.optional(), notEquals: jsonValue.optional() })])
    .optional(),
  map: section({ over: z.union([line, z.array(jsonValue)]), max: z.int().min(1).max(MAX_TASKS).optional() }).optional(),
});

/** A plan as a person or a model writes it. */
export const planSchema = section({
  summary: line,
  tasks: z
    .array(taskSchema)
    .min(1, "a plan needs at least one task")
    .max(MAX_TASKS, `a plan holds at most ${MAX_TASKS} tasks`),
  grant: section({
    write: z.array(line).optional().describe("Globs of the files that may change"),
    commands: z.array(line).optional().describe("Commands that may write or use the network"),
    tools: z.array(line).optional(),
    hosts: z.array(line).optional(),
    budget: budgetSchema.optional(),
  }).optional(),
  checks: z.array(line).optional().describe("Commands that must pass at the end"),
});

export type PlanInput = z.input<typeof planSchema>;
export type PlanDraft = z.output<typeof planSchema>;
export type TaskDraft = z.output<typeof taskSchema>;

export type Condition = string | { value: string; equals?: Json; notEquals?: Json };

export type Task = {
  id: string;
  /** Those written, and those that its references imply. */
  dependencies: string[];
  when?: Condition;
  map?: { over: string | Json[]; max: number };
} & ({ tool: string; params: JsonObject } | { agent?: string; goal: string });

/** A tool task that is granted by being in the plan, with the arguments that say where it lands. */
interface GrantedCall {
  task: string;
  tool: string;
  params: JsonObject;
}

export interface Grant {
  write: string[];
  commands: string[];
  tools: string[];
  hosts: string[];
  calls: GrantedCall[];
  /** Authority values that a person has added during the run. */
  values?: string[];
  budget: Budget;
}

/** Commands from the project's settings that make a fresh copy ready, and the hosts that they may reach. */
export interface Setup {
  commands: string[];
  hosts: string[];
}

/** A valid plan with its effective grant: exactly what is shown, hashed and approved. */
export interface Plan {
  summary: string;
  tasks: Task[];
  grant: Grant;
  checks: string[];
  setup: Setup;
  /** Where untrusted data could decide where a call lands. */
  warnings: string[];
}

export type PlanStatus = "draft" | "approved" | "discarded" | "executed";

export interface PlanVersion {
  version: number;
  hash: string;
  plan: Plan;
  createdAt: number;
  createdBy: string;
  label: Label;
  /** The planning run that wrote it, and the feedback that it answers. */
  sourceRunId?: string;
  feedback?: string;
}

export interface PlanApproval {
  version: number;
  hash: string;
  /** The person whose approval completed it. */
  by: string;
  /** Everyone who approved, in order, where one person was not enough. */
  approvers?: string[];
  at: number;
  /** The approver's consent to run the listed commands with no sandbox. */
  unsandboxed: boolean;
  /** Set when it is a schedule's or a trigger's leave to rerun the version, and not an approval of the plan itself. */
  standing?: { id: string; automationId: string; given: StandingConsent[] };
}

/** One person's part in a standing approval. */
export interface StandingConsent {
  by: string;
  at: number;
  unsandboxed: boolean;
  expiresAt?: number;
}

export interface PlanLinks {
  workItemId?: string;
  agent?: string;
  messageId?: string;
}

export interface PlanOrigin extends PlanLinks {
  orgId: string;
  projectId: string;
  /** What the person asked for. */
  task: string;
  source: Source;
  /** Set when the task's text came from a work item. */
  basedOn?: { runId?: string; label: Label };
}

/** A plan's own journal. Versions are only ever added. */
export type PlanEvent =
  | ({ type: "plan:create" } & PlanOrigin)
  | ({ type: "plan:draft"; content: Plan } & Omit<PlanVersion, "plan" | "createdAt">)
  | ({ type: "plan:approve"; needed?: number } & Omit<PlanApproval, "at" | "approvers" | "standing">)
  | { type: "plan:discard"; by: string }
  | { type: "plan:execute"; runId: string };

export interface PlanArtifact extends PlanOrigin {
  id: string;
  status: PlanStatus;
  createdAt: number;
  versions: PlanVersion[];
  /** Each person's approval of the latest version. `approval` is set once there are enough. */
  approvals: PlanApproval[];
  approval?: PlanApproval;
  /** The run that executed it. */
  runId?: string;
}
