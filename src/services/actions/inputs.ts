import { z } from "zod";
import { budgetSchema } from "../../domain/budget.ts";
import { type ExecutionRequest, type Intent, MODES, OUTPUTS } from "../../domain/request.ts";
import type { Context } from "../context.ts";

const MAX_TEXT_CHARS = 1_000_000;

export const text = z
  .string()
  .trim()
  .min(1, "must not be empty")
  .max(MAX_TEXT_CHARS, `must be at most ${MAX_TEXT_CHARS} characters`);
export const name = z.string().trim().min(1, "must not be empty").max(2000);
export const limit = z.int().min(1).max(100_000).default(1000).describe("How many to list, newest first");

/** What the work is about. */
export const subjectInputs = {
  source: name.optional().describe("A folder or git URL to work on, in place of the workspace"),
  ref: name.optional().describe("The branch, tag or commit of a git URL"),
  agent: name.optional().describe("The agent for tasks that name none"),
  item: name.optional().describe("A key for the work, such as a ticket; it has one active run at a time"),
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
};

type Given = Partial<z.output<z.ZodObject<typeof subjectInputs & typeof startInputs & typeof executionInputs>>>;

export function sourceOf({ workingFolder }: Context, { source, ref }: Given): NonNullable<ExecutionRequest["source"]> {
  return { location: source ?? workingFolder, ref };
}

/** Who is asking comes from the surface, never from the input. */
export function requestOf(context: Context, intent: Intent, task: string, given: Given): ExecutionRequest {
  const { principal, surface } = context;
  const { agent, item: workItemId, model, budget, idempotencyKey, mode, output } = given;
  const source = sourceOf(context, given);
  return {
    task,
    intent,
    surface,
    principal,
    orgId: principal.orgId,
    source,
    workItemId,
    agent,
    model,
    budget,
    idempotencyKey,
    mode,
    output,
  };
}
