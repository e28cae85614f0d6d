import { ReeveError } from "../domain/errors.ts";
import { TimerRunner } from "../engine/timer-runner.ts";
import type { Services } from "./context.ts";
import type { ReeveOptions } from "./instance.ts";

const POLL_MS = 1000;
const LAST_DELIVERIES_MS = 2300;

/** An instance that serves no timers still sends what it announces, and any instance does so before it closes. */
function sendWebhooks(services: Services, poll: boolean): () => Promise<void> {
  const { clock, report } = services;
  const runner = new TimerRunner(services, {
    webhook: async (timer, signal) => (await import("./webhooks/deliver.ts")).deliverWebhook(services, timer, signal),
  });
  // While the store is away, deliveries wait in it for whoever comes next.
  const sendDue = (): Promise<unknown> =>
    runner.runDue().catch((error) => error instanceof ReeveError || report(error));
  const stopPolling = poll ? clock.every(POLL_MS, sendDue) : undefined;
  return async () => {
    stopPolling?.();
    const waiting = new AbortController();
    await Promise.race([sendDue(), clock.sleep(LAST_DELIVERIES_MS, waiting.signal)]);
    waiting.abort();
    await runner.stop();
  };
}

function sendTraces(services: Services): () => Promise<void> {
  const { telemetry, bus, report } = services;
  if (!telemetry.enabled) return async () => {};
  const loading = import("./traces/tracer.ts")
    .then(async ({ createTracer }) => createTracer(services, await telemetry.open(report)))
    .catch((error) => void report(error));
  bus.tap((stream, events) => void loading.then((tracer) => tracer?.hear(stream, events)));
  return async () => (await loading)?.close();
}

/** Starts what tells the outside world of runs. The function that it gives is called once the engine has closed. */
export function startObservers(
  services: Services,
  { takeUpRuns = true }: Pick<ReeveOptions, "takeUpRuns"> = {},
): () => Promise<void> {
  const stops = [sendWebhooks(services, !takeUpRuns), sendTraces(services)];
  return async () => void (await Promise.all(stops.map((stop) => stop())));
}
