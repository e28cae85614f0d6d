// Times Reeve beside the raw floor, and prints a Markdown table: npm run bench [-- WORKLOAD...]
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";
import { workloads } from "./workloads.mjs";

const SAMPLES = Number(process.env.SAMPLES ?? 3);
const here = (file) => fileURLToPath(new URL(file, import.meta.url));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(workloads);
const unknown = chosen.find((name) => !workloads[name]);
if (unknown) {
  console.error(`There is no workload "${unknown}". They are: ${Object.keys(workloads).join(", ")}`);
  process.exit(2);
}

const server = fork(here("model-server.mjs"));
const [url] = await once(server, "message");
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
const figure = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: value < 2 ? 4 : 3 });

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, median of ${SAMPLES}\n`);
console.log("| Workload | Tools | Reeve | Floor | Reeve ÷ floor |\n|---|---|---|---|---|");
try {
  for (const name of chosen) {
    for (const tool of ["read", "write"]) {
      const samples = { reeve: [], floor: [] };
      for (let round = 0; round < SAMPLES; round++) {
        for (const [subject, values] of Object.entries(samples)) {
          values.push(
            Number(
              execFileSync(process.execPath, [here("sample.mjs"), name, subject, tool, url], { encoding: "utf8" }),
            ),
          );
        }
      }
      const [reeve, floor] = [median(samples.reeve), median(samples.floor)];
      const { title, unit } = workloads[name];
      console.log(
        `| ${title} | ${tool} | ${figure(reeve)} ${unit} | ${figure(floor)} | ${(reeve / floor).toFixed(2)} |`,
      );
    }
  }
} finally {
  server.kill();
}
