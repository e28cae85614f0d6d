import type { MemoryStore } from "../../domain/ports/memory-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type MemoryTables = object;

export async function createMemoryTables(_db: Database, _dialect: Dialect): Promise<void> {}

export function memoryStore(_db: Database, _dialect: Dialect): MemoryStore {
  return {};
}
