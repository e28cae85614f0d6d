import { ReeveError } from "../domain/errors.ts";
import { isActive, statusOf } from "../domain/execution-control.ts";
import { DAY_MS } from "../domain/identity.ts";
import type { ChangeSet } from "../domain/ports/workspace.ts";
import { type RunState, workspaceSpecOf } from "../domain/run-state.ts";
import type { Services } from "./context.ts";

export const KEEP_COPY_DAYS = 7;

/** What the run has changed: as recorded, or else as its copy stands now. */
export async function changesOf({ workspaces }: Services, run: RunState): Promise<ChangeSet> {
  if (run.changes) return run.changes;
  const captured = run.touchedWorkspace
    ? await workspaces.capture(workspaceSpecOf(run), [...run.writtenPaths])
    : undefined;
  return captured ?? { head: null, files: [] };
}

/** A completed run's changes are in the store, so its copy can go. Old copies of other runs go with it. */
export async function tidyAfter(services: Services, run: RunState): Promise<void> {
  const usedFiles =
    [...run.calls.values()].some(({ tool }) => services.tools.get(tool)?.lane) ||
    [...run.threads.values()].some(({ assignment }) => assignment?.outside);
  if (!usedFiles) return;
  await services.workspaces.remove(run.id);
  await removeCopies(services, KEEP_COPY_DAYS);
}

/** Removes the copies of runs that ended at least `days` ago. Their diffs stay; they can no longer be retried. */
export async function removeCopies(services: Services, days: number): Promise<string[]> {
  const { workspaces, store, engine, clock } = services;
  const removed: string[] = [];
  for (const id of await workspaces.list()) {
    const row = await store.read.run(id);
    if (!row || row.runnable || row.leaseUntil > clock.now() || isActive(row.summary.status)) continue;
    if (row.summary.status === "completed") await workspaces.remove(id);
    else if (clock.now() - row.summary.updatedAt < days * DAY_MS) continue;
    else {
      await engine.hold(id, async (run, record) => {
        if (isActive(statusOf(run))) throw new ReeveError("conflict", `Run ${id} has been started again.`);
        if (!run.copyRemoved)
          await record({ type: "changes:record", content: await changesOf(services, run) }, { type: "copy:remove" });
        await workspaces.remove(id);
      });
    }
    removed.push(id);
  }
  return removed;
}
