import type { SearchStore } from "../../domain/ports/search-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type SearchTables = object;

export async function createSearchTables(_db: Database, _dialect: Dialect): Promise<void> {}

export function searchStore(_db: Database, _dialect: Dialect): SearchStore {
  return { async put() {}, async remove() {} };
}
