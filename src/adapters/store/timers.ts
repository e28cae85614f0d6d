import { type RawBuilder, sql } from "kysely";
import type { Timer, TimerGroup, TimerName, TimerStore } from "../../domain/ports/timers-store.ts";
import { required } from "./columns.ts";
import type { Database, Dialect } from "./dialect.ts";
import { fromNow, leaseEnd, leaseIsOver } from "./leases.ts";
import { prepared } from "./prepared.ts";

export interface TimerTables {
  timers: {
    kind: Timer["kind"];
    key: string;
    at: number;
    /** A timer that is set or cleared while its handler runs keeps its row, and so its lease. */
    state: "set" | "taken" | "cleared";
    failures: number;
    lease_owner: string | null;
    /** With no owner, the end of a back-off. */
    lease_until: number;
  };
}

export async function createTimerTables(db: Database): Promise<void> {
  await db.schema
    .createTable("timers")
    .addColumn("kind", "text", required)
    .addColumn("key", "text", required)
    .addColumn("at", "bigint", required)
    .addColumn("state", "text", required)
    .addColumn("failures", "integer", required)
    .addColumn("lease_owner", "text")
    .addColumn("lease_until", "bigint", required)
    .addPrimaryKeyConstraint("timers_key", ["kind", "key"])
    .execute();
  await sql`create index timers_by_time on timers (at)`.execute(db);
  await sql`create index timers_held on timers (lease_owner) where lease_owner is not null`.execute(db);
}

const selectAnyDue = prepared((db, { now }: { now: number }) =>
  db.selectFrom("timers").select("at").where("at", "<=", now).limit(sql.lit(1)),
);

const named = ({ kind, key }: TimerName): RawBuilder<boolean> => sql`(kind = ${kind} and key = ${key})`;

const outside = ({ kind, name }: TimerGroup): RawBuilder<boolean> =>
  sql`(kind <> ${kind} or substr(key, 1, ${sql.lit(name.length + 1)}) <> ${`${name}/`})`;

const FREE = { lease_owner: null, lease_until: 0 };

export function timerStore(db: Database, { concurrent, timerJobs }: Dialect): TimerStore {
  const insert = ({ kind, key, at }: Timer) =>
    db.insertInto("timers").values({ kind, key, at: Math.ceil(at), state: "set", failures: 0, ...FREE });
  const locked = (timer: TimerName) =>
    db
      .selectFrom("timers")
      .selectAll()
      .where(named(timer))
      .$if(concurrent, (query) => query.forUpdate());
  const update = (timer: TimerName) => db.updateTable("timers").where(named(timer));
  const remove = (timer: TimerName) => db.deleteFrom("timers").where(named(timer)).execute();

  return {
    async due(kinds, now, limit, except = []) {
      // An idle process asks several times a second, and builds no query to be told no.
      if (kinds.length === 0 || (await selectAnyDue(db, { now })).rows.length === 0) return [];
      return db
        .selectFrom("timers")
        .select(["kind", "key"])
        .where("at", "<=", now)
        .where("kind", "in", kinds)
        .where((eb) => eb.and(except.map(outside)))
        .where(leaseIsOver(fromNow(now)))
        .orderBy("at")
        .limit(limit)
        .execute();
    },

    async set(timer) {
      const lease_until = sql<number>`case when timers.lease_owner is null then 0 else timers.lease_until end`;
      const anew = { at: Math.ceil(timer.at), state: "set", failures: 0, lease_until } as const;
      await insert(timer)
        .onConflict((conflict) => conflict.columns(["kind", "key"]).doUpdateSet(anew))
        .execute();
      await timerJobs?.offer(db, timer);
    },

    async setUnlessSet(timer) {
      const { numInsertedOrUpdatedRows } = await insert(timer)
        .onConflict((conflict) => conflict.doNothing())
        .executeTakeFirst();
      if (numInsertedOrUpdatedRows) await timerJobs?.offer(db, timer);
    },

    async clear(timer) {
      const row = await locked(timer).executeTakeFirst();
      if (!row) return;
      await (row.lease_owner === null ? remove(timer) : update(timer).set({ state: "cleared" }).execute());
      await timerJobs?.withdraw(db, timer);
    },

    async claim(timer, { owner, until }, now) {
      const row = await locked(timer)
        .where("at", "<=", now)
        .where(leaseIsOver(fromNow(now)))
        .executeTakeFirst();
      if (!row) return undefined;
      if (row.state === "cleared") return void (await remove(timer));
      await update(timer)
        .set({ state: "taken", lease_owner: owner, lease_until: leaseEnd(fromNow(until)) })
        .execute();
      return { at: row.at, failures: row.failures };
    },

    async renew(timers, { owner, until }) {
      const held = db
        .selectFrom("timers")
        .select(["kind", "key"])
        .where("lease_owner", "=", owner)
        .where((eb) => eb.or(timers.map(named)))
        .$if(concurrent, (query) => query.forUpdate().skipLocked());
      await db
        .updateTable("timers")
        .set({ lease_until: leaseEnd(fromNow(until)) })
        .where(sql<boolean>`(kind, key) in ${held}`)
        .execute();
    },

    async release(timer, owner, retryAt) {
      const row = await locked(timer).where("lease_owner", "=", owner).executeTakeFirst();
      if (!row) return;
      if (row.state === "set") await update(timer).set(FREE).execute();
      else if (row.state === "cleared" || retryAt === undefined) return void (await remove(timer));
      else {
        const backingOff = { failures: row.failures + 1, lease_until: leaseEnd(fromNow(retryAt)) };
        await update(timer)
          .set({ state: "set", lease_owner: null, ...backingOff })
          .execute();
      }
      await timerJobs?.offer(db, timer);
    },
  };
}
