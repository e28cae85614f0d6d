import { ReeveError } from "../domain/errors.ts";
import { isActive } from "../domain/execution-control.ts";
import type { RunState } from "../domain/run-state.ts";
import type { RunView } from "../domain/views.ts";
import { noteAcceptedRoute } from "./agents/route.ts";
import { reflectOn } from "./behaviors/learning.ts";
import { noteAccepted } from "./behaviors/uses.ts";
import type { Context, Services } from "./context.ts";
import { noteRunOnItem } from "./items/runs.ts";
import { requireRun, showRun } from "./run-view.ts";

/** Applying a run finishes its item, and is the sign of acceptance that routing and retrieval learn from. */
export async function noteDelivery(services: Services, run: RunState, action: "apply" | "undo"): Promise<void> {
  const { orgId, projectId, workItemId: itemId, task } = run.request;
  const succeeded = run.halt?.status === "completed";
  if (itemId !== undefined && succeeded) {
    const what = action === "apply" ? "finished" : "undone";
    await services.committer.commit(
      (tx) => noteRunOnItem(tx, { orgId, itemId, runId: run.id, what }, services.clock.now()),
      { flush: true },
    );
  }
  if (action === "undo" || !succeeded) return;
  await noteAccepted(services, run);
  const threads = [...run.threads.values()].filter(({ parentCall }) => !parentCall);
  for (const { agent, request } of threads.slice(0, MAX_ROUTES_NOTED)) {
    await noteAcceptedRoute(services, { orgId, projectId, agent, request: threads.length === 1 ? task : request });
  }
}

const MAX_ROUTES_NOTED = 10;

/** Where a project wants it, the Strategist looks back on every run in which an agent worked. */
export async function learnFrom(services: Services, run: RunState, { wait }: { wait: boolean }): Promise<void> {
  const ended = run.halt?.status === "completed" || run.halt?.status === "failed";
  if (!ended || run.settings.learning.reflect !== "always" || run.request.intent !== "execute" || run.usage.turns === 0)
    return;
  const reflection = await reflectOn(services, run.id);
  if (reflection && wait) await services.engine.settle(reflection);
}

/** Records a reviewer's correction. Gives the Strategist's run on it, or the corrected run if the project wants none. */
export async function correctRun(context: Context, id: string, correction: string): Promise<RunView> {
  const { summary } = await requireRun(context, id);
  if (isActive(summary.status)) throw new ReeveError("conflict", `${id} has not ended. Steer it instead.`);
  const content = context.redactor.text(correction);
  const reflects = await context.engine.hold(id, async (run, record) => {
    await record({ type: "run:correct", by: context.principal.id, content });
    return run.settings.learning.reflect !== "never";
  });
  return showRun(context, (reflects ? await reflectOn(context, id, content) : undefined) ?? id);
}
