import type { AuditStore } from "../../domain/ports/audit-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type AuditTables = object;

export async function createAuditTables(_db: Database, _dialect: Dialect): Promise<void> {}

export function auditStore(_db: Database, _dialect: Dialect): AuditStore {
  return {};
}
