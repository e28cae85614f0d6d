import { describe, expect, it, onTestFinished } from "vitest";
import { openStore } from "../../src/adapters/store/index.ts";
import { randomId, systemClock } from "../../src/adapters/system/index.ts";
import type { Transaction } from "../../src/domain/ports/store.ts";
import type { Timer } from "../../src/domain/ports/timers-store.ts";
import { type TimerHandlers, TimerRunner } from "../../src/engine/timer-runner.ts";
import { databaseEnv } from "../support/postgres.ts";
import { until } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";

const hook = (key: string, at = Date.now()): Timer => ({ kind: "webhook", key, at });

/** One process's view of the store at `home`. */
async function open(home = scratchFolder()) {
  const store = await openStore(home, databaseEnv(home).REEVE_DATABASE_URL);
  const errors: unknown[] = [];
  const report = (error: unknown) => void errors.push(error);
  const stops: (() => Promise<void>)[] = [];
  onTestFinished(async () => {
    for (const stop of stops) await stop();
    await store.close();
  });
  const runner = (handlers: TimerHandlers) =>
    new TimerRunner({ store, clock: systemClock, newId: randomId, report }, handlers);
  const write = <T>(work: (tx: Transaction) => Promise<T>) => store.transaction(work, { flush: false });
  return {
    home,
    errors,
    runner,
    write,
    set: (timer: Timer) => write((tx) => tx.timers.set(timer)),
    left: () => store.read.timers.due(["webhook", "schedule"], Date.now() + 1e9, 100),
    serve(handlers: TimerHandlers) {
      const runs = store.queue?.serve({ accepts: () => false, take: async () => true, report });
      const serving = runner(handlers);
      serving.serve();
      stops.push(async () => void (await Promise.all([serving.stop(), runs?.stop()])));
      return serving;
    },
  };
}

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

describe("timers", () => {
  it("come once each and never early, among two processes, unless cleared or rolled back", async () => {
    const one = await open();
    const two = await open(one.home);
    const seen: [string, boolean][] = [];
    const webhook = async ({ key, at }: Timer) => void seen.push([key, Date.now() >= at]);
    const keys = Array.from({ length: 20 }, (_, index) => `k${index}`);
    await one.write(async (tx) => {
      for (const key of keys) await tx.timers.set(hook(key, Date.now() + 1e6));
      await tx.timers.set(hook("cleared"));
      await tx.timers.clear(hook("cleared"));
    });
    await expect(one.write((tx) => tx.timers.set(hook("undone")).then(() => Promise.reject("no")))).rejects.toBe("no");
    for (const each of [one, two]) each.serve({ webhook });
    for (const [index, key] of keys.entries()) await two.set(hook(key, Date.now() + index * 30));
    await until(async () => (await one.left()).length === 0);
    expect(seen.sort()).toEqual(keys.sort().map((key) => [key, true]));
    expect([...one.errors, ...two.errors]).toEqual([]);
  });

  it("stay with a slow handler past the lease, hold up no other, and come again if set meanwhile", async () => {
    const one = await open();
    const two = await open(one.home);
    const slow = gate();
    const seen: string[] = [];
    const webhook = async ({ key }: Timer) => {
      seen.push(key);
      if (key === "slow") await slow.opened;
    };
    for (const each of [one, two]) each.serve({ webhook });
    await one.set(hook("slow"));
    await until(() => seen.length === 1);
    await two.write(async (tx) => {
      await tx.timers.clear(hook("slow"));
      await tx.timers.set(hook("slow"));
      await tx.timers.set(hook("later", Date.now() + 6500));
    });
    await until(() => seen.includes("later"));
    expect(seen).toEqual(["slow", "later"]);
    slow.open();
    await until(async () => (await one.left()).length === 0);
    expect(seen).toEqual(["slow", "later", "slow"]);
  });

  it("are retried after a longer wait each time, and keep their own time", async () => {
    const one = await open();
    const tries: { now: number; at: number }[] = [];
    one.serve({
      async webhook({ at }) {
        if (tries.push({ now: Date.now(), at }) < 3) throw new Error("not yet");
      },
    });
    await one.set(hook("flaky", 5));
    await until(async () => (await one.left()).length === 0);
    const [first = 0, second = 0, third = 0] = tries.map(({ now }) => now);
    expect(tries.map(({ at }) => at)).toEqual([5, 5, 5]);
    expect([second - first >= 990, third - second >= 1990]).toEqual([true, true]);
    expect(one.errors).toEqual([new Error("not yet"), new Error("not yet")]);
  });

  it("are freed from a process that left a handler behind, unless cleared meanwhile", async () => {
    const one = await open();
    const two = await open(one.home);
    const seen: string[] = [];
    const leaving = one.serve({ webhook: ({ key }) => new Promise(() => seen.push(`one ${key}`)) });
    await one.set(hook("kept"));
    await one.set(hook("cleared"));
    await until(() => seen.length === 2);
    await leaving.stop();
    await two.write((tx) => tx.timers.clear(hook("cleared")));
    two.serve({ webhook: async ({ key }) => void seen.push(`two ${key}`) });
    await until(async () => (await two.left()).length === 0);
    expect(seen.slice(2)).toEqual(["two kept"]);
  });

  it("of one kind can be run to the end by a process that will not stay", async () => {
    const one = await open();
    const seen: string[] = [];
    await one.write(async (tx) => {
      for (let index = 0; index < 70; index++) await tx.timers.set(hook(`k${index}`));
      await tx.timers.set(hook("tomorrow", Date.now() + 86_400_000));
      await tx.timers.set({ kind: "schedule", key: "other", at: 0 });
    });
    await one.runner({ webhook: async ({ key }) => void seen.push(key) }).runDue();
    expect([seen.length, new Set(seen).size]).toEqual([70, 70]);
    expect((await one.left()).map(({ key }) => key)).toEqual(["other", "tomorrow"]);
  });
});
