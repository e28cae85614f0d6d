import type { RunState } from "../domain/run-state.ts";
import type { Driver, DriverPorts } from "./driver.ts";

/**
 * Stops a driver at the first commit that leaves no write in flight, or after `limitMs`. The bus tells of a commit
 * before its effects begin, so the calls that it announces are handed on unstarted, and are not in doubt.
 */
export async function drain(
  { bus, clock }: Pick<DriverPorts, "bus" | "clock">,
  driver: Driver,
  run: RunState,
  limitMs: number,
): Promise<void> {
  const writes = new Set<string>();
  for (const [id, { status, intent }] of run.calls)
    if (status === "running" && intent?.effect !== "read") writes.add(id);
  if (limitMs === 0 || writes.size === 0) return driver.stop();

  const subscription = bus.subscribe(run.id, () => {
    const events = subscription.take().flatMap((update) => ("event" in update ? [update.event] : []));
    for (const id of writes) if (run.calls.get(id)?.status !== "running") writes.delete(id);
    if (writes.size === 0) return driver.stop();
    for (const event of events) if (event.type === "call:start" && event.effect !== "read") writes.add(event.call);
  });
  const timer = new AbortController();
  await Promise.allSettled([Promise.race([driver.done, clock.sleep(limitMs, timer.signal)])]);
  timer.abort();
  subscription.close();
  driver.stop();
}
