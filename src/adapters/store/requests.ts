import type { RequestStore } from "../../domain/ports/requests-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type RequestTables = object;

export async function createRequestTables(_db: Database, _dialect: Dialect): Promise<void> {}

export function requestStore(_db: Database, _dialect: Dialect): RequestStore {
  return {};
}
