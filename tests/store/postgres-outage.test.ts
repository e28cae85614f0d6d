import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { startPostgres } from "../support/postgres.ts";
import { openReeve, probe, start } from "../support/reeve.ts";

test("when the database is away for ten seconds, which outlasts a lease, no effect starts and the run then goes on", async () => {
  const cluster = await startPostgres();
  onTestFinished(cluster.remove);
  const step = probe("step", "write", ["a"]);
  const { reeve } = await openReeve({ env: { REEVE_DATABASE_URL: cluster.url }, tools: [step.tool] });
  const { id } = await start(reeve, [step.task("a"), step.task("b", "a")]);
  await step.reached("a");
  cluster.stop("immediate");
  step.release("a");
  await setTimeout(10_000);
  expect(step.calls).toEqual(["a"]);
  cluster.start();
  expect([(await reeve.runs.wait({ id })).status, step.calls, await reeve.inbox.list()]).toEqual([
    "completed",
    ["a", "b"],
    [],
  ]);
});
