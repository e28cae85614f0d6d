import { present, ReeveError } from "../domain/errors.ts";
import { DAY_MS } from "../domain/identity.ts";
import type { Timer } from "../domain/ports/timers-store.ts";
import type { Context, Services } from "./context.ts";
import { prune } from "./retention.ts";

/** One pass, and the timer for the next. A pass that closing cut short is left due, for any process to finish. */
export async function pruneDaily(services: Services, timer: Timer, signal: AbortSignal): Promise<void> {
  const { user, clock, store, localPrincipal, report } = services;
  const days = present(user.retention?.days, "retention.days");
  const context: Context = { ...services, principal: { ...localPrincipal, id: "reeve:retention" }, surface: "library" };
  const next = { ...timer, at: clock.now() + DAY_MS };
  // Pruning makes a signing key, and a new store must stay empty for a restore.
  const isUsed = (await store.read.operations.backup.usedTable()) !== undefined;
  for (const { id, reason } of isUsed ? (await prune(context, { days, signal })).skipped : [])
    report(new ReeveError("conflict", `Run ${id} was not pruned. ${reason}`));
  signal.throwIfAborted();
  await store.transaction((tx) => tx.timers.set(next), { flush: false });
}
