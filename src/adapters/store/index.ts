import { join } from "node:path";
import type { RunWrites, Store, Transaction } from "../../domain/ports/store.ts";
import { agentStore } from "./agents.ts";
import { auditStore } from "./audit.ts";
import { behaviorStore } from "./behaviors.ts";
import { chatStore } from "./chat.ts";
import type { Database, Dialect } from "./dialect.ts";
import { identityStore } from "./identity.ts";
import { itemStore } from "./items.ts";
import { memoryStore } from "./memory.ts";
import { migrate } from "./migrations.ts";
import { policyStore } from "./policies.ts";
import { reads } from "./reads.ts";
import { requestStore } from "./requests.ts";
import { searchStore } from "./search.ts";
import { openSqlite } from "./sqlite.ts";
import { toolStore } from "./tools.ts";
import { writes } from "./writes.ts";

function readsAndFeatures(db: Database, dialect: Dialect): Omit<Transaction, keyof RunWrites> {
  return {
    ...reads(db),
    audit: auditStore(db, dialect),
    tools: toolStore(db, dialect),
    policies: policyStore(db, dialect),
    search: searchStore(db, dialect),
    memory: memoryStore(db, dialect),
    behaviors: behaviorStore(db, dialect),
    agents: agentStore(db, dialect),
    items: itemStore(db, dialect),
    chat: chatStore(db, dialect),
    requests: requestStore(db, dialect),
    identity: identityStore(db, dialect),
  };
}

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
    const tx = transactions.get(db) ?? { ...readsAndFeatures(db, dialect), ...writes(db) };
    transactions.set(db, tx);
    return tx;
  };
  return {
    read: readsAndFeatures(dialect.reader, dialect),
    transaction: (work, options) => dialect.transaction((db) => work(over(db)), options),
    close: dialect.close,
  };
}
