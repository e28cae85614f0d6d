import { describe, expect, test } from "vitest";
import { fingerprint } from "../../src/domain/json.ts";
import { openCli } from "../support/cli.ts";
import { call, openReeve, probe, settled, start, until } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";

const queueOnly = { dispatch: "queue", takeUpRuns: false } as const;

test("a queued run waits for a worker, which sees the context that the person saw and no credential", async () => {
  const env = { ANTHROPIC_API_KEY: "sk-ant-123456789" };
  const { reeve, home, workspace } = await openReeve({ ...queueOnly, env, script: [] });
  const item = await reeve.items.create({ title: "Look", priority: "high" });
  const { id, status } = await reeve.runs.start({ task: "Look", item: item.id, output: "branch", idempotencyKey: "k" });
  const [job] = await reeve.runs.queue();
  expect([status, job]).toMatchObject([
    "queued",
    {
      runId: id,
      priority: "high",
      payload: {
        intent: "execute",
        surface: "library",
        source: { path: workspace },
        output: "branch",
        idempotencyKey: "k",
        policy: { decision: "allow" },
      },
    },
  ]);
  expect(JSON.stringify(job)).not.toContain("sk-ant");
  expect(await reeve.audit.verify({})).toMatchObject({ ok: true, unsigned: [] });

  const worker = await openReeve({
    home,
    workspace: scratchFolder(),
    script: [call("read_file", { path: "a.txt" }), "It says one."],
  });
  expect((await worker.reeve.runs.wait({ id })).answer).toBe("It says one.");
  const [created, taken] = await reeve.runs.events({ id });
  expect([created.request, taken, await reeve.runs.queue()]).toMatchObject([
    job.payload,
    { type: "run:dequeue", payload: fingerprint(job.payload) },
    [],
  ]);
});

test("a worker takes the most urgent first, and keeps to its limit", async () => {
  const step = probe("step", "read", ["urgent"]);
  const { reeve, home, workspace } = await openReeve({ ...queueOnly, tools: [step.tool] });
  const ids = [];
  for (const priority of ["low", "medium", "urgent"]) {
    const plan = await reeve.plans.create({ plan: { summary: "s", tasks: [step.task(priority)] } });
    ids.push((await reeve.plans.approve({ id: plan.id, start: true, priority })).id);
  }
  const worker = await openReeve({ home, workspace, tools: [step.tool], worker: { concurrency: 1 } });
  const done = Promise.all(ids.map((id) => worker.reeve.runs.wait({ id })));
  await step.reached("urgent");
  expect((await reeve.runs.queue()).map(({ priority }) => priority)).toEqual(["medium", "low"]);
  step.release("urgent");
  await done;
  expect(step.calls).toEqual(["urgent", "medium", "low"]);
});

test("a queued run can be cancelled with no worker, and planning is never queued", async () => {
  const { reeve } = await openReeve({
    ...queueOnly,
    script: [call("submit_plan", { summary: "s", tasks: [{ id: "t", goal: "g" }] })],
  });
  const plan = await reeve.plans.create({ task: "Go" });
  const { id } = await reeve.plans.approve({ id: plan.id, start: true });
  expect([(await reeve.runs.cancel({ id })).status, await reeve.runs.queue()]).toEqual(["cancelled", []]);
});

test.each([
  ["no publisher", null],
  ["a publisher that fails", { publish: () => Promise.reject(new Error("no publisher answered")) }],
])("queue mode with %s leaves no record", async (_, publisher) => {
  const step = probe("step");
  const { reeve } = await openReeve({ dispatch: "queue", publisher, tools: [step.tool] });
  await expect(start(reeve, [step.task("a")])).rejects.toThrow("no publisher");
  expect([await reeve.runs.list(), await reeve.runs.queue(), await reeve.plans.list()]).toMatchObject([
    [],
    [],
    [{ status: "approved" }],
  ]);
});

test("`reeve worker` drives what the CLI queued, and stops cleanly", async () => {
  const plan = { summary: "s", tasks: [{ id: "r", tool: "read_file", params: { path: "a.txt" } }] };
  const { json, begin } = openCli({ "a.txt": "one", "plan.json": JSON.stringify(plan) }, { REEVE_DISPATCH: "queue" });
  const run = await json("plans", "approve", (await json("plan", "--file", "plan.json")).value.id, "--start");
  expect(run).toMatchObject({ code: 0, value: { status: "queued" } });
  const worker = begin("worker");
  await until(async () => (await json("runs", "show", run.value.id)).value.answer === "one");
  worker.child.kill("SIGTERM");
  expect((await worker.done).code).toBe(0);
});

describe("the work-item endpoint", () => {
  test("answers in the compact shape, and starts a plan only once it is approved", async () => {
    const { reeve } = await openReeve({ script: ["ok"] });
    const item = await reeve.items.create({ title: "Look" });
    const plan = await reeve.plans.create({
      item: item.id,
      plan: { summary: "s", tasks: [{ id: "t", goal: "Look" }] },
    });
    await expect(reeve.items.execute({ id: item.id, plan: plan.id })).rejects.toMatchObject({ code: "denied" });
    await reeve.plans.approve({ id: plan.id });
    const answer = await reeve.items.execute({ id: item.id, plan: plan.id });
    expect(Object.keys(answer).join(" ")).toBe(
      "run_id cycle_id work_item_id agent_id model_id status phase created_at message",
    );
    expect(await reeve.runs.wait({ id: answer.run_id })).toMatchObject({
      status: "completed",
      workItemId: answer.work_item_id,
      models: [answer.model_id],
    });
  });

  test("under the incident switch it skips the queue and remote sources, and says so on the record", async () => {
    const script = [call("write_file", { path: "b.txt", content: "" })];
    const { reeve } = await openReeve({
      ...queueOnly,
      env: { REEVE_EXECUTION_GATEWAY_ENABLED: "false" },
      script,
    });
    const { run_id: id } = await reeve.items.execute({ id: (await reeve.items.create({ title: "Write" })).id });
    expect((await settled(reeve, Promise.resolve({ id }))).status).toBe("needs_approval");
    expect((await reeve.runs.events({ id }))[0]).toMatchObject({
      request: { dispatch: "inline", policy: { rules: expect.arrayContaining(["incident.gateway_disabled"]) } },
    });

    const project = await reeve.projects.create({
      name: "Far",
      url: "https://git.invalid/far.git",
    });
    const far = await reeve.items.create({ title: "Write", project: project.id });
    await expect(reeve.items.execute({ id: far.id })).rejects.toThrow("gateway is switched off");
  });
});

test("lists page by the last id, with no gap or repeat", async () => {
  const { reeve } = await openReeve({ script: () => "ok" });
  await Promise.all(Array.from({ length: 7 }, () => reeve.runs.start({ task: "Go" })));
  const first = await reeve.runs.list({ limit: 4 });
  const rest = await reeve.runs.list({ limit: 4, after: first.at(-1)?.id });
  expect([...first, ...rest].map(({ id }) => id)).toEqual((await reeve.runs.list()).map(({ id }) => id));
  expect(rest).toHaveLength(3);
});
