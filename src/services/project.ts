import { canSee } from "../domain/access.ts";
import { ReeveError } from "../domain/errors.ts";
import { LOCAL_ORG } from "../domain/identity.ts";
import type { StoreReads, Transaction } from "../domain/ports/store.ts";
import type { Source } from "../domain/ports/workspace.ts";
import { DEFAULT_BOARD, type ProjectRecord, projectIdOf, suggestedKey, suggestedName } from "../domain/projects.ts";
import type { ExecutionRequest, Principal } from "../domain/request.ts";
import type { Settings } from "../domain/settings.ts";
import { appendTo } from "../engine/journal.ts";
import type { Caller, Context, Services } from "./context.ts";

/** What a run needs of its project. It may have no row yet: `ensureProject` makes that. */
export interface Project {
  id: string;
  source: Source;
  settings: Settings;
}

export function locationOf(source: Source): NonNullable<ExecutionRequest["source"]> {
  return source.kind === "remote" ? { location: source.url, ref: source.ref } : { location: source.path };
}

/** The host's MCP servers act with the host's credentials, so no other org has them. */
export async function settingsFor({ settings }: Services, source: Source, orgId = LOCAL_ORG): Promise<Settings> {
  const loaded = await settings.load(source.kind === "remote" ? undefined : source.path);
  return orgId === LOCAL_ORG ? loaded : { ...loaded, mcp: { servers: [], untrusted: [], problems: [] } };
}

/** The project of a folder or a remote repository: the one that is named, else the working folder. It makes no query. */
export async function resolveProject(
  services: Services & Partial<Caller>,
  named: ExecutionRequest["source"],
  orgId = services.principal?.orgId ?? LOCAL_ORG,
): Promise<Project> {
  const found = await services.workspaces.resolveSource(named?.location ?? services.workingFolder, named?.ref);
  // The host's git credentials would open its private repositories to another org.
  const source: Source = found.kind === "remote" && orgId !== LOCAL_ORG ? { ...found, anonymous: true } : found;
  return {
    id: projectIdOf(orgId, locationOf(source).location),
    source,
    settings: await settingsFor(services, source, orgId),
  };
}

/** A stored project by its id, name or key. */
export async function findProject(
  reads: StoreReads,
  principal: Principal,
  named: string,
): Promise<ProjectRecord | undefined> {
  const { orgId } = principal;
  const project = (await reads.items.project(orgId, named)) ?? (await holderOf(reads, orgId, named));
  return project && canSee(principal, { orgId, projectId: project.id }) ? project : undefined;
}

export function noProject(named: string | undefined): ReeveError {
  const problem = named === undefined ? "Name a project." : `There is no project "${named}".`;
  return new ReeveError("not_found", `${problem} \`reeve projects list\` shows them.`);
}

type Asker = Services & Pick<Caller, "principal">;

/** Away from the host, the working folder counts only as a stored project that the caller can see. */
async function workingProject(asker: Asker): Promise<ProjectRecord | undefined> {
  const { store, principal, workspaces, workingFolder } = asker;
  if (principal.orgId !== LOCAL_ORG) return undefined;
  const { location } = locationOf(await workspaces.resolveSource(workingFolder));
  const stored = await findProject(store.read, principal, projectIdOf(principal.orgId, location));
  return stored?.source?.location === location ? stored : undefined;
}

/** For a caller away from the host: the one that is named, else the working folder's, else their only one. */
export async function storedProject(asker: Asker, named: string | undefined): Promise<ProjectRecord> {
  const { store, principal } = asker;
  const found = await (named === undefined ? workingProject(asker) : findProject(store.read, principal, named));
  if (found) return found;
  const { orgId, projectIds } = principal;
  const [only, other] =
    named === undefined ? await store.read.items.projects({ orgId, projectIds, archived: false, limit: 2 }) : [];
  if (only && !other) return only;
  throw noProject(named);
}

