import { z } from "zod";
import { PLANNER_AGENT } from "../../domain/agents.ts";
import { InvalidInput } from "../../domain/parse.ts";
import { type PlanDraft, planSchema, type Task } from "../../domain/plan.ts";
import type { Tool } from "../../domain/ports/tool.ts";
import { SUBMIT_PLAN } from "../../domain/results.ts";
import type { RunState } from "../../domain/run-state.ts";
import { jsonSchemaOf } from "../../domain/toolbox.ts";
import type { Label } from "../../domain/trust.ts";
import type { Agent } from "../agent.ts";
import { hollowParts } from "./hollow-parts.ts";

export interface Planner extends Agent<"planner:decompose", "run:phase" | "executor:execute"> {
  tools: Tool[];
}

export interface PlannerPorts {
  /** Validates a planning run's plan and keeps it as a draft. Saving for the same run again adds nothing. */
  saveDraft(runId: string, draft: PlanDraft, label: Label): Promise<{ id: string; version: number; summary: string }>;
}

const texts = z.array(z.string()).optional();

/** A small model fills in every key that it is shown, so the rare ones are left to the prompt. All are still taken. */
const shownPlan = z.object({
  summary: z.string().describe("One line"),
  tasks: z.array(
    z.object({
      id: z.string(),
      goal: z.string().optional().describe("What an agent should do, and in which files"),
      agent: z.string().optional(),
      tool: z.string().optional().describe("In place of a goal"),
      params: z.record(z.string(), z.unknown()).optional(),
      dependencies: texts.describe("Ids of the tasks that must end first"),
    }),
  ),
  grant: z
    .object({
      write: texts.describe("Globs of the files that may change"),
      commands: texts.describe("Commands that may write or use the network"),
      tools: texts,
      hosts: texts,
    })
    .optional(),
  checks: texts.describe("Shell commands that must pass at the end"),
});

/** The Planner turns intent into a task graph. To draft a new plan, its graph is one read-only task that explores. */
export function createPlanner({ saveDraft }: PlannerPorts): Planner {
  const submitPlan: Tool<PlanDraft> = {
    name: SUBMIT_PLAN,
    description: "Hand in the plan for a person to approve. This ends your work.",
    input: planSchema,
    get inputSchema() {
      return jsonSchemaOf(shownPlan);
    },
    // It changes only Reeve's own records, and is safe to redo.
    effect: "read",
    outputTrust: "system",
    inspect: async () => ({ kind: "internal" }),
    async run(draft, { runId, label }) {
      const problems = hollowParts(draft);
      if (problems.length > 0) throw new InvalidInput("The plan", problems);
      return saveDraft(runId, draft, label);
    },
  };

  return {
    tools: [submitPlan],
    on: {
      *"planner:decompose"(_, run) {
        const { intent, agent, task } = run.request;
        yield { type: "run:phase", phase: intent === "plan_only" ? "planning" : "executing" };
        if (intent === "plan_only")
          yield { type: "executor:execute", content: lone("plan", PLANNER_AGENT, planningGoal(run)) };
        else yield { type: "executor:execute", content: run.plan ? null : lone("task", agent, task) };
      },
    },
    perform: {},
  };
}

function lone(id: string, agent: string | undefined, goal: string): Task[] {
  // What a person typed is text, even where it looks like a reference.
  return [{ id, agent, goal: goal.replace(/\$\{\{[^{}]*\}\}/g, "$$$&"), dependencies: [] }];
}

function planningGoal({ request, plan }: RunState): string {
  if (!plan) return request.task;
  const { summary, tasks, checks, grant } = plan;
  const { calls: _, ...written } = grant;
  return [
    request.task,
    `This plan was drafted for it:\n${JSON.stringify({ summary, tasks, grant: written, checks })}`,
    `Submit a revised plan that follows this feedback:\n${request.feedback}`,
  ].join("\n\n");
}
