import { ReeveError } from "../domain/errors.ts";
import type { Signal } from "../domain/events.ts";
import { executionControl, type RunAction } from "../domain/execution-control.ts";
import type { RunSummary, RunView } from "../domain/views.ts";
import { loadRun } from "../engine/journal.ts";
import type { Context } from "./context.ts";
import { requireItemFree } from "./gateway.ts";
import { loadItemForRun, noteRunOnItem } from "./items/runs.ts";
import { permittedSignal } from "./run-rights.ts";
import { requireRun, showRun, viewOf } from "./run-view.ts";

/** The execution-control model is the one authority on what may be done to a run. */
export function requireAction({ id, label, actions }: RunSummary, action: RunAction): void {
  if (actions.includes(action)) return;
  const instead = actions.length > 0 ? ` You can: ${actions.join(", ")}.` : "";
  throw new ReeveError("conflict", `Cannot ${action} ${id} (${label.toLowerCase()}).${instead}`, { runId: id });
}

/** Stores a person's word to a run, durably, and returns once the run has heard it. */
export async function signalRun(context: Context, id: string, action: RunAction, signal: Signal): Promise<RunView> {
  const { committer, engine, principal } = context;
  await committer.commit(
    async (tx) => {
      const { summary } = await requireRun({ store: { ...context.store, read: tx }, principal }, id);
      requireAction(summary, action);
      const permitted = await permittedSignal(tx, principal, id, signal);
      const { orgId, workItemId: itemId } = summary;
      if (signal.type === "run:retry" && itemId !== undefined) {
        await requireItemFree(tx, summary, itemId);
        await loadItemForRun(tx, principal, itemId);
        await noteRunOnItem(tx, { orgId, itemId, runId: id, what: "started" }, context.clock.now());
      }
      await tx.addSignal(id, permitted);
      // Lists must not say that it is stopped while it only waits for a worker.
      if (signal.type === "run:resume" || signal.type === "run:retry") {
        const { label, actions } = executionControl({ ...summary, status: "queued", changes: "none" });
        await tx.updateRun({ ...summary, status: "queued", label, actions });
      }
    },
    { flush: true },
  );
  await engine.notice(id);
  return showRun(context, id);
}

export async function requireTask(
  context: Context,
  id: string,
  task: string,
  statuses: readonly string[],
): Promise<void> {
  await requireRun(context, id);
  const found = (await loadRun(context.store.read, id)).tasks.get(task);
  if (!found) throw new ReeveError("not_found", `Run ${id} has no task "${task}".`);
  if (!statuses.includes(found.status)) throw new ReeveError("conflict", `Task "${task}" is ${found.status}.`);
}

/** A message that no agent would read is refused, not lost. */
export async function requireListener(context: Context, id: string): Promise<void> {
  await requireRun(context, id);
  const { stage, tasks } = await loadRun(context.store.read, id);
  const hasWorkLeft = [...tasks.values()].some(
    ({ spec, status }) => "goal" in spec && status !== "completed" && status !== "skipped",
  );
  if (hasWorkLeft || stage === "new" || stage === "assessing" || stage === "fixing") return;
  throw new ReeveError("conflict", `No agent of ${id} has work left, so none would read that.`);
}

export async function waitForRun(context: Context, id: string): Promise<RunView> {
  await requireRun(context, id);
  const run = await context.engine.settle(id);
  return run ? viewOf(run) : showRun(context, id);
}
