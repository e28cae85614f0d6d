import { z } from "zod";
import { budgetSchema } from "../../domain/budget.ts";
import { ReeveError } from "../../domain/errors.ts";
import { PRIORITIES } from "../../domain/items.ts";
import { OUTPUTS } from "../../domain/output.ts";
import type { ListQuery } from "../../domain/ports/store.ts";
import { type ExecutionRequest, type Intent, MODES } from "../../domain/request.ts";
import type { Context } from "../context.ts";
import { loadPlan } from "../plan-store.ts";
import { projectRefFor } from "../project.ts";
import { requireRun } from "../run-view.ts";

const MAX_TEXT_CHARS = 1_000_000;

export const text = z
  .string()
  .trim()
  .min(1, "must not be empty")
  .max(MAX_TEXT_CHARS, `must be at most ${MAX_TEXT_CHARS} characters`);
export const name = z.string().trim().min(1, "must not be empty").max(2000);
export const upTo = (chars: number): z.ZodString => z.string().trim().max(chars, `must be at most ${chars} characters`);
export const line = (chars: number): z.ZodString =>
  upTo(chars)
    .min(1, "must not be empty")
    .regex(/^[^\r\n\0]*$/, "must be one line");
export const limit = z.int().min(1).max(100_000).default(1000).describe("How many to list, newest first");

/** For a list that is whole unless the caller asks for a page. */
export const pageLimit = z.int().min(1).max(100_000).optional().describe("How many to list; unset, all");

export function statusFilter<const Statuses extends readonly string[]>(
  statuses: Statuses,
): z.ZodOptional<z.ZodEnum<z.core.util.ToEnum<Statuses[number]>>> {
  return z.enum(statuses).optional().describe("Only those with this status");
}

export const listInputs = {
  project: name.optional().describe("Only this project's"),
  after: name.optional().describe("The last id of the page before"),
  limit,
};

export async function listQuery<Status>(
  context: Context,
  { project, ...query }: { project?: string; status?: Status; after?: string; limit: number },
  kind: "run" | "plan" = "run",
): Promise<ListQuery<Status>> {
  const { orgId, projectIds } = context.principal;
  if (query.after !== undefined)
    await (kind === "run"
      ? requireRun(context, query.after)
      : loadPlan(context.store.read, context.principal, query.after));
  return {
    ...query,
    orgId,
    projectIds: project === undefined ? projectIds : [(await projectRefFor(context, project)).id],
  };
}

/** What the work is about. */
export const subjectInputs = {
  source: name.optional().describe("A folder or git URL to work on, in place of the workspace"),
  ref: name.optional().describe("The branch, tag or commit of a git URL"),
  agent: name.optional().describe("The agent for tasks that name none, in place of routing"),
  item: name.optional().describe("The work item that it is for, which has one active run at a time"),
  project: name.optional().describe("The project to work in, in place of the workspace's"),
};

/** What every start may say. */
export const startInputs = {
  model: name.optional().describe("provider/id, in place of the settings' model"),
  budget: budgetSchema.optional().describe("Limits, such as usd=2,turns=60,tokens=500000,minutes=30"),
  idempotencyKey: name.optional().describe("The same key gives the same run, and never a second"),
};

/** Where a run that executes makes its changes, and how they reach the user. */
export const executionInputs = {
  mode: z.enum(MODES).optional().describe("direct works in place, with no copy and no diff to approve"),
  output: z.enum(OUTPUTS).optional().describe("What applying the run does"),
  priority: z.enum(PRIORITIES).optional().describe("Its place in the queue; by default, its item's"),
};

type Given = Partial<z.output<z.ZodObject<typeof subjectInputs & typeof startInputs & typeof executionInputs>>>;

export function sourceOf({ source, ref }: Given): ExecutionRequest["source"] {
  if (source === undefined && ref !== undefined)
    throw new ReeveError("invalid", "A ref goes with a git URL as the source.");
  return source === undefined ? undefined : { location: source, ref };
}

/** Who is asking comes from the surface, never from the input. */
export function requestOf(context: Context, intent: Intent, task: string, given: Given): ExecutionRequest {
  const { principal, surface } = context;
  const { agent, item: workItemId, project: projectId, model, budget, idempotencyKey, mode, output, priority } = given;
  const source = sourceOf(given);
  return {
    task,
    intent,
    surface,
    principal,
    orgId: principal.orgId,
    source,
    workItemId,
    projectId,
    agent,
    model,
    budget,
    idempotencyKey,
    mode,
    output,
    priority,
    chat: context.chat,
  };
}
