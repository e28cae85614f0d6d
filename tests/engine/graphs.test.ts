import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { call, execute, openReeve, probe, settled, start, statuses, until } from "../support/reeve.ts";

describe("scheduling", () => {
  test("a task starts when its own dependencies end, not in waves", async () => {
    const step = probe("step", "read", ["slow"]);
    const { reeve } = await openReeve({ tools: [step.tool] });
    const run = start(reeve, [
      step.task("slow"),
      step.task("a"),
      step.task("b", "a"),
      step.task("c", "b"),
      step.task("join", "slow", "c"),
    ]);
    await step.reached("c");
    expect(step.calls).not.toContain("join");
    step.release("slow");
    expect(await settled(reeve, run)).toMatchObject({
      status: "completed",
      answer: "join done",
      label: "Completed, unverified",
    });
  });

  test("in any graph, each task runs once, after its dependencies, unless one of them failed", async () => {
    const step = probe("step");
    const { reeve } = await openReeve({ tools: [step.tool] });
    const node = fc.record({ edges: fc.array(fc.nat(), { maxLength: 3 }), fails: fc.nat(7).map((n) => n === 0) });
    const property = fc.asyncProperty(fc.array(node, { minLength: 1, maxLength: 14 }), async (nodes) => {
      step.calls.length = 0;
      step.failing.clear();
      const expected: Record<string, string> = {};
      const tasks = nodes.map(({ edges, fails }, index) => {
        const task = step.task(`n${index}`, ...(index ? edges.map((edge) => `n${edge % index}`) : []));
        if (fails) step.failing.add(task.id);
        expected[task.id] = task.dependencies.some((id) => expected[id] !== "completed")
          ? "blocked"
          : fails
            ? "failed"
            : "completed";
        return task;
      });
      const run = await execute(reeve, tasks.toReversed());
      expect(statuses(run)).toEqual(expected);
      expect(step.calls.toSorted()).toEqual(
        Object.keys(expected)
          .filter((id) => expected[id] !== "blocked")
          .sort(),
      );
      for (const { id, dependencies } of tasks.filter((task) => step.calls.includes(task.id))) {
        for (const dependency of dependencies)
          expect(step.calls.indexOf(dependency)).toBeLessThan(step.calls.indexOf(id));
      }

      step.failing.clear();
      const finished = Object.keys(expected).filter((id) => expected[id] === "completed");
      if (run.status === "failed")
        expect((await settled(reeve, reeve.runs.retry({ id: run.id }))).status).toBe("completed");
      for (const id of finished) expect(step.calls.filter((key) => key === id)).toHaveLength(1);
    });
    await fc.assert(property, { seed: 11, numRuns: 60 });
  });

  test("a call takes a slot before its intent is recorded", async () => {
    const step = probe("step", "write", ["a", "b"]);
    const { reeve } = await openReeve({ tools: [step.tool], config: { concurrency: { calls: 2 } } });
    const run = await start(
      reeve,
      ["a", "b", "c", "d"].map((id) => step.task(id)),
    );
    await step.reached("b");
    expect((await reeve.runs.events({ id: run.id })).filter(({ type }) => type === "call:start")).toHaveLength(2);
    step.release("a");
    step.release("b");
    expect((await reeve.runs.wait({ id: run.id })).status).toBe("completed");
  });

  test("a plan of 10,000 tasks runs", async () => {
    const step = probe("step", "read");
    const { reeve } = await openReeve({ tools: [step.tool] });
    const tasks = Array.from({ length: 10_000 }, (_, n) =>
      n % 2 ? step.task(`s${n}`, `s${n - 1}`) : step.task(`s${n}`),
    );
    expect((await execute(reeve, tasks)).status).toBe("completed");
    expect(new Set(step.calls).size).toBe(10_000);
  });

  test("agent tasks wait for a slot, and all finish", async () => {
    let live = 0;
    let most = 0;
    const script = async () => {
      most = Math.max(most, ++live);
      await new Promise((resolve) => setTimeout(resolve, 5));
      live--;
      return "ok";
    };
    const { reeve } = await openReeve({ script, config: { concurrency: { agents: 3 } } });
    const run = await execute(reeve, [
      { id: "each", goal: "Look at ${{ item }}", map: { over: [1, 2, 3, 4, 5, 6, 7] } },
    ]);
    expect(run.tasks[0]?.output).toEqual(Array(7).fill("ok"));
    expect(most).toBe(3);
  });
});

