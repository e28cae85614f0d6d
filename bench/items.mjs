// Times lists and details on a large backlog, through the built library: node bench/items.mjs [ITEMS]
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { createReeve } from "../dist/index.js";

const COUNT = Number(process.argv[2] ?? 100_000);
const BATCH = 1000;
const SAMPLES = 200;
const STATUSES = [
  "backlog",
  "backlog",
  "todo",
  "in_progress",
  "in_review",
  "done",
  "done",
  "done",
  "done",
  "cancelled",
];

let seed = 1;
function below(bound) {
  seed = (seed * 48_271) % 2_147_483_647;
  return Math.floor((seed / 2_147_483_647) * bound);
}
// A few words are in many items, and most in few.
const word = () => `w${below(below(5000) + 1).toString(36)}x`;
const words = (count) => Array.from({ length: count }, word).join(" ");
const anyId = () => `SHOP-${below(COUNT) + 1}`;
const label = () => `area${below(20)}`;
const person = () => `person:p${below(30)}`;

const project = "shop";
const home = mkdtempSync(join(tmpdir(), "reeve-bench-"));
const reeve = await createReeve({ home, workspace: home });
const { items } = reeve;

const workloads = {
  "Details of an item": () => items.show({ id: anyId() }),
  "List of 100": () => items.list({ project }),
  "List, from a cursor": () => items.list({ project, after: anyId() }),
  "List by status": () => items.list({ project, status: STATUSES[below(10)] }),
  "List of ready items": () => items.list({ project, ready: true }),
  "List by label, assignee and status": () =>
    items.list({ project, labels: [label()], assignee: person(), status: "todo" }),
  "List by a word": () => items.list({ project, text: word() }),
  "List by two words": () => items.list({ project, text: `fix ${word()}` }),
  "List by two common filters that no item meets": () => items.list({ project, status: "done", ready: true }),
  Board: () => items.board({ project }),
  "Board by label": () => items.board({ project, labels: [label()] }),
  "Board of ready items": () => items.board({ project, ready: true }),
};

try {
  await reeve.projects.create({ name: project });
  for (let made = 0; made < COUNT; made += BATCH) {
    const create = () =>
      items.create({
        project,
        title: `Fix ${words(4)}`,
        description: words(12),
        status: STATUSES[below(10)],
        labels: [label()],
        assignee: person(),
        dependsOn: made > 0 && below(10) === 0 ? [`SHOP-${below(made) + 1}`] : [],
      });
    await Promise.all(Array.from({ length: Math.min(BATCH, COUNT - made) }, create));
  }
  const megabytes = Math.round(statSync(join(home, "reeve.db")).size / 1e6);
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, ${COUNT} items, ${megabytes} MB\n`);
  console.log("| Call | Median, ms | 95th percentile, ms | 95th percentile of CPU time, ms |\n|---|---|---|---|");
  for (const [title, call] of Object.entries(workloads)) {
    const [wall, cpu] = [[], []];
    for (let sample = 0; sample < SAMPLES; sample++) {
      const [started, used] = [performance.now(), process.cpuUsage()];
      await call();
      wall.push(performance.now() - started);
      const { user, system } = process.cpuUsage(used);
      cpu.push((user + system) / 1000);
    }
    const at = (times, share) => times.toSorted((a, b) => a - b)[Math.floor(SAMPLES * share)].toFixed(1);
    console.log(`| ${title} | ${at(wall, 0.5)} | ${at(wall, 0.95)} | ${at(cpu, 0.95)} |`);
  }
} finally {
  await reeve.close();
  rmSync(home, { recursive: true, force: true });
}
