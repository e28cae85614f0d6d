import { type Insertable, sql } from "kysely";
import { PRIORITIES } from "../../domain/items.ts";
import type { RunWrites } from "../../domain/ports/store.ts";
import type { Database } from "./dialect.ts";
import { prepared } from "./prepared.ts";
import type { Tables } from "./tables.ts";

type Row<Table extends keyof Tables> = Insertable<Tables[Table]>;

const savepoint = prepared((db) => ({ compile: () => sql`savepoint work`.compile(db) }));
const releaseSavepoint = prepared((db) => ({ compile: () => sql`release savepoint work`.compile(db) }));

const insertStream = prepared((db, { id, org_id, project_id, seq, hash, epoch }: Row<"streams">) =>
  db.insertInto("streams").values({ id, org_id, project_id, seq, hash, epoch }),
);

// The fence: a process that was taken over has an old epoch, and one that missed a commit has an old sequence.
const moveHead = prepared((db, to: { id: string; epoch: number; from: number; seq: number; hash: string }) =>
  db
    .updateTable("streams")
    .set({ seq: to.seq, hash: to.hash })
    .where("id", "=", to.id)
    .where("epoch", "=", to.epoch)
    .where("seq", "=", to.from),
);

const insertEvent = prepared((db, { stream, seq, at, type, trust, body, blob, hash }: Row<"events">) =>
  db.insertInto("events").values({ stream, seq, at, type, trust, body, blob, hash }),
);

const insertBlob = prepared((db, { hash, bytes }: Row<"blobs">) =>
  db
    .insertInto("blobs")
    .values({ hash, bytes })
    .onConflict((conflict) => conflict.doNothing()),
);

const insertRun = prepared((db, run: Omit<Row<"runs">, "runnable">) => {
  const { id, org_id, project_id, status, work_item_id, idempotency_key, fingerprint, created_at } = run;
  const { lease_owner, lease_until, needs, summary, priority } = run;
  const identity = { id, org_id, project_id, status, work_item_id, idempotency_key, fingerprint, created_at };
  return db.insertInto("runs").values({ ...identity, runnable: 1, priority, lease_owner, lease_until, needs, summary });
});

const updateRun = prepared((db, { id, status, summary }: Pick<Row<"runs">, "id" | "status" | "summary">) =>
  db.updateTable("runs").set({ status, summary }).where("id", "=", id),
);

// A signal that came while the driver was letting go must not be left unread.
const releaseRun = prepared((db, { id, moreToDo }: { id: string; moreToDo: number }) =>
  db
    .updateTable("runs")
    .set({
      lease_owner: null,
      lease_until: 0,
      runnable: sql`case when exists (select 1 from signals where run_id = ${id}) then 1 else ${moreToDo} end`,
    })
    .where("id", "=", id),
);

export function writes(db: Database): RunWrites {
  return {
    async isolate(work) {
      await savepoint(db, {});
      try {
        return await work();
      } catch (error) {
        await sql`rollback to savepoint work`.execute(db);
        throw error;
      } finally {
        await releaseSavepoint(db, {});
      }
    },

    async createStream({ stream: id, seq, hash, epoch }, { orgId, projectId }) {
      await insertStream(db, { id, org_id: orgId, project_id: projectId, seq, hash, epoch });
    },

    async append(from, records) {
      const { stream, epoch } = from;
      const last = records.at(-1) ?? from;
      const moved = await moveHead(db, { id: stream, epoch, from: from.seq, seq: last.seq, hash: last.hash });
      if (moved.numAffectedRows !== 1n) return false;
      for (const { seq, at, type, trust, body, blob, hash } of records) {
        if (blob) await insertBlob(db, blob);
        await insertEvent(db, { stream, seq, at, type, trust, body, blob: blob?.hash ?? null, hash });
      }
      return true;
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
        lease_until: lease?.until ?? 0,
        needs: JSON.stringify(needs),
        summary: JSON.stringify(summary),
      });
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
        .where("lease_until", "<=", now)
        .executeTakeFirst();
      if (!free) return undefined;
      await db
        .updateTable("runs")
        .set({ lease_owner: lease.owner, lease_until: lease.until })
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
      const renewed = await db
        .updateTable("runs")
        .set({ lease_until: until })
        .where("id", "in", ids)
        .where("lease_owner", "=", owner)
        .returning("id")
        .execute();
      return renewed.map(({ id }) => id);
    },

    async releaseRun(id, moreToDo) {
      await releaseRun(db, { id, moreToDo: Number(moreToDo) });
    },

    async addSignal(runId, signal) {
      await db
        .insertInto("signals")
        .values({ run_id: runId, body: JSON.stringify(signal) })
        .execute();
      await db.updateTable("runs").set({ runnable: 1 }).where("id", "=", runId).execute();
    },

    async removeSignals(ids) {
      await db.deleteFrom("signals").where("id", "in", ids).execute();
    },

    async savePlan(plan) {
      const changing = { status: plan.status, summary: JSON.stringify(plan) };
      await db
        .insertInto("plans")
        .values({
          id: plan.id,
          org_id: plan.orgId,
          project_id: plan.projectId,
          created_at: plan.createdAt,
          work_item_id: plan.workItemId ?? null,
          ...changing,
        })
        .onConflict((conflict) => conflict.column("id").doUpdateSet(changing))
        .execute();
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
