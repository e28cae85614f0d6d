import { join } from "node:path";
import type { Store, Transaction } from "../../domain/ports/store.ts";
import type { Database } from "./dialect.ts";
import { migrate } from "./migrations.ts";
import { reads } from "./reads.ts";
import { openSqlite } from "./sqlite.ts";
import { writes } from "./writes.ts";

export async function openStore(home: string): Promise<Store> {
  const dialect = openSqlite(join(home, "reeve.db"));
  try {
    await migrate(dialect);
  } catch (error) {
    await dialect.close();
    throw error;
  }
  const transactions = new WeakMap<Database, Transaction>();
  const over = (db: Database): Transaction => {
    const tx = transactions.get(db) ?? { ...reads(db, dialect), ...writes(db) };
    transactions.set(db, tx);
    return tx;
  };
  return {
    read: reads(dialect.reader, dialect),
    transaction: (work, options) => dialect.transaction((db) => work(over(db)), options),
    close: dialect.close,
  };
}
