import type { TriggerStore } from "../../domain/ports/triggers-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type TriggerTables = object;

export async function createTriggerTables(_db: Database): Promise<void> {}

export function triggerStore(_db: Database, _dialect: Dialect): TriggerStore {
  return {};
}
