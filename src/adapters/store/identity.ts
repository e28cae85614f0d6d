import type { IdentityStore } from "../../domain/ports/identity-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type IdentityTables = object;

export async function createIdentityTables(_db: Database, _dialect: Dialect): Promise<void> {}

export function identityStore(_db: Database, _dialect: Dialect): IdentityStore {
  return {};
}
