import type { StoreReads } from "../../domain/ports/store.ts";
import { type AgentUser, nearestFirst, withBuiltIns } from "../agents/usable.ts";

export async function assignableAgents({ agents }: StoreReads, user: AgentUser): Promise<string[]> {
  return withBuiltIns(nearestFirst(await agents.published(user), user)).map(({ name }) => name);
}
