import { type RawBuilder, sql } from "kysely";
import type { Database } from "../store/dialect.ts";

export const QUEUE_SCHEMA = "reeve_queue";

/** A job only says that a run may want a driver. The run's lease decides who gets it, so a second job does no harm. */
export interface RunJob {
  id: string;
  /** The run's needs, as JSON. */
  needs: string;
  /** Shared by all runs with the same needs, so that a worker can pass over those it cannot take. */
  flag: string;
}

/** A run that sleeps has no owner, and `lease_until` is when it wakes. Any other keeps the place that its age gives it. */
const RUN_AT = sql`case when lease_owner is null and lease_until > reeve_now()
  then lease_until else least(reeve_now(), created_at) end`;

// Each key is unique: replacing a job that a worker is just taking could lose the wake-up.
function addJobs(where: RawBuilder<unknown>): RawBuilder<unknown> {
  return sql`
    select reeve_queue.add_job('run', json_build_object('id', id, 'needs', needs, 'flag', md5(needs)),
      job_key => id || ' ' || gen_random_uuid(), flags => array[md5(needs)], priority => priority::integer,
      run_at => to_timestamp(${RUN_AT} / 1000.0)) is null
    from runs where runnable = 1 and (lease_owner is null or lease_until <= reeve_lease_cutoff()) and ${where}`;
}

/** Only one that will come in time counts: not one that a dead worker may have locked, or one put off by a failure. */
const HAS_NO_JOB = sql`not exists (select 1 from reeve_queue.jobs
  where split_part(key, ' ', 1) = runs.id and attempts < max_attempts and locked_at is null
    and run_at <= greatest(now(), to_timestamp(runs.lease_until / 1000.0)))`;

/** Adds a job if the run has work and nobody holds it. */
export async function offerRun(db: Database, id: string): Promise<void> {
  await addJobs(sql`id = ${id}`).execute(db);
}

/** Offers the runs whose holders' heartbeats have stopped. Only runs that are held are read. */
export async function offerAbandoned(db: Database, lapsedBy: number): Promise<void> {
  await addJobs(sql`lease_owner is not null and lease_until <= ${lapsedBy} and ${HAS_NO_JOB}`).execute(db);
}

/** Offers every run that ought to have a job and has none, as after a restore. */
export async function offerForgotten(db: Database, lapsedBy: number): Promise<void> {
  await addJobs(sql`(lease_owner is null or lease_until <= ${lapsedBy}) and ${HAS_NO_JOB}`).execute(db);
}

/** A job is locked only while its run is claimed, so a lock that lasts is a dead worker's. */
export async function unlockStuckJobs(db: Database): Promise<void> {
  await sql`
    select reeve_queue.force_unlock_workers(array_agg(distinct locked_by)) from reeve_queue.jobs
    where locked_at < now() - interval '4 s' having count(*) > 0`.execute(db);
}
