import type { ToolStore } from "../../domain/ports/tools-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type ToolTables = object;

export async function createToolTables(_db: Database, _dialect: Dialect): Promise<void> {}

export function toolStore(_db: Database, _dialect: Dialect): ToolStore {
  return {};
}
