import { query } from "../tests/support/postgres.ts";
import type { Fault } from "./faults.ts";

export interface Takeovers {
  /** Milliseconds from a kill or a freeze until another process held the run, in order. */
  plain: number[];
  /** The same, where Postgres restarted in between. Leases do not run while it is down. */
  acrossRestart: number[];
  fromLiveWorkers: string[];
}

/** How long after a freeze its victim's leases may still be found to have run out. */
const AFTERMATH_MS = 5000;

/** The database itself notes who takes each run and when, so no poll blurs the figures. */
export async function watchClaims(url: string): Promise<void> {
  await query(
    url,
    `create table public.claims (position bigserial, run text, worker text, taken boolean, at float8);
    create function public.note_claim() returns trigger language plpgsql as $$ begin
      insert into public.claims (run, worker, taken, at) values (new.id, current_setting('application_name'),
        old.lease_owner is not null, extract(epoch from clock_timestamp()) * 1000);
      return null;
    end $$;
    create trigger note_claim after update of lease_owner on reeve.runs for each row
      when (new.lease_owner is not null and new.lease_owner is distinct from old.lease_owner)
      execute function public.note_claim()`,
  );
}

export async function leaseHolders(url: string): Promise<string[]> {
  const rows: { worker: string }[] = await query(
    url,
    `select (select worker from public.claims where run = id order by position desc limit 1)
    from reeve.runs where lease_owner is not null`,
  );
  return rows.map(({ worker }) => worker);
}

export async function takeoversIn(url: string, faults: readonly Fault[]): Promise<Takeovers> {
  const claims: { run: string; at: number; victim: string; heldSince: number }[] = await query(
    url,
    `select * from (select run, taken, at, lag(worker) over w as victim, lag(at) over w as "heldSince"
      from public.claims window w as (partition by run order by position)) as claims where taken`,
  );
  const restarts = faults.filter(({ kind }) => kind === "restart");
  const found: Takeovers = { plain: [], acrossRestart: [], fromLiveWorkers: [] };
  for (const { run, at, victim, heldSince } of claims) {
    const cause = faults.find(
      ({ kind, worker, from, to }) =>
        worker === victim && from <= at && heldSince <= to && (kind === "kill" || at <= to + AFTERMATH_MS),
    );
    if (cause) {
      const across = restarts.some(({ from, to }) => from < at && to > cause.from);
      found[across ? "acrossRestart" : "plain"].push(at - cause.from);
    } else found.fromLiveWorkers.push(`${run} from ${victim}`);
  }
  for (const times of [found.plain, found.acrossRestart]) times.sort((a, b) => a - b);
  return found;
}