describe("references, conditions and maps", () => {
  const files = { "rates.json": '{"on":true,"off":false,"list":["x","y"],"trap":"${{ tasks.read.output }}"}' };
  const parsed = [
    { id: "read", tool: "read_file", params: { path: "rates.json" } },
    { id: "rates", tool: "parse_json", params: { text: "${{ tasks.read.output }}" } },
  ];

  test("a whole reference keeps its type, and text that arrives is never read as one", async () => {
    const step = probe("step", "read");
    const { reeve } = await openReeve({ files, tools: [step.tool] });
    const value = {
      list: "${{ tasks.rates.output.list }}",
      text: "second: ${{ tasks.rates.output.list[1] }}, $${{ kept }}",
      trap: "<${{ tasks.rates.output.trap }}>",
    };
    const run = await execute(reeve, [...parsed, { id: "use", tool: "step", params: { key: "k", value } }]);
    expect(run.tasks.at(-1)).toMatchObject({
      output: { list: ["x", "y"], text: "second: y, ${{ kept }}", trap: "<${{ tasks.read.output }}>" },
      trust: "untrusted",
    });
  });

  test("a reference to what is not there fails its task and names what is", async () => {
    const { reeve } = await openReeve({ files });
    const run = await execute(reeve, [
      ...parsed,
      { id: "use", tool: "parse_json", params: { text: "${{ tasks.rates.output.constructor }}" } },
    ]);
    expect(run.failure?.message).toContain('there is no "constructor" in the keys on, off, list, trap');
  });

  test("a skipped task skips those that use its output, and no others", async () => {
    const step = probe("step", "read");
    const { reeve } = await openReeve({ files, tools: [step.tool] });
    const run = await execute(reeve, [
      ...parsed,
      { ...step.task("yes"), when: "${{ tasks.rates.output.on }}" },
      { ...step.task("no"), when: "${{ tasks.rates.output.off }}" },
      { ...step.task("else"), when: { value: "${{ tasks.no.status }}", equals: "skipped" } },
      { ...step.task("differs"), when: { value: "${{ tasks.rates.output.list }}", notEquals: ["x", "y"] } },
      { id: "user", tool: "step", params: { key: "${{ tasks.no.output }}" } },
      step.task("join", "yes", "no"),
    ]);
    expect(run.status).toBe("completed");
    expect(step.calls.sort()).toEqual(["else", "join", "yes"]);
    expect(statuses(run)).toMatchObject({ no: "skipped", user: "skipped", differs: "skipped" });
  });

  test("a map gives its outputs in order, and a retry redoes only the items that failed", async () => {
    const step = probe("step", "read");
    step.failing.add("0-x");
    const { reeve } = await openReeve({ files, tools: [step.tool] });
    const each = {
      id: "each",
      tool: "step",
      params: { key: "${{ index }}-${{ item }}" },
      map: { over: "${{ tasks.rates.output.list }}" },
    };
    const failed = await execute(reeve, [...parsed, each]);
    expect(failed.failure?.message).toContain("each[0]: 0-x broke");
    step.failing.clear();
    const run = await settled(reeve, reeve.runs.retry({ id: failed.id }));
    expect(run.tasks.find(({ id }) => id === "each")?.output).toEqual(["0-x done", "1-y done"]);
    expect(step.calls).toEqual(["0-x", "1-y", "0-x"]);
  });

  test.each([
    ["${{ tasks.rates.output.list }}", "2 items, and its map.max is 1"],
    ["${{ tasks.rates.output.on }}", "a boolean, which is not a list"],
  ])("a map over %s past its bound or over no list runs nothing", async (over, message) => {
    const step = probe("step", "read");
    const { reeve } = await openReeve({ files, tools: [step.tool] });
    const run = await execute(reeve, [...parsed, { ...step.task("each"), map: { over, max: 1 } }]);
    expect(run.failure?.message).toContain(message);
    expect(step.calls).toEqual([]);
  });

  test("an agent is given its dependencies' outputs, and its data goes on to later tasks", async () => {
    const step = probe("step", "read");
    const script = [call("submit_result", { summary: "Chose", data: { pick: "y" } }), "A short summary"];
    const { reeve, model } = await openReeve({ files, tools: [step.tool], script });
    const run = await execute(reeve, [
      ...parsed,
      { id: "choose", goal: "Pick one", dependencies: ["rates"], when: "${{ tasks.rates.output.on }}" },
      { id: "use", tool: "step", params: { key: "${{ tasks.choose.output.data.pick }}" } },
      { id: "sum", tool: "summarize", params: { content: "${{ tasks.use.output }}" } },
    ]);
    expect(JSON.stringify(model.requests[0]?.messages)).toContain('Output of task \\"rates\\"');
    expect(model.requests[1]).toMatchObject({ tools: [], messages: [{ text: "y done" }] });
    expect(run).toMatchObject({ answer: "A short summary", usage: { turns: 2 } });
    expect(run.tasks.at(-1)?.trust).toBe("untrusted");
  });
});

