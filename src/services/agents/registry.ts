import {
  type AgentContent,
  type AgentDefinition,
  type AgentDetail,
  type AgentRecord,
  type AgentStatus,
  type AgentVersion,
  type AgentView,
  unknownAgent,
  type Visibility,
} from "../../domain/agents.ts";
import { ReeveError } from "../../domain/errors.ts";
import { fingerprint } from "../../domain/json.ts";
import type { AgentReads, StoredAgent } from "../../domain/ports/agents-store.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import type { Source } from "../../domain/ports/workspace.ts";
import { BUILT_IN_AGENTS } from "../../knowledge/agents/built-in.ts";
import { canEditFiles } from "../../knowledge/agents/foreign-tools.ts";
import { roleFor } from "../../knowledge/agents/task.ts";
import type { Context } from "../context.ts";
import { ensureProject } from "../project.ts";
import {
  addVersion,
  audit,
  checkMayChange,
  contentOf,
  findAgent,
  newRecord,
  publishVersion,
  userIn,
  viewOf,
  viewOfBuiltIn,
} from "./records.ts";
import { type AgentUser, nearestFirst } from "./usable.ts";

/** An agent, by name or id, as it is seen from a project. */
export interface AgentRef {
  projectId: string;
  /** Of a project that may have no record yet. */
  source?: Source;
  id: string;
}

const BLANK = { description: "", prompt: "", capabilities: [], readOnly: false, limits: {} };

const builtInNamed = (name: string): AgentDefinition | undefined => BUILT_IN_AGENTS.find((each) => each.name === name);

async function notFound(reads: AgentReads, user: AgentUser, name: string): Promise<ReeveError> {
  if (builtInNamed(name))
    return new ReeveError("invalid", `${name} is built in. To replace it here, run: reeve agents update ${name}`);
  const own = nearestFirst(await reads.latest(user), user).map(({ definition }) => definition);
  return new ReeveError("not_found", `In this project ${unknownAgent(name, [...BUILT_IN_AGENTS, ...own])}.`);
}

function versionOf(record: AgentRecord, versions: readonly AgentVersion[], version: number): AgentVersion {
  const found = versions.find(({ definition }) => definition.version === version);
  if (found) return found;
  throw new ReeveError("not_found", `${record.name} has no version ${version}; its latest is ${record.latestVersion}.`);
}

function change(
  context: Context,
  { projectId, id }: AgentRef,
  work: (tx: Transaction, agent: StoredAgent) => Promise<StoredAgent>,
): Promise<AgentView> {
  const user = userIn(context, projectId);
  return context.committer.commit(
    async (tx) => {
      const agent = await findAgent(tx.agents, user, id);
      if (!agent) throw await notFound(tx.agents, user, id);
      checkMayChange(context, agent.record);
      return viewOf(await work(tx, agent));
    },
    { flush: true },
  );
}

export async function listAgents(context: Context, projectId: string, status?: AgentStatus): Promise<AgentView[]> {
  const user = userIn(context, projectId);
  const all = await context.store.read.agents.latest(user);
  const visible = new Set(nearestFirst(all, user));
  const own = all.filter((agent) => visible.has(agent)).map(viewOf);
  const replaced = new Set(own.filter((agent) => agent.status === "published").map(({ name }) => name));
  const builtIn = BUILT_IN_AGENTS.filter(({ name }) => !replaced.has(name)).map(viewOfBuiltIn);
  return [...own, ...builtIn].filter((agent) => status === undefined || agent.status === status);
}

export async function showAgent(context: Context, { projectId, id }: AgentRef, version?: number): Promise<AgentDetail> {
  const reads = context.store.read.agents;
  const user = userIn(context, projectId);
  const agent = await findAgent(reads, user, id);
  if (!agent) {
    const builtIn = builtInNamed(id);
    if (!builtIn) throw await notFound(reads, user, id);
    if ((version ?? builtIn.version) !== builtIn.version)
      throw new ReeveError("not_found", `${id} is built in, and has only version ${builtIn.version}.`);
    return { ...viewOfBuiltIn(builtIn), versions: [] };
  }
  const { record } = agent;
  const all = await reads.versions(record.id);
  const { definition, origin } = versionOf(record, all, version ?? record.latestVersion);
  const versions = all.map(({ definition, createdBy, createdAt }) => ({
    version: definition.version,
    createdBy,
    createdAt,
  }));
  return { ...viewOf({ record, definition }), ...origin, versions };
}

