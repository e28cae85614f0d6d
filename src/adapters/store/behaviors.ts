import type { BehaviorStore } from "../../domain/ports/behaviors-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type BehaviorTables = object;

export async function createBehaviorTables(_db: Database, _dialect: Dialect): Promise<void> {}

export function behaviorStore(_db: Database, _dialect: Dialect): BehaviorStore {
  return {};
}
