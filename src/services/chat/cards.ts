import { canSee } from "../../domain/access.ts";
import type { Card, CardLink } from "../../domain/chat.ts";
import { executionControl } from "../../domain/execution-control.ts";
import type { Context } from "../context.ts";
import { findItem } from "../items/records.ts";
import { viewOfItem } from "../items/views.ts";
import { findPlan } from "../plan-store.ts";
import { planView } from "../plans.ts";
import { showRun } from "../run-view.ts";

async function planCard(context: Context, id: string): Promise<Card | undefined> {
  const plan = await findPlan(context.store.read, context.principal.orgId, id);
  return plan && canSee(context.principal, plan)
    ? { card_kind: "plan", plan: await planView(context, plan) }
    : undefined;
}

async function runCard(context: Context, id: string): Promise<Card | undefined> {
  const run = (await context.store.read.run(id))?.summary;
  if (!run || !canSee(context.principal, run)) return undefined;
  if (run.runType === "plan_only" && run.status === "completed" && run.planId) return planCard(context, run.planId);
  // The summary holds the label and actions that the same model worked out from the run's changes.
  const control = { ...executionControl({ ...run, changes: "none" }), label: run.label, actions: run.actions };
  if (!["failed", "needs_approval", "needs_clarification"].includes(run.status))
    return { card_kind: "run", run, control };
  const { failure, waitingFor } = await showRun(context, id);
  return {
    card_kind: "recovery",
    run,
    control,
    reason: failure?.message ?? waitingFor[0]?.reason ?? run.label,
    waitingFor,
  };
}

/** The card as it stands now, or undefined if its subject is gone or hidden from this reader. */
export async function cardFor(context: Context, { kind, id }: CardLink): Promise<Card | undefined> {
  if (kind === "plan") return planCard(context, id);
  if (kind === "run") return runCard(context, id);
  const found = await findItem(context.store.read, context.principal, id);
  const item = found && (await viewOfItem(context.store.read, found));
  return item && { card_kind: "work_item", item, control: item.control };
}
