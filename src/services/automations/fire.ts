import type { Schedule } from "../../domain/automations.ts";
import { present, ReeveError } from "../../domain/errors.ts";
import { isActive } from "../../domain/execution-control.ts";
import type { StoreReads, Transaction } from "../../domain/ports/store.ts";
import type { Timer } from "../../domain/ports/timers-store.ts";
import type { RunState } from "../../domain/run-state.ts";
import type { Context, Services } from "../context.ts";
import { loadCalendar } from "./calendar.ts";
import { findAutomation, loadAutomation, saveAutomation } from "./records.ts";
import { recordNoRun, Skipped, startAutomation } from "./start.ts";

/** A time counts as missed once it is this long past. */
const ON_TIME_MS = 5 * 60_000;

async function requireNoOverlap(reads: StoreReads, { id, overlap }: Schedule): Promise<void> {
  if (overlap === "allow") return;
  const [last] = await reads.automations.firings(id, { outcomes: ["started"], limit: 1 });
  const run = last?.outcome === "started" ? (await reads.run(last.runId))?.summary : undefined;
  if (run && isActive(run.status)) throw new Skipped(`Its last run, ${run.id}, has not ended (${run.label}).`);
}

/**
 * Handles a schedule's timer, which may come twice or to two processes. Whichever commit moves `nextAt` on also
 * holds the run, or the reason why there is none, so each time has exactly one outcome.
 */
export async function fireSchedule(services: Services, timer: Timer): Promise<void> {
  const { store, committer, clock } = services;
  const schedule = await findAutomation(store.read, "schedule", timer.key);
  // The database's clock may be ahead of this machine's.
  const now = Math.max(clock.now(), timer.at);
  const dueAt = schedule?.nextAt;
  if (!schedule || dueAt === undefined || dueAt > now) return;
  const calendar = await loadCalendar();
  const cause = { key: `due/${dueAt}`, dueAt };

  /** Undefined if the time has been dealt with, or the schedule paused or deleted, meanwhile. */
  async function moveOn(tx: Transaction): Promise<Schedule | undefined> {
    const current = await findAutomation(tx, "schedule", timer.key);
    if (!current || current.nextAt !== dueAt) return undefined;
    const moved = { ...current, nextAt: calendar.next(current, now) };
    await saveAutomation(tx, moved);
    return moved;
  }

  async function admit(tx: Transaction): Promise<void> {
    const current = await moveOn(tx);
    if (!current) throw new Skipped("It is no longer due.");
    await requireNoOverlap(tx, current);
  }

  try {
    const hasRecentTime = now - dueAt <= ON_TIME_MS || calendar.next(schedule, now - ON_TIME_MS) <= now;
    if (schedule.missed === "skip" && !hasRecentTime)
      throw new Skipped("No server or worker was running at its time, and it is set to skip missed times.");
    if (!(await startAutomation(services, schedule, { cause, admit }))) throw new Skipped("That time has had its run.");
  } catch (error) {
    if (!(error instanceof ReeveError)) services.report(error);
    // If the database is away, this fails too, and the timer comes again.
    const settle = async (tx: Transaction): Promise<void> => {
      const current = await moveOn(tx);
      if (current) await recordNoRun(services, tx, current, cause, error);
    };
    await committer.commit(settle, { flush: true });
  }
}

/** One more firing, at a person's word. The schedule's own times stay as they are. */
export async function fireNow(context: Context, id: string): Promise<RunState> {
  const { store, committer, principal, newId } = context;
  const load = (reads: StoreReads): Promise<Schedule> => loadAutomation(reads, principal, "schedule", id);
  const schedule = await load(store.read);
  const cause = { key: newId("asked"), firedBy: principal.id };
  const admit = async (tx: Transaction): Promise<void> => requireNoOverlap(tx, await load(tx));
  try {
    return present(await startAutomation(context, schedule, { cause, admit }), "the run of a new key");
  } catch (error) {
    await committer.commit(async (tx) => recordNoRun(context, tx, await load(tx), cause, error), { flush: true });
    throw error;
  }
}
