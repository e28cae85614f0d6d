import { messageOf } from "../domain/errors.ts";
import type { Store } from "../domain/ports/store.ts";
import type { Clock } from "../domain/ports/system.ts";
import type { EventBus } from "./bus.ts";

export const STORE_RETRY_MS = 250;
export const STORE_PATIENCE_MS = 30_000;

export function announceOutage(bus: EventBus, runId: string, error: unknown): void {
  bus.announce(runId, { type: "notice", text: `${messageOf(error)} Waiting for it to recover.` });
}

interface Attempt<T> {
  /** Must be safe to repeat. */
  run(): Promise<T>;
  wentBadly(result: T): boolean;
  isWanted(): boolean;
}

/**
 * Agents and policy turn any error into a refusal or a failure. One that came while the store was failing may say
 * nothing of the work, so it is never given: the work is done again, and in the end the store's error is thrown.
 */
export async function outlastOutage<T>(
  { store, bus, clock }: { store: Store; bus: EventBus; clock: Clock },
  runId: string,
  attempt: Attempt<T>,
): Promise<T> {
  for (let waitedMs = 0; ; waitedMs += STORE_RETRY_MS) {
    const before = store.lastFailure();
    const result = await attempt.run();
    const failure = store.lastFailure();
    if (failure === before || !attempt.wentBadly(result)) return result;
    if (waitedMs === 0) announceOutage(bus, runId, failure);
    await clock.sleep(STORE_RETRY_MS);
    if (waitedMs >= STORE_PATIENCE_MS || !attempt.isWanted()) throw failure;
  }
}
