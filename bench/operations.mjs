// Times the audit list, a backup and a restore on a large SQLite store: node bench/operations.mjs [EVENTS]
// Each is a new process, so that its peak memory is its own.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createReeve } from "../dist/index.js";

const [events = 1_000_000, step, folder = mkdtempSync(join(tmpdir(), "reeve-bench-"))] = process.argv.slice(2);
const file = join(folder, "backup");
const open = (home) => createReeve({ home: join(folder, home), workspace: folder, env: {}, takeUpRuns: false });
const STEPS = {
  "audit list": (reeve) => reeve.audit.list({ limit: 100 }),
  backup: (reeve) => reeve.system.backup({ file }),
  restore: (reeve) => reeve.system.restore({ file }),
};

/** One real run, copied under other ids and a minute apart. */
async function fill() {
  const reeve = await open("from");
  const tasks = Array.from({ length: 20 }, (_, n) => ({ id: `t${n}`, tool: "parse_json", params: { text: "1" } }));
  const plan = await reeve.plans.create({ plan: { summary: "Fill", tasks } });
  const { id } = await reeve.runs.wait({ id: (await reeve.plans.approve({ id: plan.id, start: true })).id });
  const copies = Math.ceil(events / (await reeve.runs.events({ id })).length);
  await reeve.close();
  const driver = Number(process.versions.napi) >= 10 ? "better-sqlite3" : "better-sqlite3-node20";
  const database = new (createRequire(import.meta.url)(driver))(join(folder, "from/reeve.db"));
  const numbers = `with recursive copies(n) as (select 1 union all select n + 1 from copies where n < ${copies})`;
  for (const [table, key] of Object.entries({ streams: "id", runs: "id", events: "stream" })) {
    const changed = { [key]: `${key} || n`, at: "at - n * 60000" };
    const values = database.pragma(`table_info(${table})`).map(({ name }) => changed[name] ?? name);
    database.prepare(`${numbers} insert into ${table} select ${values} from copies, ${table} where ${key} = ?`).run(id);
  }
  database.close();
}

if (step) {
  const reeve = await open(step === "restore" ? "to" : "from");
  const [began, used] = [performance.now(), process.cpuUsage()];
  await STEPS[step](reeve);
  const { user, system } = process.cpuUsage(used);
  const figures = [performance.now() - began, (user + system) / 1000, process.resourceUsage().maxRSS / 1024];
  console.log(`| ${step} | ${figures.map(Math.round).join(" | ")} |`);
  await reeve.close();
} else {
  try {
    await fill();
    console.log("| Step | Wall, ms | Processor, ms | Peak memory, MB |\n|---|---|---|---|");
    for (const name of Object.keys(STEPS))
      execFileSync(process.execPath, [fileURLToPath(import.meta.url), events, name, folder], { stdio: "inherit" });
    const [store, backup] = [join(folder, "from/reeve.db"), file].map((path) => Math.round(statSync(path).size / 1e6));
    console.log(`\nThe store has ${store} MB and its backup ${backup} MB. The load was ${loadavg()[0].toFixed(1)}.`);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
