// What is timed, on any subject: { agent(task), graph(steps) → start, storedBytes() }.
const CRITICAL_PATH_MS = 550;

const chain = (prefix, length, ms = 0) =>
  Array.from({ length }, (_, n) => ({ id: `${prefix}${n}`, ms, dependencies: n > 0 ? [`${prefix}${n - 1}`] : [] }));

function fan(width) {
  const branches = Array.from({ length: width }, (_, n) => ({ id: `s${n}`, ms: 0, dependencies: [] }));
  return [...branches, { id: "join", ms: 0, dependencies: branches.map(({ id }) => id) }];
}

const uneven = [
  ...chain("a", 10, 50),
  { id: "b0", ms: 500, dependencies: [] },
  { id: "b1", ms: 50, dependencies: ["b0"] },
  { id: "join", ms: 0, dependencies: ["a9", "b1"] },
];

async function timed(work) {
  const from = performance.now();
  await work();
  return performance.now() - from;
}

async function agents(subject, tool, { turns, runs, atOnce = 1 }) {
  let left = runs;
  const worker = async () => {
    while (left-- > 0) {
      const answer = await subject.agent(turns, tool);
      if (answer !== `done ${turns}`) throw new Error(`The run answered ${JSON.stringify(answer)}`);
    }
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
}

const loop = (turns, runs) => async (subject, tool) => {
  await agents(subject, tool, { turns: 20, runs: 2 });
  return (await timed(() => agents(subject, tool, { turns, runs }))) / (runs * (turns + 1));
};

async function graphMs(subject, tool, warmUp, steps) {
  await (await subject.graph(warmUp, tool))();
  return timed(await subject.graph(steps, tool));
}

const stepRate = (warmUp, steps) => async (subject, tool) =>
  (steps.length * 1000) / (await graphMs(subject, tool, warmUp, steps));

const storage = (turns) => async (subject, tool) => {
  const before = subject.storedBytes();
  await agents(subject, tool, { turns, runs: 1 });
  return (subject.storedBytes() - before) / 1e6;
};

export const workloads = {
  "loop-20": { title: "Loop of 20 turns", unit: "ms a turn", measure: loop(20, 3) },
  "loop-200": { title: "Loop of 200 turns", unit: "ms a turn", measure: loop(200, 1) },
  concurrent: {
    title: "200 runs of 5 turns, 50 at once",
    unit: "runs/s",
    async measure(subject, tool) {
      await agents(subject, tool, { turns: 5, runs: 10, atOnce: 10 });
      return 200_000 / (await timed(() => agents(subject, tool, { turns: 5, runs: 200, atOnce: 50 })));
    },
  },
  chain: { title: "Chain of 200 steps", unit: "steps/s", measure: stepRate(chain("s", 20), chain("s", 200)) },
  fan: { title: "1,000 branches and a join", unit: "steps/s", measure: stepRate(fan(20), fan(1000)) },
  "fan-10000": { title: "9,999 branches and a join", unit: "steps/s", measure: stepRate(fan(20), fan(9999)) },
  uneven: {
    title: "Uneven graph",
    unit: "× critical path",
    measure: async (subject, tool) => (await graphMs(subject, tool, uneven, uneven)) / CRITICAL_PATH_MS,
  },
  "stored-200": { title: "Stored after 200 turns of 1 KB", unit: "MB", measure: storage(200) },
  "stored-400": { title: "Stored after 400 turns of 1 KB", unit: "MB", measure: storage(400) },
};
