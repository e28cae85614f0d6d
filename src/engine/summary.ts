import { type ControlFacts, executionControl, type RunStatus, statusOf } from "../domain/execution-control.ts";
import { changedNothing } from "../domain/results.ts";
import type { RunState } from "../domain/run-state.ts";
import { excerpt } from "../domain/text.ts";
import type { RunSummary } from "../domain/views.ts";

const MAX_LISTED_CHARS = 2000;

function changesOf({ delivered, changes, touchedWorkspace, request, pruned }: RunState): ControlFacts["changes"] {
  if (pruned) return "none";
  if (delivered) return "applied";
  const any = changes ? changes.files.length > 0 : touchedWorkspace;
  if (!any) return "none";
  // The changes of a run in place are in the user's files until they are undone.
  return request.mode === "direct" && delivered === undefined ? "in_place" : "ready";
}

/** Going on builds on what has been done, so that must still be there. A plan cannot do without its one task. */
function canGoOn({ copyRemoved, delivered, request }: RunState, action: "retry" | "skip"): boolean {
  if (copyRemoved || (request.mode === "direct" && delivered === null)) return false;
  return action === "retry" || request.intent === "execute";
}

export function summarize(run: RunState, status: RunStatus = statusOf(run)): RunSummary {
  const { intent, task, orgId, projectId, workItemId, planId } = run.request;
  const idle = changedNothing(run);
  const verified = intent === "plan_only" ? null : status === "completed" && !idle && Boolean(run.plan?.checks.length);
  const { label, actions } = executionControl({ status, verified, idle, changes: changesOf(run) });
  return {
    id: run.id,
    status,
    label,
    runType: intent,
    phase: run.phases.at(-1)?.phase ?? null,
    task: excerpt(task, MAX_LISTED_CHARS),
    answer: run.answer === null ? null : excerpt(run.answer, MAX_LISTED_CHARS),
    verified,
    actions: actions.filter((action) => (action === "retry" || action === "skip" ? canGoOn(run, action) : true)),
    orgId,
    projectId,
    workItemId,
    planId,
    usage: { ...run.usage },
    ...(run.pruned && { pruned: true }),
    createdAt: run.createdAt,
    updatedAt: run.updatedAt,
  };
}

/** Whether its agent can be sent back to work on its result. */
export function isRevisable({ halt, lastWriter, delivered, copyRemoved, handoffs }: RunState): boolean {
  // Work that has been handed on rests on its result as it is.
  if (handoffs?.some(({ outcome }) => outcome === "created")) return false;
  const finished = halt?.status === "completed" || halt?.failure?.kind === "checks";
  return finished && lastWriter !== undefined && !delivered && !copyRemoved;
}
