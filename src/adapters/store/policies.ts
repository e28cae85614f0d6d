import type { PolicyStore } from "../../domain/ports/policies-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type PolicyTables = object;

export async function createPolicyTables(_db: Database, _dialect: Dialect): Promise<void> {}

export function policyStore(_db: Database, _dialect: Dialect): PolicyStore {
  return {};
}
