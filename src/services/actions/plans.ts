import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import type { PlanArtifact, PlanInput } from "../../domain/plan.ts";
import type { ExecutionRequest, Intent } from "../../domain/request.ts";
import type { PlanView, RunView } from "../../domain/views.ts";
import type { Context } from "../context.ts";
import { startRun } from "../gateway.ts";
import { latestVersion } from "../plan-store.ts";
import { approvePlan, discardPlan, draftedBy, planView, requireDrafted, savePlan, showPlan } from "../plans.ts";
import { requireLimitsAllowed } from "../run-rights.ts";
import { viewOf } from "../run-view.ts";
import { action } from "./action.ts";
import {
  executionInputs,
  listInputs,
  listQuery,
  name,
  requestOf,
  sourceOf,
  startInputs,
  statusFilter,
  subjectInputs,
  text,
} from "./inputs.ts";

const id = name.describe("The plan's id");
const version = z.int().min(1).optional();
const written = {
  plan: z.custom<PlanInput>().optional().describe("The plan itself, as JSON"),
  file: name.optional().describe("A plan file, YAML or JSON"),
};

function requireOneOf(input: Record<string, unknown>, keys: readonly string[]): void {
  if (keys.filter((key) => input[key] !== undefined).length === 1) return;
  throw new ReeveError("invalid", `Give exactly one of: ${keys.join(", ")}.`);
}

type Given = Parameters<typeof requestOf>[3];

function requestAbout(context: Context, intent: Intent, plan: PlanArtifact, given: Given): ExecutionRequest {
  const { id: planId, task, workItemId, agent } = plan;
  return { ...requestOf(context, intent, task, given), planId, workItemId, agent };
}

async function startPlanning(
  context: Context,
  input: Given & { task?: string; id?: string; feedback?: string },
): Promise<RunView> {
  const { task, id: planId, feedback } = input;
  if (task !== undefined && planId === undefined)
    return viewOf(await startRun(context, requestOf(context, "plan_only", task, input)));
  if (task !== undefined || planId === undefined || feedback === undefined) {
    throw new ReeveError("invalid", "Give a task, or a plan's id with feedback.");
  }
  const plan = await requireDrafted(context, planId);
  return viewOf(await startRun(context, { ...requestAbout(context, "plan_only", plan, input), feedback }));
}

export const planActions = {
  create: action({
    summary: "Draft a plan for a task, or keep one that you wrote",
    input: { task: text.optional().describe("What you want done"), ...written, ...subjectInputs, ...startInputs },
    scope: "work",
    local: ["file", "source"],
    positional: ["task"],
    async handle(context, input): Promise<PlanView> {
      requireOneOf(input, ["task", "plan", "file"]);
      if (input.task !== undefined) return draftedBy(context, (await startPlanning(context, input)).id);
      const { plan, file, agent, item: workItemId, project: projectId } = input;
      return savePlan(context, { plan, file, agent, workItemId, projectId, source: sourceOf(input) });
    },
  }),

  draft: action({
    summary: "Start the Planner on a task, or on feedback for a plan, and return its run at once",
    input: {
      task: text.optional().describe("What you want done"),
      id: id.optional(),
      feedback: text.optional().describe("With id, what should change in that plan"),
      ...subjectInputs,
      ...startInputs,
    },
    scope: "work",
    local: ["source"],
    positional: ["task"],
    handle: startPlanning,
  }),

  list: action({
    summary: "List plans",
    input: { status: statusFilter(["draft", "approved", "discarded", "executed"]), ...listInputs },
    scope: "read",
    handle: async (context, query) => context.store.read.plans(await listQuery(context, query, "plan")),
  }),

  show: action({
    summary: "Show a plan, with its effective grant",
    input: { id, version: version.describe("An earlier version") },
    scope: "read",
    positional: ["id"],
    handle: (context, input) => showPlan(context, input.id, input.version),
  }),

  revise: action({
    summary: "Add a version, from feedback to the Planner or from a file, and return to draft",
    input: { id, feedback: text.optional().describe("What should change"), ...written, ...startInputs },
    scope: "work",
    local: ["file"],
    positional: ["id", "feedback"],
    async handle(context, input): Promise<PlanView> {
      requireOneOf(input, ["feedback", "plan", "file"]);
      return input.feedback === undefined
        ? savePlan(context, input)
        : draftedBy(context, (await startPlanning(context, input)).id);
    },
  }),

  discard: action({
    summary: "Discard a plan",
    input: { id },
    scope: "work",
    positional: ["id"],
    handle: async (context, input) => planView(context, await discardPlan(context, input.id)),
  }),

  approve: action({
    summary: "Approve a plan, and with start, execute it",
    input: {
      id,
      version: version.describe("The version that you read; refused if the plan has been revised since"),
      start: z.boolean().optional().describe("Execute it now, and return the run"),
      unsandboxed: z.boolean().optional().describe("Consent to run its commands where there is no sandbox"),
      ...executionInputs,
      ...startInputs,
    },
    scope: "decide",
    positional: ["id"],
    async handle(context, input): Promise<PlanView | RunView> {
      const drafted = await requireDrafted(context, input.id);
      // The gateway would refuse it too, but only once the approval had been kept.
      const limits = { budget: latestVersion(drafted).plan.grant.budget, approvedIn: drafted };
      await requireLimitsAllowed(context.store.read, context.principal, limits, input.budget);
      const plan = await approvePlan(context, input);
      if (!input.start) return planView(context, plan);
      if (!plan.approval)
        throw new ReeveError(
          "waiting",
          `Your approval of ${plan.id} is kept. It starts when a second person approves.`,
        );
      return viewOf(
        await startRun(context, { ...requestAbout(context, "execute", plan, input), approval: plan.approval }),
      );
    },
  }),
};
