import { type Insertable, sql } from "kysely";
import { PRIORITIES } from "../../domain/items.ts";
import type { RunWrites } from "../../domain/ports/store.ts";
import type { Database, Dialect } from "./dialect.ts";
import { fromNow, leaseEnd, leaseIsOver } from "./leases.ts";
import { prepared, preparedWrite } from "./prepared.ts";
import type { Tables } from "./tables.ts";

type Row<Table extends keyof Tables> = Insertable<Tables[Table]>;

const savepoint = preparedWrite((db) => ({ compile: () => sql`savepoint work`.compile(db) }));
const releaseSavepoint = prepared((db) => ({ compile: () => sql`release savepoint work`.compile(db) }));

const insertStream = preparedWrite((db, { id, org_id, project_id, seq, hash, epoch }: Row<"streams">) =>
  db.insertInto("streams").values({ id, org_id, project_id, seq, hash, epoch }),
);

const insertBlob = preparedWrite((db, { hash, bytes }: Row<"blobs">) =>
  db
    .insertInto("blobs")
    .values({ hash, bytes })
    .onConflict((conflict) => conflict.doNothing()),
);

const insertRun = preparedWrite(
  (db, run: Omit<Row<"runs">, "runnable" | "lease_until"> & { leaseMs: number | null }) => {
    const { id, org_id, project_id, status, work_item_id, idempotency_key, fingerprint, created_at } = run;
    const { lease_owner, needs, summary, priority } = run;
    const lease_until = sql<number>`coalesce(reeve_now() + ${run.leaseMs}, 0)`;
    const identity = { id, org_id, project_id, status, work_item_id, idempotency_key, fingerprint, created_at };
    return db
      .insertInto("runs")
      .values({ ...identity, runnable: 1, priority, lease_owner, lease_until, needs, summary });
  },
);

const updateRun = preparedWrite((db, { id, status, summary }: Pick<Row<"runs">, "id" | "status" | "summary">) =>
  db.updateTable("runs").set({ status, summary }).where("id", "=", id),
);

const releaseRun = preparedWrite(
  (db, { id, runnable, restMs }: { id: string; runnable: number; restMs: number | null }) =>
    db
      .updateTable("runs")
      .set({ lease_owner: null, lease_until: sql`coalesce(reeve_now() + ${restMs}, 0)`, runnable })
      .where("id", "=", id),
);

const AWAKE = { runnable: 1, lease_until: sql<number>`case when lease_owner is null then 0 else lease_until end` };

const wakeIfSignalled = prepared((db, { id }: { id: string }) =>
  db
    .updateTable("runs")
    .set(AWAKE)
    .where("id", "=", id)
    .where(sql<boolean>`exists (select 1 from signals where run_id = ${id})`),
);

const upsertPlan = preparedWrite(
  (db, { id, org_id, project_id, created_at, work_item_id, status, summary }: Row<"plans">) =>
    db
      .insertInto("plans")
      .values({ id, org_id, project_id, created_at, work_item_id, status, summary })
      .onConflict((conflict) => conflict.column("id").doUpdateSet({ status, summary })),
);

