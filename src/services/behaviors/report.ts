import type { Behavior, BehaviorReport, BehaviorUse, VersionReport } from "../../domain/behaviors.ts";
import type { BehaviorScope } from "../../domain/ports/behaviors-store.ts";
import { isLearningTask } from "../../knowledge/behaviors/reflection.ts";
import { compare, type RunOutcome } from "../../knowledge/behaviors/statistics.ts";
import type { Services } from "../context.ts";

const MAX_RUNS = 20_000;

/** The project's runs in which an agent worked to an end. One that a person cancelled says nothing either way. */
async function outcomesOf({ store }: Services, { orgId, projectId }: BehaviorScope): Promise<Map<string, RunOutcome>> {
  const runs = await store.read.runs({ orgId, projectIds: [projectId], limit: MAX_RUNS });
  const outcomes = new Map<string, RunOutcome>();
  for (const { id, runType, status, usage, task } of runs) {
    const ended = status === "completed" || status === "failed";
    if (ended && runType === "execute" && usage.turns > 0 && !isLearningTask(task))
      outcomes.set(id, { succeeded: status === "completed", tokens: usage.inputTokens + usage.outputTokens });
  }
  return outcomes;
}

/** Runs drawn with different odds are not comparable, so a trial is the runs of one share: the one that held out most. */
function trialOf(uses: readonly BehaviorUse[]): BehaviorUse[] {
  const counts = new Map<number, number>();
  for (const { holdout, heldOut } of uses) if (heldOut) counts.set(holdout, (counts.get(holdout) ?? 0) + 1);
  const [share] = [...counts].sort(([, a], [, b]) => b - a)[0] ?? [];
  return uses.filter(({ holdout }) => holdout === share);
}

function reportVersion(
  version: number,
  uses: readonly BehaviorUse[],
  outcomes: ReadonlyMap<string, RunOutcome>,
): VersionReport {
  const outcomesFor = (some: readonly BehaviorUse[]): RunOutcome[] =>
    some.flatMap(({ runId }) => outcomes.get(runId) ?? []);
  const own = uses.filter((use) => use.version === version && outcomes.has(use.runId));
  const trial = trialOf(own);
  if (trial.length > 0) {
    const arm = (heldOut: boolean): RunOutcome[] => outcomesFor(trial.filter((use) => use.heldOut === heldOut));
    return compare(version, "randomised", arm(false), arm(true));
  }
  const given = new Set(uses.filter(({ heldOut }) => !heldOut).map(({ runId }) => runId));
  const others = [...outcomes].filter(([runId]) => !given.has(runId)).map(([, outcome]) => outcome);
  return compare(version, "observational", outcomesFor(own), others);
}

/** For each version that has been in force, how the project's runs went with it and without. */
export async function report(
  services: Services,
  scope: BehaviorScope,
  behaviors: readonly Behavior[],
): Promise<BehaviorReport[]> {
  const outcomes = await outcomesOf(services, scope);
  const reports: BehaviorReport[] = [];
  for (const { id, name, approvedVersion } of behaviors) {
    const uses = await services.store.read.behaviors.uses("behavior", id);
    const versions = new Set(uses.map(({ version }) => version));
    if (approvedVersion !== null) versions.add(approvedVersion);
    const ordered = [...versions].sort((a, b) => a - b);
    reports.push({ id, name, versions: ordered.map((version) => reportVersion(version, uses, outcomes)) });
  }
  return reports;
}
