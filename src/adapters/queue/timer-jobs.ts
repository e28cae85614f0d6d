import { type RawBuilder, sql } from "kysely";
import { TIMER_KINDS, type Timer, type TimerName, type TimerTaker } from "../../domain/ports/timers-store.ts";
import type { Database } from "../store/dialect.ts";
import { leaseIsOver } from "../store/leases.ts";

// As with runs, a job only says that a timer may be due, and the timer's row decides. Timers go before any run.

const timerFlag = (kind: Timer["kind"]): string => `timer:${kind}`;

/** The flags of the jobs that a process has no place for. */
export function refusedFlags(taker: TimerTaker): string[] {
  const kinds = TIMER_KINDS.filter((kind) => !taker.accepts(kind)).map(timerFlag);
  return [...kinds, ...taker.crowded().map(({ kind, name }) => `${timerFlag(kind)}:${name}`)];
}

const jobKey = (kind: unknown, key: unknown): RawBuilder<string> => sql`'timer:' || ${kind} || ':' || md5(${key})`;
const OWN_KEY = jobKey(sql.ref("timers.kind"), sql.ref("timers.key"));

function addJobs(where: RawBuilder<unknown>, delayMs = 0): RawBuilder<{ missed: boolean }> {
  return sql`
    select (reeve_queue.add_job('timer', json_build_object('kind', kind, 'key', key),
      job_key => ${OWN_KEY}, priority => -1,
      flags => array['timer:' || kind, 'timer:' || kind || ':' || split_part(key, '/', 1)],
      run_at => to_timestamp(greatest(at, lease_until, reeve_now() + ${delayMs}) / 1000.0))).id is null as missed
    from timers where (lease_owner is null or ${leaseIsOver(0)}) and ${where}`;
}

const HAS_NO_JOB = sql`not exists (select 1 from reeve_queue.jobs where jobs.key = ${OWN_KEY} and attempts < max_attempts
  and locked_at is null)`;

/** Gives the timer one job, for when it is due, unless a process holds it: that one does so when it lets go. */
export async function offerTimer(db: Database, { kind, key }: TimerName, delayMs?: number): Promise<void> {
  const add = addJobs(sql`kind = ${kind} and key = ${key}`, delayMs);
  // A job that a worker takes at that very moment is neither replaced nor set aside. The next try sees it locked.
  while ((await add.execute(db)).rows[0]?.missed);
}

export async function withdrawTimer(db: Database, { kind, key }: TimerName): Promise<void> {
  await sql`select reeve_queue.remove_job(${jobKey(kind, key)}) is null`.execute(db);
}

export async function offerAbandonedTimers(db: Database, lapsedBy: number): Promise<void> {
  await addJobs(sql`lease_owner is not null and lease_until <= ${lapsedBy} and ${HAS_NO_JOB}`).execute(db);
}

export async function offerForgottenTimers(db: Database, lapsedBy: number): Promise<void> {
  await addJobs(sql`(lease_owner is null or lease_until <= ${lapsedBy}) and ${HAS_NO_JOB}`).execute(db);
}
