import type { AgentStore } from "../../domain/ports/agents-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type AgentTables = object;

export async function createAgentTables(_db: Database, _dialect: Dialect): Promise<void> {}

export function agentStore(_db: Database, _dialect: Dialect): AgentStore {
  return {};
}
