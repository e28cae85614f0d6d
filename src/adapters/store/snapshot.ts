import { join } from "node:path";
import { sql } from "kysely";
import type { Snapshot, TableRows } from "../../domain/ports/operations-store.ts";
import { copiedTables } from "./backup.ts";
import type { Database } from "./dialect.ts";
import { openSqlite } from "./sqlite.ts";
import { postgresUpkeep, sqliteUpkeep, type Upkeep } from "./upkeep-dialects.ts";

/** Few rows of a table that holds files are in memory at once. */
const PAGE_ROWS = { bytes: 8, other: 200 };

async function snapshotOn(db: Database, upkeep: Upkeep): Promise<Snapshot> {
  async function* rows(): AsyncGenerator<TableRows> {
    for (const { name: table, hasBytes } of await copiedTables(db, upkeep)) {
      for await (const page of upkeep.pages(db, table, hasBytes ? PAGE_ROWS.bytes : PAGE_ROWS.other))
        yield { table, columns: Object.keys(page[0] ?? {}), rows: page.map(Object.values) };
    }
  }
  // The first read fixes the instant.
  return { counters: await upkeep.counters(db), rows: rows() };
}

/** One reading transaction on a connection of its own, which holds up no writer. Closing it ends the transaction. */
export async function withSnapshot<T>(
  home: string,
  databaseUrl: string | undefined,
  work: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  if (!databaseUrl) {
    const { reader, close } = openSqlite(join(home, "reeve.db"));
    try {
      await sql`begin`.execute(reader);
      return await work(await snapshotOn(reader, sqliteUpkeep));
    } finally {
      await close();
    }
  }
  const { openSessions } = await import("./postgres-pool.ts");
  const { serverAt } = await import("./postgres-server.ts");
  const sessions = openSessions(serverAt(databaseUrl), 1);
  try {
    return await sessions.use(async ({ db, script }) => {
      await script("begin isolation level repeatable read read only");
      await postgresUpkeep.allowPauses(db);
      return work(await snapshotOn(db, postgresUpkeep));
    });
  } finally {
    await sessions.close();
  }
}
