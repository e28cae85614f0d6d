// Times `reeve serve` on a large store, over loopback: node bench/server.mjs [ITEMS] [EVENTS]
// It reads the server's processor time from /proc, so it needs Linux.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { request } from "node:http";
import { createRequire } from "node:module";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { createReeve } from "../dist/index.js";

const [ITEMS = 100_000, EVENTS = 1_000_000] = process.argv.slice(2).map(Number);
const [SAMPLES, STREAMS, TASKS, ROUNDS] = [200, 500, 200, 5];
const STATUSES = ["backlog", "todo", "in_progress", "in_review", "done"];

const folder = mkdtempSync(join(tmpdir(), "reeve-bench-"));
const [home, workspace] = [join(folder, "home"), join(folder, "work")];
mkdirSync(workspace);

let seed = 1;
function below(bound) {
  seed = (seed * 48_271) % 2_147_483_647;
  return Math.floor((seed / 2_147_483_647) * bound);
}
const word = () => `w${below(below(5000) + 1).toString(36)}x`;
const at = (times, share) => times.toSorted((a, b) => a - b)[Math.floor(times.length * share)].toFixed(1);
const chain = (length, first) =>
  Array.from({ length }, (_, step) => ({
    id: `t${step}`,
    tool: "parse_json",
    params: { text: `${step}` },
    dependencies: step > 0 ? [`t${step - 1}`] : first,
  }));

/** Items are made through the library. Events are one real run's, copied under other ids and a second apart. Returns those ids. */
async function fill() {
  const reeve = await createReeve({ home, workspace });
  await reeve.projects.create({ name: "shop" });
  const item = () => ({ project: "shop", title: `Fix ${word()} ${word()}`, status: STATUSES[below(5)] });
  for (let made = 0; made < ITEMS; made += 1000)
    await Promise.all(Array.from({ length: Math.min(1000, ITEMS - made) }, () => reeve.items.create(item())));
  const plan = await reeve.plans.create({ plan: { summary: "Fill", tasks: chain(20, []) } });
  const { id } = await reeve.runs.wait({ id: (await reeve.plans.approve({ id: plan.id, start: true })).id });
  const { length } = await reeve.runs.events({ id });
  await reeve.close();

  const driver = Number(process.versions.napi) >= 10 ? "better-sqlite3" : "better-sqlite3-node20";
  const database = new (createRequire(import.meta.url)(driver))(join(home, "reeve.db"));
  const copiers = Object.entries({ streams: "id", runs: "id", events: "stream" }).map(([table, key]) => {
    const changed = { [key]: "@copy", summary: "replace(summary, @id, @copy)", at: "at - @number * 1000" };
    const values = database.pragma(`table_info(${table})`).map(({ name }) => changed[name] ?? name);
    return database.prepare(`insert into ${table} select ${values} from ${table} where ${key} = @id`);
  });
  const copies = Array.from({ length: Math.ceil(EVENTS / length) }, (_, number) => `${id}${number}`);
  database.transaction(() => {
    for (const [number, copy] of copies.entries()) for (const copier of copiers) copier.run({ id, copy, number });
  })();
  database.close();
  return copies;
}

const runs = await fill();
const token = randomBytes(32).toString("hex");
const bin = fileURLToPath(new URL("../dist/bin.js", import.meta.url));
const server = spawn(process.execPath, [bin, "serve", "--port", "0", "--rate", "100000", "--json"], {
  cwd: workspace,
  env: { PATH: process.env.PATH, REEVE_HOME: home, REEVE_TOKEN: token },
  stdio: ["ignore", "pipe", "inherit"],
});
const { url } = JSON.parse((await once(server.stdout, "data"))[0]);
const cpuMs = () => Number(readFileSync(`/proc/${server.pid}/schedstat`, "utf8").split(" ")[0]) / 1e6;

