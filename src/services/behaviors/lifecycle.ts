import type { Behavior, BehaviorContent, BehaviorVersion } from "../../domain/behaviors.ts";
import { present, ReeveError } from "../../domain/errors.ts";
import { canonicalJson } from "../../domain/json.ts";
import { STARTERS } from "../../knowledge/behaviors/starters.ts";
import type { Context } from "../context.ts";
import { ensureProject } from "../project.ts";
import { type Named, type ProjectRef, requireBehavior, requireVersion } from "./lookup.ts";
import { addBehavior, addVersion, type Change, contentOf, findByName, record, reindex, versionOf } from "./records.ts";

export type Owner = Pick<Behavior, "orgId" | "projectId">;

/** One commit, in the caller's name. */
function asPerson<T>(context: Context, work: (change: Change) => Promise<T>, flush = true): Promise<T> {
  const { committer, clock, principal } = context;
  const label = { trust: principal.trust, sources: [`user:${principal.id}`] };
  return committer.commit((tx) => work({ tx, by: principal.id, at: clock.now(), label }), { flush });
}

/** What the whole org's agents are told is not for someone who sees only some of its projects. */
export function requireReach({ principal }: Context, projectId: string | null): void {
  if (projectId === null && principal.projectIds)
    throw new ReeveError("denied", "Only someone who sees every project may change the org's own behaviors.");
}

/** One commit that adds behaviors to a project, or with null to the org. */
export function addTo<T>(
  context: Context,
  project: ProjectRef | null,
  work: (change: Change, owner: Owner) => Promise<T>,
  flush = true,
): Promise<T> {
  const owner = { orgId: context.principal.orgId, projectId: project?.id ?? null };
  requireReach(context, owner.projectId);
  const add = async (change: Change): Promise<T> => {
    if (project?.source) await ensureProject(change.tx, owner.orgId, project, change.at);
    return work(change, owner);
  };
  return asPerson(context, add, flush);
}

/** Changes a behavior as it stands inside the commit, so that two people's decisions cannot cross. */
export async function changeBehavior(
  context: Context,
  named: Named,
  work: (change: Change, behavior: Behavior) => Promise<Behavior>,
): Promise<Behavior> {
  const { id, projectId } = await requireBehavior(context, named);
  requireReach(context, projectId);
  return asPerson(context, async (change) => work(change, present(await change.tx.behaviors.get(id), id)));
}

export function isPending({ status }: Behavior): boolean {
  return status === "draft" || status === "in_review";
}

function wrongState({ name, status }: Behavior, so: string): ReeveError {
  return new ReeveError("conflict", `"${name}" is ${status.replace("_", " ")}, so ${so}.`);
}

export function create(
  context: Context,
  project: ProjectRef | null,
  name: string,
  content: BehaviorContent,
  approved: boolean,
): Promise<Behavior> {
  const add = async (change: Change, { orgId, projectId }: Owner): Promise<Behavior> => {
    if (await change.tx.behaviors.named(orgId, projectId, name))
      throw new ReeveError("conflict", `There is already a behavior "${name}". Update it, or choose another name.`);
    const draft = await addBehavior(
      change,
      { id: context.newId("behavior"), orgId, projectId, name },
      content,
      "draft",
    );
    return approved ? approve(change, draft) : draft;
  };
  // Programs create thousands in a row. Unflushed, each still outlives a killed process.
  return addTo(context, project, add, false);
}

export async function holds({ tx }: Change, { id, version }: Behavior, content: BehaviorContent): Promise<boolean> {
  return canonicalJson((await versionOf(tx.behaviors, id, version)).content) === canonicalJson(content);
}

export function submit(change: Change, behavior: Behavior): Promise<Behavior> {
  if (behavior.status !== "draft") throw wrongState(behavior, "it has no draft to submit");
  return record(change, "submit", { ...behavior, status: "in_review" });
}

export async function update(
  context: Context,
  change: Change,
  behavior: Behavior,
  given: Partial<BehaviorContent>,
): Promise<Behavior> {
  const parts = Object.entries(given).filter(([, value]) => value !== undefined);
  if (parts.length === 0)
    throw new ReeveError("invalid", "Give a new description, instruction, examples, conditions or rules.");
  const current = await versionOf(change.tx.behaviors, behavior.id, behavior.version);
  const content = contentOf(context, { ...current.content, ...Object.fromEntries(parts) });
  return (await holds(change, behavior, content)) ? behavior : addVersion(change, behavior, content, "draft");
}

async function decide(
  { tx, by, at }: Change,
  behavior: Behavior,
  version: number,
  decision: Pick<NonNullable<BehaviorVersion["decision"]>, "verdict" | "reason">,
): Promise<BehaviorVersion> {
  const decided = { ...(await versionOf(tx.behaviors, behavior.id, version)), decision: { ...decision, by, at } };
  await tx.behaviors.saveVersion(behavior, decided);
  return decided;
}

/** Naming a version approves exactly the words that were read. An earlier one rolls back. */
export async function approve(change: Change, behavior: Behavior, version = behavior.version): Promise<Behavior> {
  requireVersion(behavior, version);
  if (version === behavior.approvedVersion)
    throw new ReeveError("conflict", `Version ${version} of "${behavior.name}" is already approved.`);
  const { description } = (await decide(change, behavior, version, { verdict: "approved" })).content;
  const laterOneWaits = isPending(behavior) && behavior.version > version;
  const shown = laterOneWaits ? behavior : { ...behavior, status: "approved" as const, version, description };
  const approved = await record(change, "approve", { ...shown, approvedVersion: version }, { version });
  await reindex(change.tx, approved);
  return approved;
}

/** The approved version, if there is one, is what the behavior is again. Otherwise it is a draft. */
export async function reject(
  change: Change,
  behavior: Behavior,
  reason: string | undefined,
  read = behavior.version,
): Promise<Behavior> {
  if (!isPending(behavior)) throw wrongState(behavior, "no version of it waits for a decision");
  if (read !== behavior.version) throw wrongState(behavior, `version ${behavior.version} waits, not version ${read}`);
  const { id, version, approvedVersion } = behavior;
  await decide(change, behavior, version, { verdict: "rejected", reason });
  if (approvedVersion === null) return record(change, "reject", { ...behavior, status: "draft" }, { reason });
  const { description } = (await versionOf(change.tx.behaviors, id, approvedVersion)).content;
  const restored = { ...behavior, status: "approved" as const, version: approvedVersion, description };
  return record(change, "reject", restored, { version, reason });
}

export async function deprecate(change: Change, behavior: Behavior, reason: string | undefined): Promise<Behavior> {
  if (behavior.status === "deprecated") throw wrongState(behavior, "there is nothing to do");
  const retired = { ...behavior, status: "deprecated" as const, approvedVersion: null };
  await reindex(change.tx, retired);
  return record(change, "deprecate", retired, { reason });
}

/** Returns those that it added. One whose name is taken, even by a deprecated behavior, is left as it is. */
export function installStarters(
  context: Context,
  projectId: string,
  source?: ProjectRef["source"],
): Promise<Behavior[]> {
  const scope = { orgId: context.principal.orgId, projectId };
  return addTo(context, { id: projectId, source }, async (change) => {
    const installed: Behavior[] = [];
    for (const { name, ...given } of STARTERS) {
      if (await findByName(change.tx.behaviors, scope, name)) continue;
      const identity = { id: context.newId("behavior"), ...scope, name };
      installed.push(await approve(change, await addBehavior(change, identity, contentOf(context, given), "draft")));
    }
    return installed;
  });
}
