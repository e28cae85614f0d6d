import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import { compactRun } from "../dispatch.ts";
import { startRun } from "../gateway.ts";
import { loadItemForRun } from "../items/runs.ts";
import { requireDrafted } from "../plans.ts";
import { viewOf } from "../run-view.ts";
import { action } from "./action.ts";
import { executionInputs, name, requestOf, startInputs, subjectInputs } from "./inputs.ts";

export const workItemEndpoint = {
  execute: action({
    summary: "Start a run on a work item, and answer in the compact shape",
    input: {
      id: name.describe("The item's id"),
      plan: name.optional().describe("An approved plan of this item. Without one, each write asks"),
      intent: z
        .enum(["execute", "plan_only"])
        .default("execute")
        .describe("plan_only drafts a plan, and changes nothing"),
      agent: subjectInputs.agent,
      output: executionInputs.output,
      priority: executionInputs.priority,
      ...startInputs,
    },
    scope: "work",
    positional: ["id"],
    async handle(context, { id, plan: planId, intent, ...given }) {
      const { store, principal, gatewayEnabled } = context;
      const item = await loadItemForRun(store.read, principal, id);
      const plan = planId === undefined ? undefined : await requireDrafted(context, planId);
      if (plan && (plan.workItemId !== item.id || intent !== "execute"))
        throw new ReeveError("invalid", `${plan.id} is not a plan to execute for ${item.id}.`);
      const request = requestOf(context, intent, plan?.task ?? item.title, {
        ...given,
        item: item.id,
        agent: given.agent ?? plan?.agent,
      });
      const run = await startRun(context, {
        ...request,
        planId,
        approval: plan?.approval,
        incident: !gatewayEnabled || undefined,
      });
      return compactRun(viewOf(run), run.request.agent);
    },
  }),
};
