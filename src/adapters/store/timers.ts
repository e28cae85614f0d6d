import type { TimerStore } from "../../domain/ports/timers-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type TimerTables = object;

export async function createTimerTables(_db: Database): Promise<void> {}

export function timerStore(_db: Database, _dialect: Dialect): TimerStore {
  return { set: async () => {}, clear: async () => {} };
}
