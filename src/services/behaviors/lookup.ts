import { canSee } from "../../domain/access.ts";
import type { Behavior, BehaviorView } from "../../domain/behaviors.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { BehaviorScope } from "../../domain/ports/behaviors-store.ts";
import type { Context } from "../context.ts";
import { projectRefFor } from "../project.ts";
import { findByName, versionOf } from "./records.ts";

export type ProjectRef = Awaited<ReturnType<typeof projectRefFor>>;

/** Finding the working folder's project reads the disk, which costs more than a search. Its id never changes. */
const workingProjects = new WeakMap<Context, ProjectRef>();

export async function projectOf(context: Context, named: string | undefined): Promise<ProjectRef> {
  if (named !== undefined) return projectRefFor(context, named);
  const project = workingProjects.get(context) ?? (await projectRefFor(context, undefined));
  workingProjects.set(context, project);
  return project;
}

export async function scopeFor(context: Context, named: string | undefined): Promise<BehaviorScope> {
  return { orgId: context.principal.orgId, projectId: (await projectOf(context, named)).id };
}

export interface Named {
  /** An id or a name. */
  id: string;
  project?: string;
}

export async function requireBehavior(context: Context, { id, project }: Named): Promise<Behavior> {
  const reads = context.store.read.behaviors;
  const behavior = (await reads.get(id)) ?? (await findByName(reads, await scopeFor(context, project), id));
  if (behavior && canSee(context.principal, behavior)) return behavior;
  throw new ReeveError("not_found", `There is no behavior "${id}".`);
}

export function requireVersion({ name, latestVersion }: Behavior, version: number): void {
  if (version > latestVersion)
    throw new ReeveError("not_found", `"${name}" has no version ${version}; its latest is ${latestVersion}.`);
}

export async function viewOf(context: Context, behavior: Behavior, version = behavior.version): Promise<BehaviorView> {
  const reads = context.store.read.behaviors;
  requireVersion(behavior, version);
  const { content } = await versionOf(reads, behavior.id, version);
  const versions = (await reads.versions(behavior.id)).map(({ content: _, ...rest }) => rest);
  const proposals = [];
  for (const proposal of await reads.proposals("behavior", behavior.id)) {
    const run = await context.store.read.run(proposal.runId);
    if (run && canSee(context.principal, run.summary)) proposals.push(proposal);
  }
  return { ...behavior, ...content, version, versions, proposals };
}
