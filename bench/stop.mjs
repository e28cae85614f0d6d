// How long Stop takes to reach five runs that each stream past 10,000 chunks: node bench/stop.mjs
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { createReeve } from "../dist/index.js";

const [RUNS, CHUNKS, LIMIT_MS] = [5, 10_000, 1000];
const burst = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: "x" } }] })}\n\n`.repeat(200);

const streams = [];
const server = createServer((_, response) => {
  const stream = { chunks: 0, closed: once(response, "close") };
  streams.push(stream);
  response.writeHead(200, { "content-type": "text/event-stream" });
  const timer = setInterval(() => {
    response.write(burst);
    stream.chunks += 200;
  }, 5);
  response.on("close", () => clearInterval(timer));
});
await once(server.listen(0, "127.0.0.1"), "listening");

const [home, workspace] = ["home", "work"].map((name) => mkdtempSync(join(tmpdir(), `reeve-${name}-`)));
const url = `http://127.0.0.1:${server.address().port}/v1`;
const env = { PATH: process.env.PATH, REEVE_MODEL: "compatible/bench", REEVE_MODEL_URL: url };
const reeve = await createReeve({ home, workspace, env });
const runs = await Promise.all(Array.from({ length: RUNS }, () => reeve.runs.start({ task: "Talk" })));
while (streams.filter(({ chunks }) => chunks >= CHUNKS).length < RUNS) {
  const [failed] = await reeve.runs.list({ status: "failed" });
  if (failed) throw new Error((await reeve.runs.show({ id: failed.id })).failure.message);
  await setTimeout(20);
}

const [started, before] = [performance.now(), process.cpuUsage()];
await Promise.all([...runs.map(({ id }) => reeve.runs.cancel({ id })), ...streams.map(({ closed }) => closed)]);
const [tookMs, { user, system }] = [performance.now() - started, process.cpuUsage(before)];
console.log(
  `All stopped in ${Math.round(tookMs)} ms, with ${Math.round((user + system) / 1000)} ms of processor time.`,
);
if (tookMs > LIMIT_MS) process.exitCode = 1;

await reeve.close();
server.close();
for (const folder of [home, workspace]) rmSync(folder, { recursive: true });
