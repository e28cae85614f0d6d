import { expect, test } from "vitest";
import { openReeve, probe, start, until } from "../support/reeve.ts";

const keys = (name: string, count: number) => Array.from({ length: count }, (_, index) => `${name}${index + 1}`);

/** Projects on one store, each with its runs queued before the next one's. */
async function backlog(step: ReturnType<typeof probe>, ...projects: string[][]) {
  let home: string | undefined;
  for (const own of projects) {
    const project = await openReeve({ home, dispatch: "queue", takeUpRuns: false, tools: [step.tool] });
    home = project.home;
    for (const key of own) await start(project.reeve, [step.task(key)]);
  }
  return (concurrency: number) => openReeve({ home, tools: [step.tool], worker: { concurrency } });
}

test("with one place, projects take turns however long the oldest backlog is", async () => {
  const step = probe("step", "read");
  await (await backlog(step, keys("a", 5), keys("b", 2), keys("c", 1)))(1);
  await step.reached("a5");
  expect(step.calls).toEqual(["a1", "b1", "c1", "a2", "b2", "a3", "a4", "a5"]);
});

test("places are shared evenly, and those that one project does not need go to another", async () => {
  const [a, b] = [keys("a", 6), keys("b", 3)];
  const step = probe("step", "read", [...a, ...b]);
  await (await backlog(step, a, b))(4);
  await until(() => step.calls.length === 4);
  expect(step.calls.toSorted()).toEqual(["a1", "a2", "b1", "b2"]);
  step.release("b1");
  await step.reached("b3");
  for (const key of ["b2", "b3"]) step.release(key);
  await until(() => step.calls.length === 7);
  expect(step.calls.slice(5).sort()).toEqual(["a3", "a4"]);
});
