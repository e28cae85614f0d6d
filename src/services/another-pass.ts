import { ReeveError } from "../domain/errors.ts";
import { type RunState, workspaceSpecOf } from "../domain/run-state.ts";
import type { RunView } from "../domain/views.ts";
import { isRevisable } from "../engine/summary.ts";
import type { Context } from "./context.ts";
import { requireItemFree } from "./gateway.ts";
import { requireRun, showRun } from "./run-view.ts";

/** A completed run's copy has gone, so it is made again from the user's files with the run's changes merged in. */
async function restoreCopy({ workspaces, delivery }: Context, run: RunState): Promise<void> {
  if (run.halt?.status !== "completed" || run.request.mode === "direct") return;
  if (workspaces.shared && run.copy) {
    await workspaces.shared.attach(workspaceSpecOf(run), { touched: run.touchedWorkspace, written: run.writtenPaths });
    return;
  }
  await workspaces.remove(run.id);
  const copy = await workspaces.open(workspaceSpecOf(run));
  const files = run.changes?.files ?? [];
  // This lets the copy note what an ignored file held before.
  for (const { path } of files) if (run.writtenPaths.has(path)) await copy.locate(path, "write");
  await delivery.merge(run.request.source, copy, files);
}

/** Sends a reviewer's comments back to the agent, under the same grant. The checks then run again. */
export async function reviseRun(context: Context, id: string, feedback: string): Promise<RunView> {
  const { engine, store, principal, redactor } = context;
  const { summary } = await requireRun(context, id);
  await requireItemFree(store.read, summary, summary.workItemId);
  await engine.hold(id, async (run, record) => {
    if (!isRevisable(run)) {
      throw new ReeveError(
        "conflict",
        `${id} cannot take another pass. That needs an agent that has finished, and changes that are not applied.`,
      );
    }
    await restoreCopy(context, run);
    const by = principal.id;
    await record(
      { type: "run:revise", by, trust: principal.trust, content: redactor.text(feedback) },
      { type: "run:resume", cause: "person", by },
    );
  });
  engine.chore(engine.settle(id));
  return showRun(context, id);
}
