import type { Timer } from "../domain/ports/timers-store.ts";
import { type TimerHandler, TimerRunner } from "../engine/timer-runner.ts";
import type { Services } from "./context.ts";

type Handler = (services: Services, timer: Timer, signal: AbortSignal) => Promise<void>;

const HANDLERS: Record<Timer["kind"], () => Promise<Handler>> = {
  schedule: async () => (await import("./automations/fire.ts")).fireSchedule,
  webhook: async () => (await import("./webhooks/deliver.ts")).deliverWebhook,
  retention: async () => (await import("./retention-daily.ts")).pruneDaily,
};

function handlerOf(services: Services, kind: Timer["kind"]): TimerHandler {
  return async (timer, signal) => (await HANDLERS[kind]())(services, timer, signal);
}

/** Handles timers as they fall due. The function that it gives stops that. */
export function serveTimers(services: Services): () => Promise<void> {
  const { store, clock, user, engine } = services;
  // A machine whose config sets no retention leaves that timer to one whose config does.
  const prunes = user.retention?.days !== undefined;
  const runner = new TimerRunner(services, {
    schedule: handlerOf(services, "schedule"),
    webhook: handlerOf(services, "webhook"),
    retention: prunes ? handlerOf(services, "retention") : undefined,
  });
  const firstPruning: Timer = { kind: "retention", key: "daily", at: clock.now() };
  if (prunes) engine.chore(store.transaction((tx) => tx.timers.setUnlessSet(firstPruning), { flush: false }));
  runner.serve();
  return () => runner.stop();
}
