import { sql } from "kysely";
import type { MetricReads } from "../../domain/ports/operations-store.ts";
import type { Database } from "./dialect.ts";
import { leaseIsOver } from "./leases.ts";
import type { Upkeep } from "./upkeep-dialects.ts";

const SUMMED = ["turns", "inputTokens", "cachedInputTokens", "outputTokens", "usd"] as const;

export function metricReads(db: Database, { usage }: Upkeep): MetricReads {
  const count = sql<number>`count(*)`;
  return {
    async figures() {
      const runs = await db
        .selectFrom("runs")
        .select(["status", count.as("runs")])
        .select(SUMMED.map((field) => sql<number>`coalesce(sum(${usage(field)}), 0)`.as(field)))
        .groupBy("status")
        .execute();
      // Literals, so that the partial indexes apply.
      const queue = await db
        .selectFrom("runs")
        .select([count.as("queued"), sql<number | null>`min(created_at)`.as("oldestQueuedAt")])
        .where("runnable", "=", sql.lit(1))
        .where(leaseIsOver(0))
        .executeTakeFirstOrThrow();
      const inbox = await db
        .selectFrom("inbox")
        .select(count.as("inbox"))
        .where("status", "=", sql.lit("open"))
        .executeTakeFirstOrThrow();
      return { runs, ...queue, ...inbox };
    },
  };
}
