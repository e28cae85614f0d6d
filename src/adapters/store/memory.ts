import { sql } from "kysely";
import type { MemoryEntry, MemoryStatus, MemoryType, Partition } from "../../domain/memory.ts";
import type { MemoryStore } from "../../domain/ports/memory-store.ts";
import type { Trust } from "../../domain/trust.ts";
import { key, required, scoped } from "./columns.ts";
import type { Database } from "./dialect.ts";
import { prepared } from "./prepared.ts";

interface MemoryRow {
  id: string;
  org_id: string;
  project_id: string;
  type: MemoryType;
  partition: Partition;
  status: MemoryStatus | "expired" | "forgotten";
  run_id: string | null;
  trust: Trust;
  created_at: number;
  /** Null once the text is erased. */
  expires_at: number | null;
  sources: string;
  threats: string;
  text: string;
}

export interface MemoryTables {
  memories: MemoryRow;
}

export async function createMemoryTables(db: Database): Promise<void> {
  await scoped(db.schema.createTable("memories").addColumn("id", "text", key))
    .addColumn("type", "text", required)
    .addColumn("partition", "text", required)
    .addColumn("status", "text", required)
    .addColumn("run_id", "text")
    .addColumn("trust", "text", required)
    .addColumn("created_at", "bigint", required)
    .addColumn("expires_at", "bigint")
    .addColumn("sources", "text", required)
    .addColumn("threats", "text", required)
    .addColumn("text", "text", required)
    .execute();
  await sql`create index memories_by_age on memories (org_id, created_at)`.execute(db);
  await sql`create index memories_by_expiry on memories (org_id, expires_at) where expires_at is not null`.execute(db);
}

/** Under every database's limit on a statement's parameters. */
const IDS_AT_ONCE = 10_000;
const KEPT = ["active", "quarantined"] as const;

const upsert = prepared((db, row: MemoryRow) => {
  const { id, org_id, project_id, type, partition, run_id } = row;
  const { status, trust, created_at, expires_at, sources, threats, text } = row;
  const content = { status, trust, created_at, expires_at, sources, threats, text };
  return db
    .insertInto("memories")
    .values({ id, org_id, project_id, type, partition, run_id, ...content })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(content).where("memories.status", "!=", "forgotten"));
});

const selectDue = prepared((db, { orgId, now }: { orgId: string; now: number }) =>
  db
    .selectFrom("memories")
    .select(["id", "partition", "type"])
    .where("org_id", "=", orgId)
    .where("expires_at", "<=", now),
);

function entryOf(row: MemoryRow): MemoryEntry {
  return {
    id: row.id,
    orgId: row.org_id,
    projectId: row.project_id,
    type: row.type,
    partition: row.partition,
    status: row.status as MemoryStatus,
    threats: JSON.parse(row.threats),
    text: row.text,
    expiresAt: row.expires_at,
    provenance: { sources: JSON.parse(row.sources), runId: row.run_id, at: row.created_at, trust: row.trust },
  };
}

export function memoryStore(db: Database): MemoryStore {
  const kept = (orgId: string) =>
    db.selectFrom("memories").selectAll().where("org_id", "=", orgId).where("status", "in", KEPT);

  return {
    async get(orgId, ids) {
      const entries: MemoryEntry[] = [];
      for (let from = 0; from < ids.length; from += IDS_AT_ONCE) {
        // The org is checked here, so that the database goes by the ids and not through the whole org.
        const some = ids.slice(from, from + IDS_AT_ONCE);
        const query = db.selectFrom("memories").selectAll().where("id", "in", some).where("status", "in", KEPT);
        entries.push(...(await query.execute()).filter((row) => row.org_id === orgId).map(entryOf));
      }
      return entries;
    },

    async list({ orgId, projectId, partitions, type, status, runId, limit }) {
      if (partitions.length === 0) return [];
      let query = kept(orgId)
        .where((is) => is.or([is("project_id", "=", projectId), is("partition", "=", "public")]))
        .where("partition", "in", partitions);
      if (type) query = query.where("type", "=", type);
      if (status) query = query.where("status", "=", status);
      if (runId) query = query.where("run_id", "=", runId);
      return (await query.orderBy("created_at", "desc").limit(limit).execute()).map(entryOf);
    },

    due: async (orgId, now) => (await selectDue(db, { orgId, now })).rows,

    async anyForgotten(ids) {
      if (ids.length === 0) return false;
      const query = db.selectFrom("memories").select("id").where("id", "in", ids).where("status", "=", "forgotten");
      return (await query.limit(1).execute()).length > 0;
    },

    async lineage(orgId) {
      const rows = await db
        .selectFrom("memories")
        .select(["id", "project_id as projectId", "partition", "type", "run_id as runId", "sources", "status"])
        .where("org_id", "=", orgId)
        .where("status", "!=", "forgotten")
        .execute();
      return rows.map(({ sources, status, ...row }) => ({
        ...row,
        orgId,
        sources: JSON.parse(sources),
        expired: status === "expired",
      }));
    },

    async save({ id, orgId, projectId, type, partition, status, threats, text, expiresAt, provenance }) {
      const { numAffectedRows } = await upsert(db, {
        id,
        org_id: orgId,
        project_id: projectId,
        type,
        partition,
        status,
        run_id: provenance.runId,
        trust: provenance.trust,
        created_at: provenance.at,
        expires_at: expiresAt,
        sources: JSON.stringify(provenance.sources),
        threats: JSON.stringify(threats),
        text,
      });
      return Boolean(numAffectedRows);
    },

    async erase(id, status) {
      await db
        .updateTable("memories")
        .set({ status, text: "", threats: "[]", expires_at: null, ...(status === "forgotten" && { sources: "[]" }) })
        .where("id", "=", id)
        .where("status", "!=", "forgotten")
        .execute();
    },
  };
}