export function writes(db: Database, { concurrent, offerRun, appendRecords }: Dialect): RunWrites {
  return {
    async isolate(work) {
      await savepoint(db, {});
      try {
        const value = await work();
        await releaseSavepoint(db, {});
        return value;
      } catch (error) {
        await sql`rollback to savepoint work`.execute(db);
        await releaseSavepoint(db, {});
        throw error;
      }
    },

    async createStream({ stream: id, seq, hash, epoch }, { orgId, projectId }) {
      await insertStream(db, { id, org_id: orgId, project_id: projectId, seq, hash, epoch });
    },

    async append(appends) {
      const taken = await appendRecords(db, appends);
      for (const { records } of appends.filter((_, index) => taken[index]))
        for (const { blob } of records) if (blob) await insertBlob(db, blob);
      return taken;
    },

    async putBlob(hash, bytes) {
      await insertBlob(db, { hash, bytes });
    },

    async createRun({ summary, needs, priority, idempotency }, lease) {
      await insertRun(db, {
        id: summary.id,
        org_id: summary.orgId,
        project_id: summary.projectId,
        status: summary.status,
        work_item_id: summary.workItemId ?? null,
        idempotency_key: idempotency?.key ?? null,
        fingerprint: idempotency?.fingerprint ?? null,
        created_at: summary.createdAt,
        priority: PRIORITIES.indexOf(priority),
        lease_owner: lease?.owner ?? null,
        leaseMs: lease ? fromNow(lease.until) : null,
        needs: JSON.stringify(needs),
        summary: JSON.stringify(summary),
      });
      if (!lease) await offerRun?.(db, summary.id);
    },

    async addJob(job) {
      const { runId, orgId, projectId, priority, enqueuedAt } = job;
      await db
        .insertInto("jobs")
        .values({
          run_id: runId,
          org_id: orgId,
          project_id: projectId,
          priority: PRIORITIES.indexOf(priority),
          created_at: enqueuedAt,
          job: JSON.stringify(job),
        })
        .execute();
    },

    async removeJob(runId) {
      await db.deleteFrom("jobs").where("run_id", "=", runId).execute();
    },

    async updateRun(summary) {
      await updateRun(db, { id: summary.id, status: summary.status, summary: JSON.stringify(summary) });
    },

    async claimRun(id, lease, now) {
      const free = await db
        .selectFrom("runs")
        .select("lease_owner")
        .where("id", "=", id)
        .where(leaseIsOver(fromNow(now)))
        .$if(concurrent, (query) => query.forUpdate())
        .executeTakeFirst();
      if (!free) return undefined;
      await db
        .updateTable("runs")
        .set({ lease_owner: lease.owner, lease_until: leaseEnd(fromNow(lease.until)) })
        .where("id", "=", id)
        .execute();
      await db
        .updateTable("streams")
        .set((eb) => ({ epoch: eb("epoch", "+", 1) }))
        .where("id", "=", id)
        .execute();
      return { crashed: free.lease_owner !== null };
    },

    async renewLeases(ids, { owner, until }) {
      const held = db.selectFrom("runs").select("id").where("id", "in", ids).where("lease_owner", "=", owner);
      // One locked row must not hold up the others. Nobody can claim it while it is locked, and the next beat renews it.
      const unlocked = concurrent ? held.forUpdate().skipLocked() : held;
      await db
        .updateTable("runs")
        .set({ lease_until: leaseEnd(fromNow(until)) })
        .where("id", "in", unlocked)
        .execute();
      return (await held.execute()).map(({ id }) => id);
    },

    async releaseRun(id, moreToDo, wakeAt) {
      await releaseRun(db, { id, runnable: Number(moreToDo), restMs: wakeAt === undefined ? null : fromNow(wakeAt) });
      // A signal that came meanwhile must not be left unread. Only a statement begun with the row locked sees them all.
      if ((await wakeIfSignalled(db, { id })).numAffectedRows || moreToDo) await offerRun?.(db, id);
    },

    async addSignal(runId, signal) {
      await db
        .insertInto("signals")
        .values({ run_id: runId, body: JSON.stringify(signal) })
        .execute();
      await db.updateTable("runs").set(AWAKE).where("id", "=", runId).execute();
      await offerRun?.(db, runId);
    },

    async removeSignals(ids) {
      await db.deleteFrom("signals").where("id", "in", ids).execute();
    },

    async savePlan(plan) {
      await upsertPlan(db, {
        id: plan.id,
        org_id: plan.orgId,
        project_id: plan.projectId,
        created_at: plan.createdAt,
        work_item_id: plan.workItemId ?? null,
        status: plan.status,
        summary: JSON.stringify(plan),
      });
    },

    async addInboxEntry(entry) {
      const { id, runId, orgId, projectId, status, createdAt } = entry;
      await db
        .insertInto("inbox")
        .values({
          id,
          org_id: orgId,
          project_id: projectId,
          run_id: runId,
          status,
          created_at: createdAt,
          entry: JSON.stringify(entry),
        })
        .execute();
    },

    async closeInboxEntry(id, status) {
      const result = await db
        .updateTable("inbox")
        .set({ status })
        .where("id", "=", id)
        .where("status", "=", "open")
        .executeTakeFirst();
      return result.numUpdatedRows === 1n;
    },
  };
}