/** A project with no source works on the working folder, which must not be a way into it. */
export async function openStored(asker: Asker, stored: ProjectRecord): Promise<Project> {
  if (!stored.source && !asker.principal.onHost && !(await workingProject(asker))) {
    const fix = `reeve projects update ${stored.key} --url URL`;
    throw new ReeveError("invalid", `The project ${stored.name} has no folder or git URL. \`${fix}\` gives it one.`);
  }
  return { ...(await resolveProject(asker, stored.source)), id: stored.id };
}

/** The project that an action is about: the one named by id, name or key, else the working folder's. */
export async function projectFor(context: Context, named: string | undefined): Promise<Project> {
  const { store, principal } = context;
  if (!principal.onHost) return openStored(context, await storedProject(context, named));
  const stored = named === undefined ? undefined : await findProject(store.read, principal, named);
  if (stored) return openStored(context, stored);
  const here = await resolveProject(context, undefined);
  if ((named ?? here.id) === here.id && canSee(principal, { orgId: principal.orgId, projectId: here.id })) return here;
  throw noProject(named);
}

/** Like `projectFor`, for work on Reeve's own records: a stored project's folder need not be there. */
export async function projectRefFor(
  context: Context,
  named: string | undefined,
): Promise<{ id: string; source?: Source }> {
  if (!context.principal.onHost) return { id: (await storedProject(context, named)).id };
  const stored = named === undefined ? undefined : await findProject(context.store.read, context.principal, named);
  return stored ? { id: stored.id } : projectFor(context, named);
}

/** Names and keys are both looked up, so one project's name may not be another's key. */
export async function holderOf({ items }: StoreReads, orgId: string, text: string): Promise<ProjectRecord | undefined> {
  return (await items.projectNamed(orgId, text)) ?? items.projectWithKey(orgId, text.toUpperCase());
}

async function firstFree(
  variant: (number: number) => string,
  holder: (text: string) => Promise<unknown>,
): Promise<string> {
  let number = 1;
  while (await holder(variant(number))) number++;
  return variant(number);
}

export function freeKey(reads: StoreReads, orgId: string, name: string): Promise<string> {
  const key = suggestedKey(name);
  return firstFree(
    (number) => (number === 1 ? key : `${key}${number}`),
    (text) => holderOf(reads, orgId, text),
  );
}

export type ProjectEvent = { by: string } & (
  | { type: "project:create" | "project:update"; content: Partial<ProjectRecord> }
  | { type: "project:archive" | "project:restore" }
);

export async function recordProject(
  tx: Transaction,
  project: ProjectRecord,
  event: ProjectEvent,
  at: number,
): Promise<void> {
  await tx.items.saveProject(project);
  await appendTo(tx, project.id, { orgId: project.orgId, projectId: project.id }, [{ at, event }]);
}

export function requireUnarchived({ archived, name, key }: ProjectRecord): void {
  if (!archived) return;
  throw new ReeveError(
    "conflict",
    `The project ${name} is archived. \`reeve projects archive ${key} --restore\` brings it back.`,
  );
}

/** Call it in the transaction that first stores something for a project. It refuses an archived one. */
export async function ensureProject(
  tx: Transaction,
  orgId: string,
  { id, source }: { id: string; source?: Source },
  at: number,
): Promise<ProjectRecord> {
  const stored = await tx.items.project(orgId, id);
  if (stored) {
    requireUnarchived(stored);
    return stored;
  }
  if (!source) throw noProject(id);
  const wanted = suggestedName(locationOf(source).location);
  const name = await firstFree(
    (number) => (number === 1 ? wanted : `${wanted}-${number}`),
    (text) => holderOf(tx, orgId, text),
  );
  const content = { name, key: await freeKey(tx, orgId, wanted), source: locationOf(source), boards: [DEFAULT_BOARD] };
  const project = { id, orgId, ...content, archived: false, createdAt: at };
  await recordProject(tx, project, { type: "project:create", by: "reeve", content }, at);
  return project;
}