async function send(path, body) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const sent = request(`${url}/v1${path}`, { method: body ? "POST" : "GET", headers }).end(JSON.stringify(body));
  const [response] = await once(sent, "response");
  if (response.statusCode !== 200) throw new Error(`${path}: ${(await json(response)).detail}`);
  return response;
}
const call = async (path, body) => json(await send(path, body));

async function timed(work) {
  const [started, used] = [performance.now(), cpuMs()];
  await work();
  return { wall: performance.now() - started, cpu: cpuMs() - used };
}

function row(title, samples, ...shares) {
  const cells = ["wall", "cpu"].flatMap((kind) => {
    const times = samples.map((sample) => sample[kind]);
    return shares.map((share) => at(times, share));
  });
  console.log(`| ${[title, ...cells].join(" | ")} |`);
}

/** The run starts with a question, so that streams can be opened on it before the timed part. */
async function timeRun(streamed) {
  const tasks = [{ id: "wait", tool: "ask_user", params: { question: "Go?" } }, ...chain(TASKS, ["wait"])];
  const plan = await call("/plans", { plan: { summary: "Benchmark", tasks } });
  const { id } = await call(`/plans/${plan.id}/approve`, { start: true });
  const { waitingFor } = await call(`/runs/${id}/wait`);
  const streams = [];
  for (const watched of streamed(id)) streams.push((await send(`/runs/${watched}/watch?follow=true`)).resume());
  await call(`/runs/${id}`);
  const sample = await timed(async () => {
    await call(`/inbox/${waitingFor[0].id}/answer`, { text: "Yes" });
    const { status } = await call(`/runs/${id}/wait`);
    if (status !== "completed") throw new Error(`The run is ${status}.`);
  });
  for (const stream of streams) stream.destroy();
  return sample;
}

const anyItem = () => `SHOP-${below(ITEMS) + 1}`;
const anyRun = () => runs[below(runs.length)];
const READS = {
  "An item": () => `/items/${anyItem()}`,
  "100 items, from a cursor": () => `/items?project=shop&after=${anyItem()}`,
  "100 items, by status": () => `/items?project=shop&status=${STATUSES[below(5)]}`,
  "Items, by a word": () => `/items?project=shop&text=${word()}`,
  "A board": () => "/items/board?project=shop",
  "A run": () => `/runs/${anyRun()}`,
  "A run's events": () => `/runs/${anyRun()}/events`,
  "100 runs, from a cursor": () => `/runs?limit=100&after=${anyRun()}`,
  "1,000 runs": () => "/runs",
  "100 audit entries": () => "/audit?limit=100",
};
const WATCHED = {
  None: () => [],
  [`${STREAMS}, on other runs`]: () => Array.from({ length: STREAMS }, anyRun),
  [`${STREAMS}, all on this run`]: (id) => Array(STREAMS).fill(id),
};

try {
  const megabytes = Math.round(statSync(join(home, "reeve.db")).size / 1e6);
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]}`);
  console.log(`${ITEMS} items, ${EVENTS} events in ${runs.length} runs, ${megabytes} MB. Times are in ms.\n`);
  console.log("| GET | Median | 95th percentile | Server CPU, median | Server CPU, 95th |\n|---|---|---|---|---|");
  for (const [title, path] of Object.entries(READS)) {
    const samples = [];
    // A slow read gets fewer samples, so that the benchmark still ends.
    const deadline = performance.now() + 20_000;
    while (samples.length < SAMPLES && performance.now() < deadline) samples.push(await timed(() => call(path())));
    row(title, samples, 0.5, 0.95);
  }

  console.log(`\n| Open streams | A run of ${TASKS} steps, median | Server CPU |\n|---|---|---|`);
  const samples = Object.fromEntries(Object.keys(WATCHED).map((title) => [title, []]));
  for (let round = 0; round < ROUNDS; round++)
    for (const [title, streamed] of Object.entries(WATCHED)) samples[title].push(await timeRun(streamed));
  for (const [title, taken] of Object.entries(samples)) row(title, taken, 0.5);
} finally {
  server.kill();
  await once(server, "close");
  rmSync(folder, { recursive: true, force: true });
}
