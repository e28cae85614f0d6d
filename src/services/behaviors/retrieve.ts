import type { Behavior, SuppliedBehavior } from "../../domain/behaviors.ts";
import { sha256 } from "../../domain/json.ts";
import type { BehaviorReads, BehaviorScope } from "../../domain/ports/behaviors-store.ts";
import { type Fit, fitOf, type Situation } from "../../knowledge/behaviors/conditions.ts";
import type { Services } from "../context.ts";
import { search } from "../search.ts";
import { versionOf } from "./records.ts";

export interface BehaviorRequest extends BehaviorScope, Situation {
  runId: string;
  request: string;
  /** The share of runs that go without each behavior. */
  holdout?: number;
}

const MAX_STANDING = 8;
const MAX_BY_WORDS = 4;
/** More than are given, since conditions rule some out. */
const MAX_HITS = 30;
const MIN_RELEVANCE = 0.3;
const BONUS: Record<Fit, number> = { excluded: 0, by_words: 0, possible: MIN_RELEVANCE, named: 1 };

export const isApproved = ({ approvedVersion }: Behavior): boolean => approvedVersion !== null;

/** A project's approved behavior stands in for the org's of the same name. */
async function isOverridden(reads: BehaviorReads, scope: BehaviorScope, behavior: Behavior): Promise<boolean> {
  const own = behavior.projectId === null && (await reads.named(scope.orgId, scope.projectId, behavior.name));
  return Boolean(own && isApproved(own));
}

/** The approved behaviors that match some words, best first, whatever their conditions. */
export async function searchBehaviors(
  services: Services,
  scope: BehaviorScope,
  text: string,
  limit: number,
): Promise<{ behavior: Behavior; score: number; relevance: number }[]> {
  const { orgId, projectId } = scope;
  const reads = services.store.read.behaviors;
  const hits = await search(services, { collection: "behaviors", orgId, projectIds: [projectId], text, limit });
  const found = [];
  for (const { id, score, relevance } of hits) {
    const behavior = await reads.get(id);
    if (behavior && !(await isOverridden(reads, scope, behavior))) found.push({ behavior, score, relevance });
  }
  return found;
}

/** The same for every task of a run, and after a crash. */
function isHeldOut(runId: string, behaviorId: string, share: number): boolean {
  return share > 0 && Number.parseInt(sha256(`${runId}\n${behaviorId}`).slice(0, 8), 16) / 2 ** 32 < share;
}

/** What a task is told. One that is held out leaves its place empty, so that nothing else differs between the arms. */
export async function retrieveBehaviors(
  services: Services,
  query: BehaviorRequest,
): Promise<{ given: SuppliedBehavior[]; heldOut: SuppliedBehavior[] }> {
  const { orgId, projectId, runId, request: text, holdout = 0 } = query;
  const reads = services.store.read.behaviors;
  if (!(await reads.anyApproved(query))) return { given: [], heldOut: [] };

  async function best(scores: Iterable<[string, number]>, count: number): Promise<SuppliedBehavior[]> {
    const supplied: SuppliedBehavior[] = [];
    for (const [id, score] of [...scores].sort(([, a], [, b]) => b - a)) {
      if (supplied.length === count) break;
      const behavior = await reads.get(id);
      if (!behavior?.approvedVersion || (await isOverridden(reads, query, behavior))) continue;
      const { version, content } = await versionOf(reads, id, behavior.approvedVersion);
      const { description, instruction, rules, conditions } = content;
      if (fitOf(conditions, query) === "excluded") continue;
      const { roles } = conditions;
      const { name } = behavior;
      const files = content.files && Object.keys(content.files);
      supplied.push({ id, name, version, description, instruction, rules, files, score, roles, holdout });
    }
    return supplied;
  }

  const hits = await search(services, {
    collection: "behaviors",
    orgId,
    projectIds: [projectId],
    text,
    limit: MAX_HITS,
  });
  const byWords = new Map(
    hits.filter(({ relevance }) => relevance >= MIN_RELEVANCE).map(({ id, relevance }) => [id, relevance]),
  );
  const standing = new Map<string, number>();
  for (const { id, conditions } of await reads.standing(query)) {
    const fit = fitOf(conditions, query);
    if (fit !== "excluded") standing.set(id, BONUS[fit] + (byWords.get(id) ?? 0));
    byWords.delete(id);
  }
  const chosen = [...(await best(standing, MAX_STANDING)), ...(await best(byWords, MAX_BY_WORDS))];
  chosen.sort((a, b) => b.score - a.score);
  const heldOut = chosen.filter(({ id }) => isHeldOut(runId, id, holdout));
  return { given: chosen.filter((behavior) => !heldOut.includes(behavior)), heldOut };
}
