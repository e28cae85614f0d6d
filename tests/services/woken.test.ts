import { expect, it } from "vitest";
import { openReeve, probe, start, until } from "../support/reeve.ts";

it("lists a resumed run as queued while no worker is free", async () => {
  const step = probe("step", "read", ["first"]);
  const options = { tools: [step.tool], dispatch: "queue" as const };
  const worker = await openReeve(options);
  const { id } = await start(worker.reeve, [step.task("first")]);
  await step.reached("first");
  await worker.reeve.runs.pause({ id });
  await worker.reeve.runs.wait({ id });
  await worker.reeve.close();

  const { home, workspace } = worker;
  const { reeve } = await openReeve({ home, workspace, dispatch: "queue", takeUpRuns: false });
  await reeve.runs.resume({ id });
  expect(await reeve.runs.list({ status: "queued" })).toMatchObject([{ id, label: "Queued" }]);

  step.release("first");
  await openReeve({ ...options, home, workspace });
  await until(async () => (await reeve.runs.list({ status: "completed" })).length === 1);
});
