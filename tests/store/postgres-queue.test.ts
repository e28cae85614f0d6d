import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { databaseEnv, query } from "../support/postgres.ts";
import { bareEnv, openReeve, probe, start, until } from "../support/reeve.ts";
import { scratchFolder, scratchRepository } from "../support/scratch.ts";

const queueOnly = { dispatch: "queue", takeUpRuns: false } as const;
const ask = (home: string, text: string) => query(databaseEnv(home).REEVE_DATABASE_URL ?? "", text);
const jobsIn = (home: string) => ask(home, "select key from reeve_queue.jobs");

test("a queued run's job is made with it, and a run that waits for a person has none", async () => {
  const step = probe("step");
  step.failing.add("a");
  const { reeve, home, workspace } = await openReeve({ ...queueOnly, tools: [step.tool] });
  const { id } = await start(reeve, [step.task("a")]);
  expect(await jobsIn(home)).toEqual([{ key: expect.stringContaining(id) }]);
  const worker = await openReeve({ home, workspace, tools: [step.tool] });
  await worker.reeve.runs.wait({ id });
  await until(async () => (await jobsIn(home)).length === 0);

  step.failing.clear();
  await reeve.runs.retry({ id });
  await until(async () => (await reeve.runs.show({ id })).status === "completed");
  expect(step.calls).toEqual(["a", "a"]);
});

test("a worker passes over runs that it lacks the tools for, and over a project that is at its limit", async () => {
  const [step, special] = [probe("step", "read", ["busy1"]), probe("special")];
  const busy = await openReeve({ ...queueOnly, tools: [step.tool] });
  const { home } = busy;
  const quiet = await openReeve({ ...queueOnly, home, tools: [step.tool], workspace: scratchRepository({}) });
  const odd = await openReeve({ ...queueOnly, home, tools: [special.tool] });
  const passed = await start(odd.reeve, [special.task("odd")]);
  for (const key of ["busy1", "busy2", "busy3"]) await start(busy.reeve, [step.task(key)]);
  await start(quiet.reeve, [step.task("quiet")]);

  await openReeve({ home, tools: [step.tool], worker: { perProject: 1 } });
  await Promise.all([step.reached("quiet"), step.reached("busy1")]);
  expect(step.calls).toHaveLength(2);
  step.release("busy1");
  await step.reached("busy3");
  expect([step.calls.slice(2), (await odd.reeve.runs.show({ id: passed.id })).status]).toEqual([
    ["busy2", "busy3"],
    "queued",
  ]);
});

test.each([
  [
    "a dead worker had locked",
    "update reeve_queue._private_jobs set locked_by = 'dead', locked_at = now() - interval '3 s'",
  ],
  ["is missing", "delete from reeve_queue._private_jobs"],
])("a run whose job %s is still delivered", async (_, damage) => {
  const step = probe("step");
  const { reeve, home, workspace } = await openReeve({ ...queueOnly, tools: [step.tool] });
  await start(reeve, [step.task("a")]);
  await ask(home, damage);
  await openReeve({ home, workspace, tools: [step.tool] });
  await step.reached("a");
});

test("a live process keeps its run past the lease, and a killed one's goes on elsewhere", async () => {
  const [home, workspace] = [scratchFolder({ "hold-a": "" }), scratchFolder()];
  const tasks = JSON.stringify([{ id: "a", tool: "look", params: { key: "a" } }]);
  const host = spawn(
    process.execPath,
    [join(import.meta.dirname, "../support/host.mjs"), home, workspace, "start", tasks],
    {
      env: { ...bareEnv, ...databaseEnv(home) },
    },
  );
  onTestFinished(() => void host.kill("SIGKILL"));
  await until(() => existsSync(join(home, "ledger")));
  const look = probe("look", "read");
  const { reeve } = await openReeve({ home, workspace, tools: [look.tool, probe("send").tool] });
  await setTimeout(7000);
  expect(look.calls).toEqual([]);
  host.kill("SIGKILL");
  await until(async () => (await reeve.runs.list())[0]?.status === "completed");
  expect(look.calls).toEqual(["a"]);
});