describe("when a task is cancelled", () => {
  async function cancelA() {
    const step = probe("step", "write", ["a"]);
    const { reeve } = await openReeve({ tools: [step.tool] });
    const { id } = await start(reeve, [step.task("a"), step.task("b", "a"), step.task("other")]);
    await until(async () => statuses(await reeve.runs.show({ id })).other === "completed");
    const run = await settled(reeve, reeve.runs.cancel({ id, task: "a" }));
    return { reeve, step, run };
  }

  test("its dependent says why it cannot run, and the run offers retry, skip or cancel", async () => {
    const { run, reeve } = await cancelA();
    expect(run.tasks).toMatchObject([
      { status: "cancelled", reason: expect.stringContaining("may have taken effect") },
      { status: "blocked", reason: 'It needs "a", which was cancelled.' },
      { status: "completed" },
    ]);
    expect(run.actions).toEqual(["retry", "skip", "cancel"]);
    expect((await reeve.runs.cancel({ id: run.id })).status).toBe("cancelled");
  });

  test("skipping it lets the dependent run", async () => {
    const { run, reeve, step } = await cancelA();
    expect(statuses(await settled(reeve, reeve.runs.skip({ id: run.id, task: "a" })))).toEqual({
      a: "skipped",
      b: "completed",
      other: "completed",
    });
    expect(step.calls).toEqual(["a", "other", "b"]);
  });

  test("a retry finds its write in doubt, and sends it under the same key only when told to", async () => {
    const { run, reeve, step } = await cancelA();
    step.release("a");
    const { waitingFor } = await settled(reeve, reeve.runs.retry({ id: run.id }));
    expect([waitingFor[0]?.kind, step.calls]).toEqual(["in_doubt", ["a", "other"]]);
    expect((await settled(reeve, reeve.inbox.resolve({ id: waitingFor[0].id, outcome: "retry" }))).status).toBe(
      "completed",
    );
    expect(step.calls).toEqual(["a", "other", "a", "b"]);
    expect(step.keys[2]).toBe(step.keys[0]);
  });
});

test("parallel agents in one copy keep each other's edits", async () => {
  const lines = Array.from({ length: 8 }, (_, n) => `line ${n}`);
  const { reeve, read } = await openReeve({
    files: { "shared.txt": `${lines.join("\n")}\n` },
    script: ({ messages }) => {
      const line = /line \d/.exec(JSON.stringify(messages[0]))?.[0];
      return messages.length > 1
        ? "Done"
        : call("edit_file", { path: "shared.txt", old_text: line, new_text: `${line} edited` });
    },
  });
  const run = await execute(reeve, [{ id: "edit", goal: "Edit ${{ item }}", map: { over: lines } }], {
    grant: { write: ["shared.txt"] },
  });
  await reeve.runs.apply({ id: run.id });
  expect(read("shared.txt")).toBe(lines.map((line) => `${line} edited\n`).join(""));
});

test("skipping one failure runs no other failed task again", async () => {
  const step = probe("step");
  step.failing.add("a").add("b");
  const { reeve } = await openReeve({ tools: [step.tool] });
  const { id } = await execute(reeve, [
    step.task("a"),
    step.task("b"),
    step.task("after-a", "a"),
    step.task("after-b", "b"),
  ]);
  const run = await settled(reeve, reeve.runs.skip({ id, task: "a" }));
  expect(statuses(run)).toEqual({ a: "skipped", b: "failed", "after-a": "completed", "after-b": "blocked" });
  expect((await settled(reeve, reeve.runs.skip({ id, task: "b" }))).status).toBe("completed");
  expect(step.calls).toEqual(["a", "b", "after-a", "after-b"]);
});

test("an agent's task that is cancelled inside a call goes on with that call answered", async () => {
  const look = probe("look", "read", ["k"]);
  const { reeve, model } = await openReeve({ tools: [look.tool], script: [call("look", { key: "k" }), "ok"] });
  const { id } = await start(reeve, [{ id: "t", goal: "Look" }]);
  await look.reached("k");
  await settled(reeve, reeve.runs.cancel({ id, task: "t" }));
  look.release("k");
  expect((await settled(reeve, reeve.runs.retry({ id }))).answer).toBe("ok");
  expect(model.requests[1]?.messages.at(-1)).toMatchObject({ results: [{ text: "k done" }] });
});
