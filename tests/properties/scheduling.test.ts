import fc from "fast-check";
import { expect, test } from "vitest";
import { openReeve, probe, start, statuses, until } from "../support/reeve.ts";
import { search } from "./support.ts";

const edge = fc.record({ to: fc.nat(), uses: fc.boolean() });
const node = fc.record({
  edges: fc.array(edge, { maxLength: 2 }),
  ending: fc.constantFrom("completed", "completed", "completed", "completed", "failed", "skipped"),
  /** Of the tasks that are running, the one with the lowest turn ends next. */
  turn: fc.nat(9),
  restartsAfter: fc.nat(7).map((n) => n === 0),
});

test("in any order of endings, and across restarts, exactly the tasks that can run are running, each on its own inputs", async () => {
  const hold: string[] = [];
  const step = probe("step", "read", hold);
  const options = { tools: [step.tool], config: { concurrency: { calls: 16 } } };
  let { reeve, home, workspace } = await openReeve(options);

  const property = fc.asyncProperty(fc.array(node, { minLength: 2, maxLength: 8 }), async (drawn) => {
    const nodes = drawn.map((one, index) => ({
      ...one,
      id: `n${index}`,
      edges: index === 0 ? [] : one.edges.map(({ to, uses }) => ({ id: `n${to % index}`, uses })),
    }));
    hold.splice(0, hold.length, ...nodes.map(({ id }) => id));
    step.calls.length = 0;
    step.failing.clear();
    const tasks = nodes.map(({ id, edges, ending }) => ({
      id,
      tool: "step",
      params: { key: id, value: [id, ...edges.flatMap((on) => (on.uses ? `\${{ tasks.${on.id}.output }}` : []))] },
      dependencies: edges.flatMap((on) => (on.uses ? [] : on.id)),
      when: ending === "skipped" ? { value: "${{ tasks.first.status }}", equals: "failed" } : undefined,
    }));
    const { id } = await start(reeve, [...tasks.toReversed(), step.task("first")]);

    const expected: Record<string, string> = { first: "completed" };
    const outputs: Record<string, unknown> = {};
    const ended = new Set<string>();
    for (;;) {
      for (const { id, edges, ending } of nodes.filter((one) => !ended.has(one.id))) {
        const any = (...kinds: string[]) => edges.filter((on) => kinds.includes(String(expected[on.id])));
        if (any("failed", "blocked").length > 0) expected[id] = "blocked";
        else if (any("pending", "running").length > 0) expected[id] = "pending";
        else expected[id] = ending === "skipped" || any("skipped").some((on) => on.uses) ? "skipped" : "running";
      }
      await expect
        .poll(async () => statuses(await reeve.runs.show({ id })), { interval: 2, timeout: 20_000 })
        .toEqual(expected);
      const running = nodes.filter((one) => expected[one.id] === "running").sort((a, b) => a.turn - b.turn);
      await until(() => running.every((one) => step.calls.includes(one.id)));
      expect(step.calls.filter((key) => key !== "first" && !ended.has(key)).sort()).toEqual(
        running.map((one) => one.id).sort(),
      );
      const [next, ...others] = running;
      if (!next) break;

      if (next.ending === "failed") step.failing.add(next.id);
      else outputs[next.id] = [next.id, ...next.edges.flatMap((on) => (on.uses ? [outputs[on.id]] : []))];
      expected[next.id] = next.ending;
      ended.add(next.id);
      step.release(next.id);
      if (!next.restartsAfter || others.length === 0) continue;
      await until(async () => statuses(await reeve.runs.show({ id }))[next.id] === next.ending);
      await reeve.close();
      step.calls.length = 0;
      ended.forEach((key) => void hold.push(key));
      ({ reeve } = await openReeve({ ...options, home, workspace }));
    }

    const run = await reeve.runs.wait({ id });
    expect(run.status).toBe(Object.values(expected).includes("failed") ? "failed" : "completed");
    const finished = run.tasks.filter((task) => task.status === "completed" && task.id !== "first");
    expect(Object.fromEntries(finished.map((task) => [task.id, task.output]))).toEqual(outputs);
  });
  await fc.assert(property, { ...search(12), endOnFailure: true });
});
