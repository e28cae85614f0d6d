// What is measured. A workload's `measure` gives figures by name, and each of its `rows` shows one of them.
// A target is `times` as good as the best peer, or a figure that is `under` or `atMost` a limit.
import { setTimeout } from "node:timers/promises";
import { cpuMs, nowMs, peakMb, range, scaled } from "./meter.mjs";

const CRITICAL_PATH_MS = 550;
const IDLE_SECONDS = 3;

const count = (size) => scaled(size).toLocaleString("en-US");

const line = (prefix, waits) =>
  waits.map((ms, n) => ({ id: `${prefix}${n}`, ms, dependencies: n > 0 ? [`${prefix}${n - 1}`] : [] }));

/** Parallel lines of steps, with a join if there are several. `steps` has them all, each after its dependencies. */
function graphOf(branches) {
  if (branches.length === 1) return { branches, steps: branches[0] };
  const join = { id: "join", ms: 0, dependencies: branches.map((branch) => branch.at(-1).id) };
  return { branches, join, steps: [...branches.flat(), join] };
}

const chain = (length) => graphOf([line("s", Array(length).fill(0))]);
const fan = (width) => graphOf(range(width).map((n) => line(`s${n}-`, [0])));
const uneven = (ms) => graphOf([line("a", Array(10).fill(ms)), line("b", [10 * ms, ms])]);

const processor = (time, units) => ({ cpuMs: time.cpuMs / units, serverCpuMs: time.serverCpuMs / units });

const loop = (turns, runs) => async (subject) => {
  await subject.agents({ turns: scaled(20), runs: 2 });
  const before = await subject.storedBytes();
  const time = await subject.timed(() => subject.agents({ turns, runs }));
  const storedMb = ((await subject.storedBytes()) - before) / runs / 1e6;
  // The final answer is a turn too.
  const allTurns = runs * (turns + 1);
  return { ms: time.ms / allTurns, storedMb, ...processor(time, allTurns) };
};

async function concurrent(subject) {
  const runs = scaled(200);
  await subject.agents({ turns: 5, runs: scaled(10), atOnce: 10 });
  const time = await subject.timed(() => subject.agents({ turns: 5, runs, atOnce: 50 }));
  return { rate: (runs * 1000) / time.ms, ...processor(time, runs) };
}

async function timeGraph(subject, warmUp, graph) {
  await (await subject.graph(warmUp))();
  return subject.timed(await subject.graph(graph));
}

const stepRate = (shape, size) => async (subject) => {
  const graph = shape(scaled(size));
  const time = await timeGraph(subject, shape(20), graph);
  return { rate: (graph.steps.length * 1000) / time.ms, ...processor(time, graph.steps.length) };
};

async function makespan(subject) {
  const time = await timeGraph(subject, uneven(1), uneven(50));
  return { stretch: time.ms / CRITICAL_PATH_MS, ...processor(time, 1) };
}

async function firstRun(subject) {
  await subject.agents({ turns: 1 });
  return { ms: nowMs() - subject.spawnedAt, peakMb: peakMb(), cpuMs: cpuMs() };
}

async function atRest(subject) {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  // The collector's threads go on sweeping for a moment.
  await setTimeout(500);
  const time = await subject.timed(() => setTimeout(scaled(IDLE_SECONDS * 1000)));
  return { heldMb: (heapUsed + external) / 1e6, ...processor(time, time.ms / 1000) };
}

async function waiting(subject) {
  // One run first, so that the code it loads is not counted as the waiting runs' memory.
  await subject.waiters(1);
  const before = await atRest(subject);
  await subject.waiters(scaled(10_000));
  const after = await atRest(subject);
  return { ...after, heldMb: after.heldMb - before.heldMb, addedCpuMs: after.cpuMs - before.cpuMs };
}

const perTurn = (turns) => ({ title: `Loop of ${count(turns)} turns`, figure: "ms", unit: "ms a turn", times: 2 });
const stored = (turns) => ({ title: `Stored after ${count(turns)} turns of 1 KB`, figure: "storedMb", unit: "MB" });
const rate = (title, unit, times) => ({ title, figure: "rate", unit, higherIsBetter: true, times });
const ofWaiting = (what, row) => ({ title: `${count(10_000)} waiting runs: ${what}`, ...row });

/**
 * `per` is what processor time is divided by. `only` and `tools` narrow the subjects. A `long` workload is sampled
 * once, and on Postgres only if it is named. With `existingStore`, an earlier process does the same work there first.
 */
export const workloads = {
  "loop-20": { per: "turn", measure: loop(scaled(20), 3), rows: [perTurn(20)] },
  "loop-200": { per: "turn", measure: loop(scaled(200), 1), rows: [perTurn(200), { ...stored(200), under: 0.6 }] },
  concurrent: {
    per: "run",
    measure: concurrent,
    rows: [rate(`${count(200)} runs of 5 turns, 50 at once`, "runs/s", 2)],
  },
  chain: { per: "step", measure: stepRate(chain, 200), rows: [rate(`Chain of ${count(200)} steps`, "steps/s", 2)] },
  fan: { per: "step", measure: stepRate(fan, 1000), rows: [rate(`${count(1000)} branches and a join`, "steps/s", 4)] },
  uneven: {
    per: "run",
    measure: makespan,
    rows: [{ title: "Uneven graph", figure: "stretch", unit: "× critical path", atMost: 1.03 }],
  },
  start: {
    per: "start",
    existingStore: true,
    measure: firstRun,
    rows: [
      { title: "Start to first finished run", figure: "ms", unit: "ms", times: 2 },
      { title: "Peak memory by then", figure: "peakMb", unit: "MB", under: 100 },
    ],
  },
  "fan-10000": {
    per: "step",
    only: ["reeve", "floor"],
    long: true,
    measure: stepRate(fan, 9999),
    rows: [rate(`${count(9999)} branches and a join`, "steps/s")],
  },
  "stored-400": {
    per: "turn",
    only: ["reeve", "floor"],
    long: true,
    measure: loop(scaled(400), 1),
    rows: [stored(400)],
  },
  waiting: {
    per: "idle second",
    only: ["reeve"],
    tools: ["read"],
    long: true,
    measure: waiting,
    rows: [
      ofWaiting("added memory", { figure: "heldMb", unit: "MB", under: 10 }),
      ofWaiting("added idle processor time", { figure: "addedCpuMs", unit: "ms a second", under: 5 }),
    ],
  },
};
