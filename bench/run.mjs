// Times Reeve beside its peers and the raw floor, and prints Markdown tables. It exits with 1 if Reeve fails a workload.
//   npm run bench -- [WORKLOAD...] [--databases sqlite,postgres] [--subjects reeve,floor,langgraph,dbos] [--tools read,write]
// SAMPLES (3) and TIMEOUT_S (300, for one sample) adjust it, and OUT names a JSON file for every sample.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { choices, here, printMachine, refuse, startServer } from "./harness.mjs";
import { expectEqual, nowMs, SCALE } from "./meter.mjs";
import { printReport } from "./report.mjs";
import { query } from "./stores.mjs";
import { workloads } from "./workloads.mjs";

const SAMPLES = Number(process.env.SAMPLES ?? 3);
const TIMEOUT_S = Number(process.env.TIMEOUT_S ?? 300);
if (![SAMPLES, TIMEOUT_S].every((value) => Number.isInteger(value) && value > 0)) {
  refuse("SAMPLES and TIMEOUT_S must be whole numbers above 0.");
}

const subjects = {
  reeve: { title: "Reeve", module: "./subjects/reeve.mjs" },
  langgraph: { title: "LangGraph", module: "./peers/langgraph.mjs", peer: true },
  dbos: { title: "DBOS", module: "./peers/dbos.mjs", peer: true, database: "postgres" },
  floor: { title: "Floor", module: "./subjects/floor.mjs" },
};
const chosen = choices({
  workloads: Object.keys(workloads),
  databases: ["sqlite", "postgres"],
  subjects: Object.keys(subjects),
  tools: ["read", "write"],
});

function whyNoPeers() {
  if (!existsSync(here("peers/node_modules"))) return "install them with `npm ci --prefix bench/peers`";
  // LangChain's OpenAI client needs Node 22, and the SQLite driver Node-API 10.
  if (Number(process.versions.napi) < 10) return "they need Node 22.14 or later";
  return undefined;
}

function entrantsOf(workload, database) {
  const tools = chosen.tools.filter((tool) => workload.tools?.includes(tool) ?? true);
  return chosen.subjects
    .filter((name) => (workload.only?.includes(name) ?? true) && (subjects[name].database ?? database) === database)
    .flatMap((name) => {
      const entrant = { subject: name, ...subjects[name] };
      if (entrant.peer) return [{ ...entrant, samples: [] }];
      return tools.map((tool) => ({ ...entrant, title: `${entrant.title}, ${tool}`, tool, samples: [] }));
    });
}

async function inNewProcess(job) {
  await model.ask();
  const child = fork(here("sample.mjs"), [JSON.stringify({ ...job, spawnedAt: nowMs() })], {
    // Nothing of the user's, so no key, proxy or tracing setting reaches a subject.
    env: { PATH: process.env.PATH, HOME: job.folder, BENCH_SCALE: String(SCALE) },
    execArgv: ["--expose-gc"],
    stdio: ["ignore", process.stderr, process.stderr, "ipc"],
    timeout: TIMEOUT_S * 1000,
    killSignal: "SIGKILL",
  });
  let outcome;
  child.once("message", (message) => {
    outcome = message;
  });
  const [code, signal] = await once(child, "close");
  if (!outcome) throw new Error(child.killed ? `It took over ${TIMEOUT_S} s` : `It ended with ${signal ?? code}`);
  if (!outcome.figures) throw new Error(outcome.error);
  expectEqual("Model calls", await model.ask(), outcome.modelCalls);
  return outcome.figures;
}

async function takeSample(workload, { module, tool }, cluster) {
  const folder = mkdtempSync(join(tmpdir(), "reeve-bench-"));
  const job = { workload, module, tool, folder, workspace: join(folder, "work"), modelUrl: model.address };
  try {
    execFileSync("git", ["init", "-q", job.workspace]);
    if (cluster) {
      await query(cluster.url, "drop database if exists sample with (force)");
      await query(cluster.url, "create database sample");
      Object.assign(job, { databaseUrl: new URL("sample", cluster.url).href, serverPid: cluster.pid });
    }
    if (workloads[workload].existingStore) await inNewProcess(job);
    return await inNewProcess(job);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The entrants take turns, so that a slow moment of the machine does not fall on one of them. */
async function measure(name, database, cluster) {
  const entrants = entrantsOf(workloads[name], database);
  const from = performance.now();
  for (let round = 0; round < (workloads[name].long ? 1 : SAMPLES); round++) {
    for (const entrant of entrants.filter(({ error }) => !error)) {
      try {
        entrant.samples.push(await takeSample(name, entrant, cluster));
      } catch (error) {
        entrant.error = String(error).split("\n")[0].slice(0, 300);
      }
    }
  }
  console.error(`${database} ${name}: ${Math.round((performance.now() - from) / 1000)} s`);
  return entrants;
}

async function measureOn(database) {
  const server = database === "postgres" ? await startServer("../scripts/run.mjs", here("cluster.mjs")) : undefined;
  const cluster = server?.address;
  try {
    const named = chosen.workloads.length < Object.keys(workloads).length;
    const skipped = chosen.workloads.filter((name) => cluster && !named && workloads[name].long);
    const results = {};
    for (const name of chosen.workloads) {
      if (!skipped.includes(name)) results[name] = await measure(name, database, cluster);
    }
    printReport(cluster ? `Postgres ${cluster.version}` : "SQLite", results, Boolean(cluster));
    if (skipped.length > 0) console.log(`\nThese are long, and run here only if named: ${skipped.join(" ")}`);
    return results;
  } finally {
    await server?.stop();
  }
}

printMachine(`median of ${SAMPLES}`);
const obstacle = whyNoPeers();
if (obstacle && chosen.subjects.some((name) => subjects[name].peer)) {
  console.log(`\nThe peers are left out: ${obstacle}.`);
  chosen.subjects = chosen.subjects.filter((name) => !subjects[name].peer);
}

const model = await startServer("model-server.mjs");
const all = {};
for (const database of chosen.databases) {
  try {
    all[database] = await measureOn(database);
    const entrants = Object.values(all[database]).flat();
    if (entrants.some(({ subject, error }) => subject === "reeve" && error)) process.exitCode = 1;
  } catch (error) {
    console.log(`\nNothing was measured on ${database}: ${error.message}`);
    process.exitCode = 1;
  }
}
await model.stop();
if (process.env.OUT) writeFileSync(process.env.OUT, JSON.stringify(all, null, 2));
