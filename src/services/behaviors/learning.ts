import { canSee } from "../../domain/access.ts";
import type { Behavior, BehaviorView } from "../../domain/behaviors.ts";
import { present, ReeveError } from "../../domain/errors.ts";
import { isWorking } from "../../domain/execution-control.ts";
import { fingerprint } from "../../domain/json.ts";
import type { ExecutionRequest } from "../../domain/request.ts";
import { type RunState, startingLabel } from "../../domain/run-state.ts";
import { mergeLabels } from "../../domain/trust.ts";
import type { RunView } from "../../domain/views.ts";
import { loadRun } from "../../engine/journal.ts";
import { isLearningTask, reflectionTask, reviewTask } from "../../knowledge/behaviors/reflection.ts";
import type { Caller, Context, Services } from "../context.ts";
import { startRun } from "../gateway.ts";
import { locationOf, projectFor } from "../project.ts";
import { waitForRun } from "../run-control.ts";
import { requireRun } from "../run-view.ts";
import { projectOfRun } from "../toolbox.ts";
import { changeBehavior, requireReach } from "./lifecycle.ts";
import { type Named, requireBehavior, viewOf } from "./lookup.ts";
import { record, versionOf } from "./records.ts";
import { searchBehaviors } from "./retrieve.ts";

/** Nobody is watching most of these runs, and they have little to read. */
const BUDGET = { turns: 15, usd: 1, minutes: 15 };
const MAX_SIMILAR = 8;

async function reflectionOf(
  services: Services,
  run: RunState,
  correction: string | undefined,
  { principal, surface }: Caller,
): Promise<ExecutionRequest> {
  const { orgId, projectId, task, source, model } = run.request;
  const similar = await searchBehaviors(services, run.request, `${correction ?? ""} ${task}`, MAX_SIMILAR);
  const known = similar.map(({ behavior }) => behavior);
  const seen = [...run.threads.values(), ...run.tasks.values(), ...run.calls.values()].map(({ label }) => label);
  // The record quotes failed calls, whose results no model may have seen.
  const results = [...run.calls.values()].flatMap(({ outcome }) =>
    outcome ? [{ trust: outcome.trust, sources: outcome.sources ?? [] }] : [],
  );
  return {
    task: reflectionTask(run, correction, known),
    intent: "execute",
    agent: "strategist",
    surface,
    principal,
    orgId,
    projectId,
    source: locationOf(source),
    model,
    budget: BUDGET,
    basedOn: { runId: run.id, label: [...seen, ...results].reduce(mergeLabels, startingLabel(run)) },
  };
}

/**
 * Starts the Strategist on a run, in the name of whoever started that, and gives the new run's id. The same run and
 * correction start it once. A run that is itself a reflection or a review starts none, or there would be no end.
 * Nor does one that outside agents or tools did with no model set: the Strategist would have none to think with.
 */
export async function reflectOn(services: Services, runId: string, correction?: string): Promise<string | undefined> {
  const { read } = services.store;
  const run = await loadRun(read, runId);
  if (isLearningTask(run.request.task)) return undefined;
  if ((run.request.model ?? (await projectOfRun(services, run)).settings.model) === undefined) return undefined;
  const idempotencyKey = `reflect:${runId}:${fingerprint(correction)}`;
  const earlier = await read.runByKey(run.request.orgId, idempotencyKey);
  if (earlier) return earlier.id;
  const request = await reflectionOf(services, run, correction, run.request);
  return (await startRun(services, { ...request, idempotencyKey })).id;
}

export async function reflect(
  context: Context,
  runId: string,
  correction: string | undefined,
): Promise<{ run: RunView; proposals: BehaviorView[] }> {
  const { read } = context.store;
  const { summary } = await requireRun(context, runId);
  if (!canSee(context.principal, summary)) throw new ReeveError("not_found", `There is no run "${runId}".`);
  if (isWorking(summary.status))
    throw new ReeveError("conflict", `${runId} is still at work. Steer it, or reflect once it has stopped.`);
  const request = await reflectionOf(context, await loadRun(read, runId), correction, context);
  const run = await waitForRun(context, (await startRun(context, request)).id);
  const proposals = [];
  for (const { behaviorId, version } of await read.behaviors.proposals("run", run.id))
    proposals.push(await viewOf(context, present(await read.behaviors.get(behaviorId), behaviorId), version));
  return { run, proposals };
}

/** A Teacher's comment on the version that is shown. It decides nothing. */
export async function review(context: Context, named: Named): Promise<{ run: RunView; behavior: BehaviorView }> {
  const { principal, surface, store } = context;
  const behavior = await requireBehavior(context, named);
  requireReach(context, behavior.projectId);
  const { id, orgId, name, version } = behavior;
  const { content, label } = await versionOf(store.read.behaviors, id, version);
  const project = await projectFor(context, named.project);
  const found = await searchBehaviors(context, { orgId, projectId: project.id }, content.description, MAX_SIMILAR);
  const similar = found.map((hit) => hit.behavior).filter((other) => other.id !== id);
  const started = await startRun(context, {
    task: reviewTask(name, content, similar),
    intent: "execute",
    agent: "reviewer",
    surface,
    principal,
    orgId,
    projectId: project.id,
    source: locationOf(project.source),
    budget: BUDGET,
    basedOn: { label },
  });
  const run = await waitForRun(context, started.id);
  const commented = run.status === "completed" ? await addComment(context, behavior, run) : behavior;
  return { run, behavior: await viewOf(context, commented, version) };
}

function addComment(context: Context, { id, version }: Behavior, run: RunView): Promise<Behavior> {
  return changeBehavior(context, { id }, async (change, behavior) => {
    const reviewed = await versionOf(change.tx.behaviors, id, version);
    const comment = { runId: run.id, text: run.answer ?? "", at: change.at };
    await change.tx.behaviors.saveVersion(behavior, { ...reviewed, comments: [...reviewed.comments, comment] });
    return record(change, "comment", behavior, { version, content: comment });
  });
}
