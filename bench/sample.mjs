// One sample, in a process of its own. run.mjs gives it a job as JSON, and gets its figures or its error.
import { randomBytes } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { expectEqual, repeat, timed } from "./meter.mjs";
import { workloads } from "./workloads.mjs";

const job = JSON.parse(process.argv[2]);
let toolCalls = 0;
let modelCalls = 0;

/** Agents' calls return 1 KB that does not compress; a graph's steps wait and return their key. */
async function work({ key, ms }) {
  toolCalls++;
  if (ms === undefined) return randomBytes(768).toString("base64");
  if (ms > 0) await setTimeout(ms);
  return key;
}

async function calling(expected, run) {
  const before = toolCalls;
  await run();
  expectEqual("Tool calls", toolCalls - before, expected);
}

/** The subject as workloads use it, with every answer and count checked. */
function checked(subject) {
  return {
    spawnedAt: job.spawnedAt,
    storedBytes: subject.storedBytes,
    timed: (run) => timed(run, job.serverPid),
    agents({ turns, runs = 1, atOnce = 1 }) {
      modelCalls += runs * (turns + 1);
      const run = async () => expectEqual("The answer", await subject.agent(turns), `done ${turns}`);
      return calling(runs * turns, () => repeat(runs, atOnce, run));
    },
    async graph(graph) {
      const start = await subject.graph(graph);
      return () => calling(graph.steps.length, start);
    },
    waiters(runs) {
      modelCalls += runs;
      return repeat(runs, 50, subject.waiter);
    },
  };
}

async function sample() {
  const { open } = await import(job.module);
  const subject = await open({ ...job, work });
  const figures = await workloads[job.workload].measure(checked(subject));
  await subject.close();
  return { figures, modelCalls };
}

const report = (outcome) => process.send(outcome, () => process.exit());
process.on("disconnect", () => process.exit(1));
sample().then(report, (error) => report({ error: error.message }));
