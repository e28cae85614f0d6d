import { requireUrlAllowed } from "../../domain/access.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { StoreReads, Transaction } from "../../domain/ports/store.ts";
import { DEFAULT_BOARD, type ProjectRecord, type ProjectSource, projectIdOf } from "../../domain/projects.ts";
import type { Context } from "../context.ts";
import { findProject, freeKey, holderOf, locationOf, noProject, projectRefFor, recordProject } from "../project.ts";

export interface ProjectFields {
  name?: string;
  key?: string;
  boards?: string[];
  approvers?: number;
  folder?: string;
  url?: string;
  ref?: string;
}

export async function loadProject(context: Context, named: string | undefined): Promise<ProjectRecord> {
  const { id } = await projectRefFor(context, named);
  const project = await findProject(context.store.read, context.principal, id);
  if (project) return project;
  throw new ReeveError("not_found", "This folder has no project yet. Its first item or run makes one.");
}

async function sourceFrom(context: Context, { folder, url, ref }: ProjectFields): Promise<ProjectSource | undefined> {
  if (folder !== undefined && url !== undefined) throw new ReeveError("invalid", "Give a folder or a url, not both.");
  const location = folder ?? url;
  if (location === undefined && ref !== undefined) throw new ReeveError("invalid", "A ref goes with a url.");
  if (location === undefined) return undefined;
  if (/^https?:\/\/[^/]*@|:\/\/[^/@]*:[^/]*@/.test(location)) {
    throw new ReeveError(
      "invalid",
      "The url holds a credential, which all who see the project would see. Take it out.",
    );
  }
  if (url !== undefined) requireUrlAllowed(context.principal, url);
  return locationOf(await context.workspaces.resolveSource(location, ref));
}

async function requireOwnNames(reads: StoreReads, { id, orgId, name, key }: ProjectRecord): Promise<void> {
  for (const text of [name, key]) {
    const holder = await holderOf(reads, orgId, text);
    if (holder && holder.id !== id)
      throw new ReeveError("conflict", `"${text}" is the name or key of another project.`);
  }
}

async function requireOwnSource(
  { items }: StoreReads,
  orgId: string,
  source: ProjectSource,
  id?: string,
): Promise<void> {
  const holder = await items.project(orgId, projectIdOf(orgId, source.location));
  if (!holder || holder.id === id) return;
  throw new ReeveError(
    "conflict",
    `${source.location} has a project already. Change it with \`reeve projects update\`.`,
  );
}

export async function createProject(context: Context, input: ProjectFields & { name: string }): Promise<ProjectRecord> {
  const { committer, clock, principal, newId } = context;
  const { orgId } = principal;
  const { name, boards = [DEFAULT_BOARD], approvers } = input;
  const source = await sourceFrom(context, input);
  const work = async (tx: Transaction): Promise<ProjectRecord> => {
    if (source) await requireOwnSource(tx, orgId, source);
    const id = source ? projectIdOf(orgId, source.location) : newId("project");
    const content = { name, key: input.key ?? (await freeKey(tx, orgId, name)), source, boards, approvers };
    const project = { id, orgId, ...content, archived: false, createdAt: clock.now() };
    await requireOwnNames(tx, project);
    await recordProject(tx, project, { type: "project:create", by: principal.id, content }, project.createdAt);
    return project;
  };
  return committer.commit(work, { flush: true });
}

async function changing(
  context: Context,
  named: string | undefined,
  change: (tx: Transaction, project: ProjectRecord) => Promise<ProjectRecord>,
): Promise<ProjectRecord> {
  const { id, orgId } = await loadProject(context, named);
  const work = async (tx: Transaction): Promise<ProjectRecord> => {
    const project = await tx.items.project(orgId, id);
    if (!project) throw noProject(id);
    return change(tx, project);
  };
  return context.committer.commit(work, { flush: true });
}

export async function updateProject(context: Context, input: ProjectFields & { id?: string }): Promise<ProjectRecord> {
  const { name, key, boards, approvers } = input;
  const given = Object.entries({ name, key, boards, approvers, source: await sourceFrom(context, input) });
  const content: Partial<ProjectRecord> = Object.fromEntries(given.filter(([, value]) => value !== undefined));
  if (Object.keys(content).length === 0) {
    throw new ReeveError("invalid", "Say what to change: name, key, boards, approvers, folder or url.");
  }
  return changing(context, input.id, async (tx, before) => {
    const project = { ...before, ...content };
    const { id: projectId, orgId } = project;
    await requireOwnNames(tx, project);
    if (content.source) await requireOwnSource(tx, orgId, content.source, projectId);
    for (const board of before.boards.filter((old) => !project.boards.includes(old))) {
      const [left] = await tx.items.list({ orgId, projectId, board }, { limit: 1 });
      if (left) throw new ReeveError("conflict", `The board ${board} still has items, such as ${left.item.id}.`);
    }
    await recordProject(
      tx,
      project,
      { type: "project:update", by: context.principal.id, content },
      context.clock.now(),
    );
    return project;
  });
}

export function archiveProject(context: Context, named: string, archived: boolean): Promise<ProjectRecord> {
  return changing(context, named, async (tx, before) => {
    if (before.archived === archived) return before;
    const project = { ...before, archived };
    const type = archived ? "project:archive" : "project:restore";
    await recordProject(tx, project, { type, by: context.principal.id }, context.clock.now());
    return project;
  });
}
