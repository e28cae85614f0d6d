import { canSee } from "../../domain/access.ts";
import type {
  AgentContent,
  AgentDefinition,
  AgentRecord,
  AgentView,
  ImportOrigin,
  Visibility,
} from "../../domain/agents.ts";
import { ReeveError } from "../../domain/errors.ts";
import { fingerprint, type JsonObject } from "../../domain/json.ts";
import type { AgentReads, StoredAgent } from "../../domain/ports/agents-store.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import { appendTo } from "../../engine/journal.ts";
import type { Context } from "../context.ts";
import { type AgentUser, nearestFirst } from "./usable.ts";

export function userIn({ principal }: Context, projectId: string): AgentUser {
  return { orgId: principal.orgId, projectId, principalId: principal.id };
}

export function viewOf({ record, definition }: StoredAgent): AgentView {
  const { id, status, visibility, publishedVersion, assignedTo } = record;
  return { id, ...definition, status, visibility, publishedVersion, assignedTo, builtIn: false };
}

export function viewOfBuiltIn(agent: AgentDefinition): AgentView {
  const { name: id, version: publishedVersion } = agent;
  return { id, ...agent, status: "published", visibility: "org", publishedVersion, assignedTo: [], builtIn: true };
}

/** By name or id, at its latest version. */
export async function findAgent(reads: AgentReads, user: AgentUser, named: string): Promise<StoredAgent | undefined> {
  const [byName] = nearestFirst(await reads.latest(user, named), user);
  return byName ?? nearestFirst(await reads.latest(user), user).find(({ record }) => record.id === named);
}

/** Someone who sees only some projects changes nothing that others use. */
export function checkMayChange({ principal }: Context, record: AgentRecord): void {
  if (record.projectId === null ? principal.projectIds : !canSee(principal, record))
    throw new ReeveError("denied", `${record.name} belongs to more than your projects, so you cannot change it.`);
}

export async function audit(
  context: Context,
  tx: Transaction,
  { id, orgId, projectId, name, visibility }: AgentRecord,
  verb: string,
  detail: JsonObject = {},
): Promise<void> {
  // Admins read the log, and cannot see a private agent. Its stream's id is enough to follow it by.
  const told = visibility === "private" ? { ...detail, file: undefined } : { name, ...detail };
  const event = { type: `agent:${verb}`, by: context.principal.id, ...told };
  await appendTo(tx, id, { orgId, projectId: projectId ?? "" }, [{ at: context.clock.now(), event }]);
}

export interface NewVersion {
  name: string;
  content: AgentContent;
  origin?: ImportOrigin;
}

export function newRecord(context: Context, projectId: string, name: string, visibility: Visibility): AgentRecord {
  return {
    id: context.newId("agent"),
    orgId: context.principal.orgId,
    projectId: visibility === "org" ? null : projectId,
    name,
    visibility,
    ownerId: context.principal.id,
    status: "draft",
    latestVersion: 0,
    publishedVersion: null,
    assignedTo: [],
    updatedAt: context.clock.now(),
  };
}

export function contentOf({ name: _name, version: _version, ...content }: AgentDefinition): AgentContent {
  return content;
}

export async function addVersion(
  context: Context,
  tx: Transaction,
  current: AgentRecord,
  { name, content, origin }: NewVersion,
): Promise<StoredAgent> {
  checkMayChange(context, current);
  const version = current.latestVersion + 1;
  const now = context.clock.now();
  const record = { ...current, latestVersion: version, updatedAt: now };
  // As it will be read back, with no undefined members.
  const definition: AgentDefinition = JSON.parse(JSON.stringify({ name, version, ...content }));
  await tx.agents.save(record);
  await tx.agents.addVersion(record, { definition, origin, createdBy: context.principal.id, createdAt: now });
  const detail = { version, hash: fingerprint(definition), ...(origin && { file: origin.file }) };
  await audit(context, tx, record, version === 1 ? "create" : "update", detail);
  return { record, definition };
}

/** From now on, runs use this version and routing can find it. */
export async function publishVersion(
  context: Context,
  tx: Transaction,
  { record: current, definition }: StoredAgent,
): Promise<StoredAgent> {
  checkMayChange(context, current);
  const { name, version, description, capabilities } = definition;
  if (current.publishedVersion === version) return { record: current, definition };
  const record: AgentRecord = {
    ...current,
    status: "published",
    publishedVersion: version,
    updatedAt: context.clock.now(),
  };
  const { id, orgId, projectId } = record;
  const text = [description, ...capabilities].join("\n");
  await tx.agents.save(record);
  await tx.search.put({ collection: "agents", id, orgId, projectId, name, text, examples: [] });
  await audit(context, tx, record, "publish", { version });
  return { record, definition };
}
