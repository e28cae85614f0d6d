import { ReeveError } from "../domain/errors.ts";
import type { QueuePublisher } from "../domain/queue.ts";
import type { ExecutionRequest } from "../domain/request.ts";
import type { RunView } from "../domain/views.ts";
import type { Services } from "./context.ts";

/** A job's payload is a row beside the journal. The store's queue, or on SQLite a sweep, brings its run to a worker. */
export const storePublisher: QueuePublisher = { publish: (tx, job) => tx.addJob(job) };

/** Planning is never queued, and neither is a start made under the incident switch. */
export function dispatchOf(
  { dispatch, publisher }: Services,
  { intent, incident }: ExecutionRequest,
): "inline" | "queue" {
  if (dispatch === "inline" || intent === "plan_only" || incident) return "inline";
  if (!publisher)
    throw new ReeveError("failed", "Dispatch is set to queue, but there is no publisher, so nothing was started.");
  return "queue";
}

export interface CompactRun {
  run_id: string;
  cycle_id: string;
  work_item_id: string;
  agent_id: string | null;
  model_id: string | null;
  status: RunView["status"];
  phase: RunView["phase"];
  created_at: string;
  message: string;
}

/** The shape in which the work-item endpoint answers. A run has one task cycle, which shares its id's letters. */
export function compactRun(run: RunView, agent: string | undefined): CompactRun {
  const what =
    run.runType === "plan_only"
      ? `Planning ${run.workItemId}. Approve ${run.planId} to execute it`
      : `${run.label}: ${run.workItemId}`;
  return {
    run_id: run.id,
    cycle_id: run.id.replace(/^run_/, "cycle_"),
    work_item_id: run.workItemId ?? "",
    agent_id: run.agents[0]?.agent ?? agent ?? null,
    model_id: run.models[0] ?? null,
    status: run.status,
    phase: run.phase,
    created_at: new Date(run.createdAt).toISOString(),
    message: `${what}.`,
  };
}
