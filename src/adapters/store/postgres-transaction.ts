import { setTimeout } from "node:timers/promises";
import { sql } from "kysely";
import { ReeveError } from "../../domain/errors.ts";
import { sha256 } from "../../domain/json.ts";
import type { CommitOptions } from "../../domain/ports/store.ts";
import type { Database } from "./dialect.ts";
import { Interruption, type Session, type Sessions } from "./postgres-pool.ts";
import type { Server } from "./postgres-server.ts";

/** Enough to get past every connection of a pool, should a restart have ended them all unnoticed. */
const MAX_TRIES = 8;
const OUTCOME_PATIENCE_MS = 30_000;
const OUTCOME_RETRY_MS = 200;

/** The first halves of Reeve's advisory locks. */
export const LOCKS = { serial: 0x52650001, named: 0x52650002, setup: 0x52650003 };

/**
 * Each connection notes the number of its latest commit, so that one whose answer was lost can be looked up.
 * `pg_xact_status` would not do: after a crash, Postgres may give a transaction's id to another.
 */
export const LAST_COMMITS = `create table if not exists last_commits
  (session uuid primary key, number bigint not null, at timestamptz not null)`;

export async function retried<T>(attempt: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Interruption) || tries === MAX_TRIES) throw error;
    }
  }
}

function lockFor({ only }: CommitOptions): string {
  const key =
    only === undefined ? `${LOCKS.serial}, 0` : `${LOCKS.named}, ${Number.parseInt(sha256(only).slice(0, 7), 16)}`;
  return `select pg_advisory_xact_lock(${key})`;
}

/** A commit that was sent and not answered. */
interface Doubt {
  session: string;
  interruption: Interruption;
}

async function rollBack(session: Session): Promise<void> {
  // An interrupted session is closed, which rolls it back.
  await session.script("rollback").catch((error) => {
    if (!session.interruption) throw error;
  });
}

async function wasCommitted(sessions: Sessions, server: Server, lock: string, { session }: Doubt, number: number) {
  for (const giveUpAt = performance.now() + OUTCOME_PATIENCE_MS; ; await setTimeout(OUTCOME_RETRY_MS)) {
    try {
      return await sessions.use(async ({ script, db }) => {
        // The lock is free only when the transaction in doubt has ended, one way or the other.
        await script(lock);
        const found = await sql`select 1 from last_commits where session = ${session} and number = ${number}`.execute(
          db,
        );
        return found.rows.length > 0;
      });
    } catch (cause) {
      if (cause instanceof ReeveError && performance.now() < giveUpAt) continue;
      throw new ReeveError(
        "failed",
        `${server.label} went away while a change was being saved, so it may or may not have been. Look before you try again.`,
        { cause },
      );
    }
  }
}

function commitMode({ commitModes }: Session, { flush }: CommitOptions): string {
  return flush ? commitModes.durable : "off";
}

async function alone<T>(session: Session, work: (db: Database) => Promise<T>, options: CommitOptions): Promise<T> {
  const mode = commitMode(session, options);
  if (mode !== session.commitModes.current) {
    // A plan is kept while its table grows, so it must not be one that suits only an empty table.
    await session.script(`set synchronous_commit = '${mode}'; set enable_seqscan = off`);
    session.commitModes.current = mode;
  }
  return work(session.db);
}

let commits = 0;

/** Runs `work` again after an interruption, but only when it is known not to have been committed. */
export function transact<T>(
  sessions: Sessions,
  server: Server,
  work: (db: Database) => Promise<T>,
  options: CommitOptions,
): Promise<T> {
  if (options.appendOnly) return retried(() => sessions.use((session) => alone(session, work, options)));
  const lock = lockFor(options);
  return retried(async () => {
    const number = ++commits;
    const { value, doubt } = await sessions.use(async (session): Promise<{ value: T; doubt?: Doubt }> => {
      let done: { value: T } | undefined;
      try {
        session.sendAhead(`begin; set local synchronous_commit = '${commitMode(session, options)}'; ${lock}`);
        const value = await work(session.db);
        if (session.interruption) throw session.interruption;
        done = { value };
        await session.script(`insert into last_commits values ('${session.id}', ${number}, now())
          on conflict (session) do update set number = excluded.number, at = excluded.at; commit`);
        return done;
      } catch (error) {
        const { id, interruption } = session;
        if (done && interruption) return { ...done, doubt: { session: id, interruption } };
        await rollBack(session);
        throw interruption ?? error;
      }
    });
    if (doubt && !(await wasCommitted(sessions, server, lock, doubt, number))) throw doubt.interruption;
    return value;
  });
}
