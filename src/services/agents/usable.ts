import type { AgentDefinition, AgentRecord } from "../../domain/agents.ts";
import type { AgentPlace, StoredAgent } from "../../domain/ports/agents-store.ts";
import { BUILT_IN_AGENTS } from "../../knowledge/agents/built-in.ts";
import type { Services } from "../context.ts";

export interface AgentUser extends AgentPlace {
  principalId: string;
}

/** Of agents with one name, a person's own wins, then the project's, then one assigned to it, then the org's. */
export function nearestFirst(agents: readonly StoredAgent[], { projectId, principalId }: AgentUser): StoredAgent[] {
  const distance = (record: AgentRecord): number => {
    if (record.visibility === "private") return 0;
    if (record.visibility === "org") return 3;
    return record.projectId === projectId ? 1 : 2;
  };
  return agents
    .filter(({ record }) => record.visibility !== "private" || record.ownerId === principalId)
    .sort((a, b) => distance(a.record) - distance(b.record));
}

export async function publishedAgents({ store }: Services, user: AgentUser): Promise<StoredAgent[]> {
  const agents = nearestFirst(await store.read.agents.published(user), user);
  const nearest = new Map(agents.toReversed().map((agent) => [agent.record.name, agent]));
  return [...nearest.values()].sort((a, b) => (a.record.name < b.record.name ? -1 : 1));
}

/** A published agent takes the place of the built-in one with its name. */
export function withBuiltIns(published: readonly StoredAgent[]): AgentDefinition[] {
  const all = [...BUILT_IN_AGENTS, ...published.map(({ definition }) => definition)];
  return [...new Map(all.map((agent) => [agent.name, agent])).values()];
}

/** The built-in and published agents that this person may use in this project. */
export async function usableAgents(services: Services, user: AgentUser): Promise<AgentDefinition[]> {
  return withBuiltIns(await publishedAgents(services, user));
}
