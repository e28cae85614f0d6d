import { sql } from "kysely";
import { ReeveError } from "../../domain/errors.ts";
import { createAgentTables } from "./agents.ts";
import { createAuditTables } from "./audit.ts";
import { createAutomationTables } from "./automations.ts";
import { createBehaviorTables } from "./behaviors.ts";
import { createChatTables } from "./chat.ts";
import { key, required, scoped } from "./columns.ts";
import type { Database, Dialect } from "./dialect.ts";
import { createIdentityTables } from "./identity.ts";
import { createItemTables } from "./items.ts";
import { createMemoryTables } from "./memory.ts";
import { createPolicyTables } from "./policies.ts";
import { createQueueIndex } from "./queue.ts";
import { createRequestTables } from "./requests.ts";
import { createRetentionTables } from "./retention.ts";
import { createSearchTables } from "./search.ts";
import { createTimerTables } from "./timers.ts";
import { createToolTables } from "./tools.ts";
import { createWebhookTables } from "./webhooks.ts";

type Migration = (db: Database, dialect: Dialect) => Promise<void>;

async function createJournal(db: Database, dialect: Dialect): Promise<void> {
  await scoped(db.schema.createTable("streams").addColumn("id", "text", key))
    .addColumn("seq", "bigint", required)
    .addColumn("hash", "text", required)
    .addColumn("epoch", "bigint", required)
    .execute();
  await db.schema
    .createTable("events")
    .addColumn("stream", "text", required)
    .addColumn("seq", "bigint", required)
    .addColumn("at", "bigint", required)
    .addColumn("type", "text", required)
    .addColumn("trust", "text", required)
    .addColumn("body", "text", required)
    .addColumn("blob", "text")
    .addColumn("hash", "text", required)
    .addPrimaryKeyConstraint("events_key", ["stream", "seq"])
    .execute();
  await db.schema
    .createTable("blobs")
    .addColumn("hash", "text", key)
    .addColumn("bytes", dialect.bytesType, required)
    .execute();
}

async function createRuns(db: Database, dialect: Dialect): Promise<void> {
  await scoped(db.schema.createTable("runs").addColumn("id", "text", key))
    .addColumn("status", "text", required)
    .addColumn("work_item_id", "text")
    .addColumn("idempotency_key", "text")
    .addColumn("fingerprint", "text")
    .addColumn("created_at", "bigint", required)
    .addColumn("priority", "integer", required)
    .addColumn("runnable", "integer", required)
    .addColumn("lease_owner", "text")
    .addColumn("lease_until", "bigint", required)
    .addColumn("needs", "text", required)
    .addColumn("summary", "text", required)
    .execute();
  await sql`create index runs_by_age on runs (org_id, created_at, id)`.execute(db);
  await sql`create index runs_by_project on runs (project_id, created_at, id)`.execute(db);
  // Partial, so that finished and waiting runs add nothing to what a sweep or a start has to read.
  await sql`create index runs_to_drive on runs (priority, created_at) where runnable = 1`.execute(db);
  await sql`create index runs_held on runs (lease_owner) where lease_owner is not null`.execute(db);
  await sql`create unique index runs_by_key on runs (org_id, idempotency_key) where idempotency_key is not null`.execute(
    db,
  );

  await scoped(db.schema.createTable("jobs").addColumn("run_id", "text", key))
    .addColumn("priority", "integer", required)
    .addColumn("created_at", "bigint", required)
    .addColumn("job", "text", required)
    .execute();

  await dialect
    .withCounter(db.schema.createTable("signals"), "id")
    .addColumn("run_id", "text", required)
    .addColumn("body", "text", required)
    .execute();
  await sql`create index signals_by_run on signals (run_id)`.execute(db);
}

async function createLists(db: Database, dialect: Dialect): Promise<void> {
  await scoped(db.schema.createTable("plans").addColumn("id", "text", key))
    .addColumn("work_item_id", "text")
    .addColumn("status", "text", required)
    .addColumn("created_at", "bigint", required)
    .addColumn("summary", "text", required)
    .execute();
  await sql`create index plans_by_age on plans (org_id, created_at, id)`.execute(db);

  await scoped(dialect.withCounter(db.schema.createTable("inbox"), "position"))
    .addColumn("id", "text", (column) => column.notNull().unique())
    .addColumn("run_id", "text", required)
    .addColumn("status", "text", required)
    .addColumn("created_at", "bigint", required)
    .addColumn("entry", "text", required)
    .execute();
  await sql`create index inbox_open on inbox (org_id, run_id, position) where status = 'open'`.execute(db);
  await sql`create index inbox_in_order on inbox (org_id, position) where status = 'open'`.execute(db);
}

/** A migration's version is its place here, from 1. One that has been released is never changed. */
const MIGRATIONS: readonly Migration[] = [
  async (db, dialect) => {
    await createJournal(db, dialect);
    await createRuns(db, dialect);
    await createQueueIndex(db);
    await createLists(db, dialect);
    await createAuditTables(db);
    await createToolTables(db);
    await createPolicyTables(db);
    await createSearchTables(db, dialect);
    await createMemoryTables(db);
    await createBehaviorTables(db, dialect);
    await createAgentTables(db);
    await createItemTables(db, dialect);
    await createChatTables(db, dialect);
    await createRequestTables(db);
    await createIdentityTables(db);
    await createAutomationTables(db);
    await createWebhookTables(db);
    await createTimerTables(db);
    await createRetentionTables(db);
  },
];

async function versionOf(db: Database, dialect: Dialect): Promise<number> {
  if (!(await dialect.hasTable(db, "migrations"))) return 0;
  const latest = await db
    .selectFrom("migrations")
    .select("version")
    .orderBy("version", "desc")
    .limit(1)
    .executeTakeFirst();
  const version = latest?.version ?? 0;
  if (version <= MIGRATIONS.length) return version;
  throw new ReeveError(
    "failed",
    `The database has format ${version}, and this Reeve reads up to ${MIGRATIONS.length}. Upgrade Reeve; nothing was changed.`,
  );
}

/** All in one transaction, which also keeps two processes from migrating at once. */
export async function migrate(dialect: Dialect): Promise<void> {
  if ((await versionOf(dialect.reader, dialect)) === MIGRATIONS.length) return;
  await dialect.install?.();
  const apply = async (db: Database): Promise<void> => {
    await db.schema
      .createTable("migrations")
      .ifNotExists()
      .addColumn("version", "integer", key)
      .addColumn("applied_at", "bigint", required)
      .execute();
    const from = await versionOf(db, dialect);
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < from) continue;
      await migration(db, dialect);
      await db
        .insertInto("migrations")
        .values({ version: index + 1, applied_at: Date.now() })
        .execute();
    }
  };
  await dialect.transaction(apply, { flush: true });
}