/** An agent that has no tool to edit with is read-only, unless its author says otherwise. */
function edited(base: AgentContent, changes: Partial<AgentContent>): AgentContent {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const content: AgentContent = { ...base, ...Object.fromEntries(given) };
  if (content.tools?.includes("*")) content.tools = undefined;
  if (content.model === "inherit") content.model = undefined;
  if (content.outside === "none") Object.assign(content, { outside: undefined, outsideFor: undefined });
  if (content.outsideFor && !content.outside)
    throw new ReeveError("invalid", "outsideFor needs outside, the program that does that work.");
  const changesTools = changes.tools !== undefined || changes.deniedTools !== undefined;
  if (changesTools && changes.readOnly === undefined && !canEditFiles(content)) content.readOnly = true;
  return content;
}

export function createAgent(
  context: Context,
  { projectId, source, id: name }: AgentRef,
  given: Partial<AgentContent>,
  { visibility, publish }: { visibility: Visibility; publish: boolean },
): Promise<AgentView> {
  const user = userIn(context, projectId);
  const content = edited({ ...BLANK, role: roleFor(given.capabilities ?? []) }, given);
  return context.committer.commit(
    async (tx) => {
      const record = newRecord(context, projectId, name, visibility);
      const namesakes = nearestFirst(await tx.agents.latest(user, name), user).map((agent) => agent.record);
      if (namesakes.some((other) => other.visibility === visibility && other.projectId === record.projectId))
        throw new ReeveError(
          "conflict",
          `There is already an agent "${name}". Change it with: reeve agents update ${name}`,
        );
      if (visibility !== "org") await ensureProject(tx, user.orgId, { id: projectId, source }, context.clock.now());
      const agent = await addVersion(context, tx, record, { name, content });
      return viewOf(publish ? await publishVersion(context, tx, agent) : agent);
    },
    { flush: true },
  );
}

/** Adds a version, unless nothing changes. A built-in agent gets a copy in the project. */
export async function updateAgent(
  context: Context,
  ref: AgentRef,
  changes: Partial<AgentContent>,
  publish: boolean,
): Promise<AgentView> {
  const builtIn = builtInNamed(ref.id);
  if (builtIn && !(await findAgent(context.store.read.agents, userIn(context, ref.projectId), ref.id)))
    return createAgent(context, ref, edited(contentOf(builtIn), changes), { visibility: "project", publish });
  return change(context, ref, async (tx, current) => {
    const { record, definition } = current;
    const content = edited(contentOf(definition), changes);
    const isSame = fingerprint(content) === fingerprint(contentOf(definition));
    const agent = isSame ? current : await addVersion(context, tx, record, { name: record.name, content });
    return publish ? publishVersion(context, tx, agent) : agent;
  });
}

export function publishAgent(context: Context, ref: AgentRef, version?: number): Promise<AgentView> {
  return change(context, ref, async (tx, { record }) => {
    const { definition } = versionOf(record, await tx.agents.versions(record.id), version ?? record.latestVersion);
    return publishVersion(context, tx, { record, definition });
  });
}

export function archiveAgent(context: Context, ref: AgentRef): Promise<AgentView> {
  return change(context, ref, async (tx, agent) => {
    if (agent.record.status === "archived") return agent;
    const updatedAt = context.clock.now();
    const record: AgentRecord = { ...agent.record, status: "archived", publishedVersion: null, updatedAt };
    await tx.agents.save(record);
    await tx.search.remove("agents", record.orgId, record.id);
    await audit(context, tx, record, "archive");
    return { ...agent, record };
  });
}

export function deleteAgent(context: Context, ref: AgentRef): Promise<AgentView> {
  return change(context, ref, async (tx, agent) => {
    const { id, name, status } = agent.record;
    if (status === "published")
      throw new ReeveError("conflict", `${name} is published. Archive it first: reeve agents archive ${name}`);
    await tx.agents.remove(id);
    await audit(context, tx, agent.record, "delete");
    return agent;
  });
}

/** Lets another project use a project's agent, or no longer. */
export function assignAgent(context: Context, ref: AgentRef, target: string, assigned: boolean): Promise<AgentView> {
  return change(context, ref, async (tx, agent) => {
    const { name, visibility, projectId, assignedTo } = agent.record;
    if (visibility === "org") throw new ReeveError("conflict", `${name} is org wide, so every project has it.`);
    if (projectId === target) throw new ReeveError("conflict", `${name} belongs to that project. Name another.`);
    if (assignedTo.includes(target) === assigned) return agent;
    const projects = assigned ? [...assignedTo, target] : assignedTo.filter((each) => each !== target);
    const record = { ...agent.record, assignedTo: projects, updatedAt: context.clock.now() };
    await tx.agents.save(record);
    await audit(context, tx, record, assigned ? "assign" : "unassign", { project: target });
    return { ...agent, record };
  });
}
