import { sql } from "kysely";
import type { QueueReads } from "../../domain/ports/operations-store.ts";
import type { Database } from "./dialect.ts";
import { fromNow, leaseIsOver } from "./leases.ts";

const UNHELD = sql`runnable = 1 and lease_owner is null`;

export async function createQueueIndex(db: Database): Promise<void> {
  await sql`create index runs_in_line on runs (project_id, priority, created_at) where ${UNHELD}`.execute(db);
}

export function queueReads(db: Database): QueueReads {
  return {
    // It hops along the index from one project to the next, so a long backlog costs no more than a short one.
    async firstOfEachProject(now, except) {
      const first = db
        .selectFrom("runs")
        .select("id")
        .where(sql<boolean>`${UNHELD} and project_id = waiting.project`)
        .where(leaseIsOver(fromNow(now)))
        .where("id", "not in", except)
        .orderBy("priority")
        .orderBy("created_at")
        .limit(sql.lit(1));
      const { rows } = await sql<{ id: string; needs: string; priority: number }>`
        with recursive waiting (project) as (
          select min(project_id) from runs where ${UNHELD}
          union all
          select (select min(project_id) from runs where ${UNHELD} and project_id > waiting.project)
          from waiting where project is not null
        )
        select id, needs, priority from runs where id in (select ${first} from waiting) order by created_at`.execute(
        db,
      );
      return rows.map((row) => ({ ...row, needs: JSON.parse(row.needs) }));
    },
  };
}
