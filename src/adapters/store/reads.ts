import { sql } from "kysely";
import { isActive, RUN_STATUSES } from "../../domain/execution-control.ts";
import type { InboxEntry } from "../../domain/inbox.ts";
import type { ListQuery, RunReads, StoredSignal } from "../../domain/ports/store.ts";
import type { Database } from "./dialect.ts";
import { fromNow, leaseIsOver } from "./leases.ts";
import { prepared } from "./prepared.ts";

const MAX_SWEPT = 1000;

const selectHead = prepared((db, { id }: { id: string }) =>
  db.selectFrom("streams").select(["id as stream", "seq", "hash", "epoch"]).where("id", "=", id),
);

const selectRecords = prepared((db, { stream, afterSeq, limit }: { stream: string; afterSeq: number; limit: number }) =>
  db
    .selectFrom("events")
    .leftJoin("blobs", "blobs.hash", "events.blob")
    .select(["seq", "at", "type", "trust", "body", "events.hash", "blob", "bytes"])
    .where("stream", "=", stream)
    .where("seq", ">", afterSeq)
    .orderBy("seq")
    .limit(limit),
);

const selectRun = prepared((db, { id }: { id: string }) =>
  db
    .selectFrom("runs")
    .select([
      "summary",
      "needs",
      "runnable",
      "lease_until",
      sql<number>`case when lease_owner is null then reeve_now() else reeve_lease_cutoff() end`.as("cutoff"),
    ])
    .where("id", "=", id),
);

const selectSignals = prepared((db, { runId }: { runId: string }) =>
  db.selectFrom("signals").selectAll().where("run_id", "=", runId).orderBy("id"),
);

const selectHeldSignals = prepared((db, { owner }: { owner: string }) =>
  db
    .selectFrom("signals")
    .selectAll()
    .where((eb) => eb(eb.selectFrom("runs").select("lease_owner").whereRef("runs.id", "=", "run_id"), "=", owner))
    .orderBy("id"),
);

const selectUnattended = prepared((db, { distance }: { distance: number }) =>
  db
    .selectFrom("runs")
    .select(["id", "needs"])
    // A literal, so that the partial index applies.
    .where("runnable", "=", sql.lit(1))
    .where(leaseIsOver(distance))
    .orderBy("priority")
    .orderBy("created_at")
    .limit(MAX_SWEPT),
);

function toSignal({ id, run_id, body }: { id: number; run_id: string; body: string }): StoredSignal {
  return { id, runId: run_id, signal: JSON.parse(body) };
}

export function reads(db: Database): RunReads {
  async function list<Summary>(
    table: "runs" | "plans",
    { orgId, projectIds, status, after, limit }: ListQuery<string>,
  ): Promise<Summary[]> {
    let query = db.selectFrom(table).select("summary").where("org_id", "=", orgId);
    if (projectIds) query = query.where("project_id", "in", ["", ...projectIds]);
    if (status) query = query.where(sql.ref("status"), "=", status);
    if (after) {
      const last = db
        .selectFrom(table)
        .select(["created_at", "id"])
        .where("id", "=", after)
        .where("org_id", "=", orgId);
      query = query.where(sql<boolean>`(created_at, id) < ${last}`);
    }
    const rows = await query.orderBy("created_at", "desc").orderBy("id", "desc").limit(limit).execute();
    return rows.map(({ summary }) => JSON.parse(summary));
  }

  return {
    head: async (id) => (await selectHead(db, { id })).rows[0],

    heads: (ids) => db.selectFrom("streams").select(["id as stream", "seq"]).where("id", "in", ids).execute(),

    async job(runId) {
      const row = await db.selectFrom("jobs").select("job").where("run_id", "=", runId).executeTakeFirst();
      return row && JSON.parse(row.job);
    },

    async jobs({ orgId, projectIds, limit }) {
      let query = db.selectFrom("jobs").select("job").where("org_id", "=", orgId);
      if (projectIds) query = query.where("project_id", "in", ["", ...projectIds]);
      return (await query.orderBy("priority").orderBy("created_at").limit(limit).execute()).map(({ job }) =>
        JSON.parse(job),
      );
    },

    async records(stream, afterSeq, limit) {
      const { rows } = await selectRecords(db, { stream, afterSeq, limit });
      return rows.map(({ blob, bytes, ...record }) =>
        blob && bytes ? { ...record, blob: { hash: blob, bytes } } : record,
      );
    },

    blob: async (hash) =>
      (await db.selectFrom("blobs").select("bytes").where("hash", "=", hash).executeTakeFirst())?.bytes,

    async run(id) {
      const [row] = (await selectRun(db, { id })).rows;
      if (!row) return undefined;
      return {
        summary: JSON.parse(row.summary),
        needs: JSON.parse(row.needs),
        runnable: row.runnable === 1,
        leaseUntil: row.lease_until && row.lease_until - row.cutoff + Date.now(),
      };
    },

    runs: (query) => list("runs", query),
    plans: (query) => list("plans", query),

    runByKey: (orgId, key) =>
      db
        .selectFrom("runs")
        .select(["id", "fingerprint"])
        .where("org_id", "=", orgId)
        .where("idempotency_key", "=", key)
        .$narrowType<{ fingerprint: string }>()
        .executeTakeFirst(),

    async activeRunOn({ orgId, projectId }, workItemId) {
      const row = await db
        .selectFrom("runs")
        .select("id")
        .where("work_item_id", "=", workItemId)
        .where("org_id", "=", orgId)
        .where("project_id", "=", projectId)
        .where("status", "in", RUN_STATUSES.filter(isActive))
        .executeTakeFirst();
      return row?.id;
    },

    async unattendedRuns(now) {
      return (await selectUnattended(db, { distance: fromNow(now) })).rows.map(({ id, needs }) => ({
        id,
        needs: JSON.parse(needs),
      }));
    },

    signalsFor: async (runId) => (await selectSignals(db, { runId })).rows.map(toSignal),
    signalsHeldBy: async (owner) => (await selectHeldSignals(db, { owner })).rows.map(toSignal),

    async inboxEntry(id) {
      const row = await db.selectFrom("inbox").selectAll().where("id", "=", id).executeTakeFirst();
      return row && { ...JSON.parse(row.entry), status: row.status };
    },

    async openInbox(orgId, runId, page) {
      let query = db
        .selectFrom("inbox")
        .select("entry")
        .where("status", "=", sql.lit("open"))
        .where("org_id", "=", orgId);
      if (runId) query = query.where("run_id", "=", runId);
      if (page?.projectIds) query = query.where("project_id", "in", ["", ...page.projectIds]);
      if (page?.after)
        query = query.where("position", ">", db.selectFrom("inbox").select("position").where("id", "=", page.after));
      if (page) query = query.limit(page.limit);
      return (await query.orderBy("position").execute()).map(({ entry }): InboxEntry => JSON.parse(entry));
    },
  };
}
