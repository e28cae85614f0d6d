import type { OperationsStore } from "../../domain/ports/operations-store.ts";
import { backupStore } from "./backup.ts";
import type { Database, Dialect } from "./dialect.ts";
import { metricReads } from "./metrics.ts";
import { queueReads } from "./queue.ts";
import { retentionStore } from "./retention.ts";
import { postgresUpkeep, sqliteUpkeep } from "./upkeep-dialects.ts";

export function operationsStore(db: Database, dialect: Dialect): OperationsStore {
  const upkeep = dialect.concurrent ? postgresUpkeep : sqliteUpkeep;
  return {
    metrics: metricReads(db, upkeep),
    queue: queueReads(db),
    backup: backupStore(db, dialect, upkeep),
    retention: retentionStore(db, upkeep),
  };
}
