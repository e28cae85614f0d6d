import { join } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { Histogram } from "../../domain/histogram.ts";
import type { RunWrites, Store, Transaction } from "../../domain/ports/store.ts";
import { agentStore } from "./agents.ts";
import { auditStore } from "./audit.ts";
import { automationStore } from "./automations.ts";
import { behaviorStore } from "./behaviors.ts";
import { chatStore } from "./chat.ts";
import type { Database, Dialect } from "./dialect.ts";
import { identityStore } from "./identity.ts";
import { itemStore } from "./items.ts";
import { memoryStore } from "./memory.ts";
import { migrate } from "./migrations.ts";
import { operationsStore } from "./operations.ts";
import { policyStore } from "./policies.ts";
import { reads } from "./reads.ts";
import { requestStore } from "./requests.ts";
import { notingPuts } from "./retention.ts";
import { searchStore } from "./search.ts";
import { withSnapshot } from "./snapshot.ts";
import { openSqlite } from "./sqlite.ts";
import { timerStore } from "./timers.ts";
import { toolStore } from "./tools.ts";
import { webhookStore } from "./webhooks.ts";
import { writes } from "./writes.ts";

function readsAndFeatures(db: Database, dialect: Dialect): Omit<Transaction, keyof RunWrites> {
  return {
    ...reads(db),
    audit: auditStore(db),
    tools: toolStore(db),
    policies: policyStore(db),
    search: searchStore(db, dialect),
    memory: memoryStore(db),
    behaviors: behaviorStore(db),
    agents: agentStore(db),
    items: itemStore(db),
    chat: chatStore(db),
    requests: requestStore(db),
    identity: identityStore(db),
    automations: automationStore(db),
    webhooks: webhookStore(db),
    timers: timerStore(db, dialect),
    operations: operationsStore(db, dialect),
  };
}

/** The database, migrated: Postgres at `databaseUrl`, or with none SQLite under `home`. */
export async function openDialect(home: string, databaseUrl?: string): Promise<Dialect> {
  const dialect = databaseUrl
    ? (await import("./postgres.ts")).openPostgres(databaseUrl)
    : openSqlite(join(home, "reeve.db"));
  try {
    await migrate(dialect);
    return dialect;
  } catch (error) {
    await dialect.close();
    throw error;
  }
}

export async function openStore(home: string, databaseUrl?: string): Promise<Store> {
  const dialect = await openDialect(home, databaseUrl);
  const commitTimes = new Histogram();
  const transactions = new WeakMap<Database, Transaction>();
  const over = (db: Database): Transaction => {
    const tx = transactions.get(db) ?? { ...readsAndFeatures(db, dialect), ...notingPuts(db, writes(db, dialect)) };
    transactions.set(db, tx);
    return tx;
  };
  return {
    read: readsAndFeatures(dialect.reader, dialect),
    concurrent: dialect.concurrent,
    queue: dialect.queue,
    sharing: dialect.sharing,
    lastFailure: dialect.lastFailure,
    transaction: (work, options) => commitTimes.time(dialect.transaction((db) => work(over(db)), options)),
    commitTimes,
    snapshot: (work) => withSnapshot(home, databaseUrl, work),
    close: dialect.close,
  };
}

/** The password of a URL that `openStore` has accepted, as written and as meant. */
export function passwordsIn(databaseUrl: string | undefined): string[] {
  if (!databaseUrl) return [];
  const { password, searchParams } = new URL(databaseUrl);
  return [password, percentDecode(password), ...searchParams.getAll("password")];
}
