import { isAbsolute } from "node:path";
import { canSee } from "../../domain/access.ts";
import { ReeveError } from "../../domain/errors.ts";
import { projectIdOf } from "../../domain/projects.ts";
import type { Context } from "../context.ts";
import { findItem } from "../items/records.ts";
import { findPlan } from "../plan-store.ts";
import { findProject, locationOf, storedProject } from "../project.ts";

/** Where an action takes effect. With no project, it is about the whole org, or about nothing that exists. */
export interface Target {
  projectId?: string;
  folder?: string;
  conversationId?: string;
}

type Input = Record<string, unknown>;
type Owned = { orgId: string; projectId: string | null };

export const textIn = (input: Input, key: string): string | undefined =>
  typeof input[key] === "string" ? input[key] : undefined;

async function ownerOf({ store: { read }, principal }: Context, group: string, id: string): Promise<Owned | undefined> {
  switch (group) {
    case "items":
      return findItem(read, principal, id);
    case "runs":
      return (await read.run(id))?.summary;
    case "plans":
      return findPlan(read, principal.orgId, id);
    case "inbox":
      return read.inboxEntry(id);
    case "attachments":
      return read.chat.attachment(id);
    case "chat":
      return (await read.chat.conversation(id)) ?? read.chat.approval(id);
    case "schedules":
    case "triggers":
      return read.automations.get(id);
    default:
      return undefined;
  }
}

async function folderTarget({ workspaces, principal, workingFolder }: Context, named?: string): Promise<Target> {
  const source = await workspaces.resolveSource(named ?? workingFolder);
  const { location } = locationOf(source);
  return { projectId: projectIdOf(principal.orgId, location), folder: source.kind === "remote" ? undefined : location };
}

export async function projectTarget(context: Context, named: string): Promise<Target> {
  const project = await findProject(context.store.read, context.principal, named);
  if (!project) {
    const here = context.principal.onHost ? await folderTarget(context) : {};
    return here.projectId === named ? here : {};
  }
  const { id: projectId, source } = project;
  if (!source) return { projectId, folder: (await folderTarget(context)).folder };
  return { projectId, folder: isAbsolute(source.location) ? source.location : undefined };
}

async function defaultTarget(context: Context, input: Input): Promise<Target> {
  try {
    if (context.principal.onHost) return await folderTarget(context, textIn(input, "source"));
    return await projectTarget(context, (await storedProject(context, undefined)).id);
  } catch (error) {
    // If the action needs a project, it will say itself why there is none.
    if (error instanceof ReeveError) return {};
    throw error;
  }
}

/** The project of the thing that the input names, else the one that it names, else the caller's usual one. */
export async function targetOf(context: Context, group: string, input: Input, takesProject: boolean): Promise<Target> {
  const conversationId = textIn(input, group === "chat" ? "id" : "conversation");
  const named = [
    [group, textIn(input, "id")],
    ["items", textIn(input, "item")],
    ["runs", textIn(input, "run")],
    ["chat", conversationId],
  ] as const;
  for (const [kind, id] of named) {
    const owner = id === undefined ? undefined : await ownerOf(context, kind, id);
    if (owner && canSee(context.principal, owner))
      return { ...(owner.projectId && (await projectTarget(context, owner.projectId))), conversationId };
  }
  const project = textIn(input, group === "projects" ? "id" : "project");
  if (project !== undefined) return projectTarget(context, project);
  return takesProject ? defaultTarget(context, input) : {};
}
