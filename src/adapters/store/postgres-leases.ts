import { sql } from "kysely";
import { present } from "../../domain/errors.ts";
import type { Database } from "./dialect.ts";
import type { Session, Sessions } from "./postgres-pool.ts";
import { LOCKS } from "./postgres-transaction.ts";

/** How long a lease is honoured past its end. It covers a wait for a frozen process's locks. */
const GRACE_MS = 2000;
/** What even a lease that had run out is given after a restart. */
const LEAST_AFTER_RESTART_MS = 1500;
/** A lease with less than this left has missed a heartbeat. */
const LATE_MS = 2000;

export const LEASE_CLOCKS = `
  create or replace function reeve_now() returns bigint language sql stable
    as 'select (extract(epoch from statement_timestamp()) * 1000)::bigint';
  create or replace function reeve_lease_cutoff() returns bigint language sql stable
    as 'select reeve.reeve_now() - ${GRACE_MS}'`;

/**
 * Leases do not run while Postgres is down: the first connection after a restart moves them on by the time since
 * the last commit. A live holder then has what it had, however long recovery took, and a dead one gets no new lease.
 * `uptime` is unlogged, so it is also emptied by a failover, and by a crash that the postmaster outlives.
 */
export const RESTART_ALLOWANCE = `
  create unlogged table if not exists uptime (since timestamptz not null);
  create or replace function reeve_allow_for_restart() returns void language plpgsql as $$
  declare down_ms bigint;
  begin
    if exists (select from uptime where since = pg_postmaster_start_time()) then return; end if;
    perform pg_advisory_xact_lock(${LOCKS.setup}, 1);
    if exists (select from uptime where since = pg_postmaster_start_time()) then return; end if;
    select coalesce(extract(epoch from now() - max(at)) * 1000, 0) into down_ms from last_commits;
    update runs set lease_until = greatest(lease_until + down_ms, reeve_now() + ${LEAST_AFTER_RESTART_MS - GRACE_MS})
      where lease_owner is not null;
    update timers set lease_until = greatest(lease_until + down_ms, reeve_now() + ${LEAST_AFTER_RESTART_MS - GRACE_MS})
      where lease_owner is not null;
    delete from uptime;
    insert into uptime values (pg_postmaster_start_time());
  end $$`;

const ALLOW_FOR_RESTART = `do $$ begin
  if to_regproc('reeve_allow_for_restart') is not null and to_regclass('timers') is not null and not pg_is_in_recovery()
  then perform reeve_allow_for_restart(); end if;
end $$`;

/** A restart ends every connection, so nothing can claim a run before its connection has passed through here. */
export function allowingForRestarts(sessions: Sessions): Sessions {
  const checked = new WeakSet<Session>();
  return {
    ...sessions,
    use: (work) =>
      sessions.use(async (session) => {
        if (!checked.has(session)) await session.script(ALLOW_FOR_RESTART);
        checked.add(session);
        return work(session);
      }),
  };
}

/**
 * Gives the cutoff of leases as it is now. While a lease is running out and nobody commits, it also leaves a sign
 * that the database was up, so that a restart does not give that time back.
 */
export async function noteDatabaseUp(db: Database): Promise<number> {
  const { rows } = await sql<{ cutoff: number }>`
    with noted as (insert into last_commits select '00000000-0000-0000-0000-000000000000', 0, now()
    where exists (select 1 from runs where lease_owner is not null
      and lease_until between reeve_lease_cutoff() and reeve_now() + ${LATE_MS})
    on conflict (session) do update set at = excluded.at)
    select reeve_lease_cutoff() as cutoff`.execute(db);
  return present(rows[0], "the cutoff").cutoff;
}
