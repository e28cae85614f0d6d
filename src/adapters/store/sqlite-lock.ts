import { setTimeout } from "node:timers/promises";
import type Sqlite from "better-sqlite3";
import { ReeveError } from "../../domain/errors.ts";

// SQLite has one write lock, and a large import, prune or set of changed files holds it for many seconds.

/** SQLite waits by blocking the process, so it waits only this long at a time. */
export const BUSY_TIMEOUT_MS = 50;
const MAX_LOCK_WAIT_MS = 180_000;
/** A lease has at least two seconds left at any time, so it outlasts a shorter hold. */
const LONG_HOLD_MS = 500;

function isBusy(error: unknown): boolean {
  return (
    error instanceof Error && (("code" in error && /^SQLITE_BUSY/.test(String(error.code))) || isBusy(error.cause))
  );
}

/** Tries until another process lets the lock go. Reads are served meanwhile. */
export async function whenUnlocked(file: string, begin: () => unknown): Promise<void> {
  for (const deadline = performance.now() + MAX_LOCK_WAIT_MS; ; await setTimeout(BUSY_TIMEOUT_MS)) {
    try {
      begin();
      return;
    } catch (error) {
      if (!isBusy(error)) throw error;
      if (performance.now() < deadline) continue;
      const fix = "If it is suspended, by Ctrl-Z or a debugger, resume it or end it.";
      const waited = `has been for ${MAX_LOCK_WAIT_MS / 1000} s`;
      throw new ReeveError("failed", `Another process is writing to the database ${file}, and ${waited}. ${fix}`);
    }
  }
}

/** Nobody could renew a lease while the lock was held, so that time does not count against any. */
export function allowForHold(connection: Sqlite.Database, heldMs: number): void {
  if (heldMs < LONG_HOLD_MS) return;
  const isTable = connection.prepare("select 1 from sqlite_master where type = 'table' and name = ?");
  for (const table of ["runs", "timers"].filter((name) => isTable.get(name)))
    connection
      .prepare(`update ${table} set lease_until = lease_until + ? where lease_owner is not null`)
      .run(BigInt(Math.round(heldMs)));
}
