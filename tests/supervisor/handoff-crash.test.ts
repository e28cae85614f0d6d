import { expect, test } from "vitest";
import type { Store } from "../../src/domain/ports/store.ts";
import { scriptedModel } from "../../src/testing.ts";
import { asLocal, openPorts, startInstance } from "../../src/wiring.ts";
import { bareEnv, call, openReeve } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";

test("a handoff is made exactly once, whichever commit its process dies after", async () => {
  const script = () =>
    call("submit_result", { summary: "Fits", verdict: "ADAPT", next: { title: "Build it", description: "Smaller" } });
  let ended = false;
  for (let lastCommit = 1; !ended; lastCommit++) {
    const [home, workspace] = [scratchFolder(), scratchFolder()];
    const ports = await openPorts({ home, workspace, env: bareEnv, model: scriptedModel(script) });
    let commits = 0;
    let die = () => {};
    const death = new Promise((resolve) => (die = () => resolve("died")));
    const transaction: Store["transaction"] = async (work, options) => {
      const result = commits < lastCommit ? await ports.store.transaction(work, options) : undefined;
      if (++commits < lastCommit) return result;
      die();
      return new Promise(() => {});
    };
    // Its clock is behind, so the lease that it leaves has already run out.
    const clock = { ...ports.clock, now: () => Date.now() - 10_000, every: () => () => {} };
    const doomed = asLocal(
      await startInstance({ ...ports, clock, store: { ...ports.store, transaction } }, { takeUpRuns: false }),
      "library",
    );
    const start = { task: "Evaluate the idea", idempotencyKey: "once" };
    ended =
      (await Promise.race([doomed.runs.start(start).then(({ id }) => doomed.runs.wait({ id })), death])) !== "died";
    await ports.close();

    const { reeve } = await openReeve({ home, workspace, script });
    const run = await reeve.runs.wait({ id: (await reeve.runs.start(start)).id });
    expect(await reeve.items.list(), `after commit ${lastCommit}`).toMatchObject([
      { id: run.handoffs[0]?.itemId, title: "Build it" },
    ]);
    await reeve.close();
    if (ended) expect(lastCommit).toBeGreaterThan(5);
  }
});
