import type { ItemStore } from "../../domain/ports/items-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type ItemTables = object;

export async function createItemTables(_db: Database, _dialect: Dialect): Promise<void> {}

export function itemStore(_db: Database, _dialect: Dialect): ItemStore {
  return {};
}
