import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { createRun, flush, open } from "../store/support.ts";
import { scratchFolder } from "../support/scratch.ts";

/** Two stores on one file, the first of which stays inside a write until it is let go. */
async function whileAnotherWrites() {
  const home = scratchFolder();
  const [holder, waiter] = [await open(home, ""), await open(home, "")];
  await waiter.transaction(async (tx) => {
    await createRun(tx, "held");
    await tx.releaseRun("held", true);
    await tx.claimRun("held", { owner: "waiter", until: Date.now() + 3000 }, Date.now());
  }, flush);
  let letGo = () => {};
  const held = holder.transaction(() => new Promise<void>((resolve) => (letGo = resolve)), flush);
  await setTimeout(0);
  const release = () => {
    letGo();
    return held;
  };
  onTestFinished(release);
  return { waiter, release, write: () => waiter.transaction((tx) => createRun(tx, "run"), flush) };
}

function skipAhead(msAtEachLook: number) {
  let now = performance.now();
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += msAtEachLook));
  onTestFinished(() => clock.mockRestore());
  return clock;
}

test("a write waits for another process's, and reads go on meanwhile", async () => {
  const { waiter, release, write } = await whileAnotherWrites();
  const writing = write();
  await setTimeout(200);
  expect(await waiter.read.head("run")).toBeUndefined();
  await release();
  await writing;
  expect(await waiter.read.head("run")).toMatchObject({ stream: "run" });
});

test("the time for which the lock was held does not count against a lease", async () => {
  const { waiter, release } = await whileAnotherWrites();
  const clock = skipAhead(600_000);
  await release();
  clock.mockRestore();
  const claimAfter = (ms: number) =>
    waiter.transaction((tx) => tx.claimRun("held", { owner: "other", until: Date.now() + ms }, Date.now() + ms), flush);
  expect(await claimAfter(300_000)).toBeUndefined();
  expect(await claimAfter(900_000)).toEqual({ crashed: true });
});

test("a write that is held up for too long says by what, and the next succeeds", async () => {
  const { release, write } = await whileAnotherWrites();
  const clock = skipAhead(30_000);
  await expect(write()).rejects.toThrow(/Another process is writing to the database .* suspended/);
  clock.mockRestore();
  await release();
  await write();
});
