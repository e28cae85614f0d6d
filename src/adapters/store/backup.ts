import { sql } from "kysely";
import { ReeveError } from "../../domain/errors.ts";
import { isActive, RUN_STATUSES } from "../../domain/execution-control.ts";
import type { BackupStore, TableRows } from "../../domain/ports/operations-store.ts";
import type { Database, Dialect } from "./dialect.ts";
import { searchStore } from "./search.ts";
import type { TableShape, Upkeep } from "./upkeep-dialects.ts";

/** The first is made with the tables, and the second with the search index. */
const NOT_COPIED = ["migrations", "search_shelves"];

export async function copiedTables(db: Database, upkeep: Upkeep): Promise<TableShape[]> {
  return (await upkeep.tables(db)).filter(({ name }) => !NOT_COPIED.includes(name));
}

async function versionIn(db: Database): Promise<number> {
  const latest = db.selectFrom("migrations").select(sql<number>`max(version)`.as("version"));
  return (await latest.executeTakeFirstOrThrow()).version;
}

export function backupStore(db: Database, dialect: Dialect, upkeep: Upkeep): BackupStore {
  const names = async (): Promise<string[]> => (await copiedTables(db, upkeep)).map(({ name }) => name);
  let known: Promise<Map<string, string[]>> | undefined;

  async function columnsByTable(): Promise<Map<string, string[]>> {
    const copied = await names();
    const tables = (await db.introspection.getTables()).filter(
      ({ name, schema = "reeve" }) => schema === "reeve" && copied.includes(name),
    );
    return new Map(tables.map(({ name, columns }) => [name, columns.map((column) => column.name)]));
  }

  /** Each database has an index of its own kind, so documents go in as they first did. */
  async function reindex({ columns, rows }: TableRows): Promise<void> {
    const search = searchStore(db, dialect);
    for (const cells of rows) {
      const row = Object.fromEntries(columns.map((column, at) => [column, cells[at]]));
      const { collection, org_id: orgId, project_id: projectId, id } = row;
      await search.put({ ...JSON.parse(String(row.content)), collection, orgId, projectId, id });
    }
  }

  return {
    version: () => versionIn(db),

    async usedTable() {
      // A timer is no sign of use: the daily pruning's is set by just starting.
      for (const name of await names())
        if (name !== "timers" && (await sql`select 1 from ${sql.id(name)} limit 1`.execute(db)).rows.length > 0)
          return name;
      return undefined;
    },

    async unsettledRuns() {
      const rows = await db
        .selectFrom("runs")
        .select("id")
        .where((eb) =>
          eb.or([
            eb("status", "in", RUN_STATUSES.filter(isActive)),
            eb("runnable", "=", 1),
            eb("lease_owner", "is not", null),
          ]),
        )
        .orderBy("created_at")
        .execute();
      return rows.map(({ id }) => id);
    },

    async beginLoad() {
      known = undefined;
      await upkeep.allowPauses(db);
      await upkeep.exclude(db, await names());
      await db.deleteFrom("timers").execute();
    },

    async load(batch) {
      const { table, columns, rows } = batch;
      known ??= columnsByTable();
      const own = (await known).get(table);
      const strange = own ? columns.find((column) => !own.includes(column)) : "";
      if (strange !== undefined)
        throw new ReeveError(
          "invalid",
          `The backup has ${strange && `the column ${strange} of `}the table ${table}, which this Reeve lacks. Restore it with the Reeve that made it.`,
        );
      if (table === "search_documents") return reindex(batch);
      const values = sql.join(rows.map((row) => sql`(${sql.join(row)})`));
      const into = sql`${sql.id(table)} (${sql.join(columns.map((column) => sql.id(column)))})`;
      await sql`insert into ${into} values ${values}`.execute(db);
    },

    async endLoad(counters) {
      for (const [table, last] of Object.entries(counters)) await upkeep.raiseCounter(db, table, last);
      await db.updateTable("timers").set({ lease_owner: null, lease_until: 0 }).execute();
      for (const timer of await db.selectFrom("timers").select(["kind", "key"]).execute())
        await dialect.timerJobs?.offer(db, timer);
    },
  };
}
