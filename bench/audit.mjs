// Times verifying, exporting and listing a log that real runs wrote: node bench/audit.mjs [RUNS] [STEPS]
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { createReeve, defineTool, z } from "../dist/index.js";

const [runs = 100, steps = 500] = process.argv.slice(2).map(Number);
const folder = mkdtempSync(join(tmpdir(), "reeve-bench-"));
const workspace = join(folder, "work");
mkdirSync(workspace);
execFileSync("git", ["init", "-q"], { cwd: workspace });
const input = z.object({ key: z.string() });
const step = defineTool({ name: "step", description: "Does a step", input, effect: "read", run: ({ key }) => key });
const reeve = await createReeve({ home: join(folder, "home"), workspace, tools: [step] });

async function timed(title, records, work) {
  const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
  const result = await work();
  const ms = performance.now() - startedAt;
  const { user, system } = process.cpuUsage(cpuBefore);
  const rate = records ? Math.round(records / ms) * 1000 : "";
  console.log(
    `| ${title} | ${Math.round(ms)} | ${Math.round((user + system) / 1000)} | ${rate.toLocaleString("en-US")} |`,
  );
  return result;
}

try {
  const tasks = Array.from({ length: steps }, (_, index) => ({
    id: `t${index}`,
    tool: "step",
    params: { key: `${index}` },
  }));
  let run;
  for (let made = 0; made < runs; made++) {
    const plan = await reeve.plans.create({ plan: { summary: "Steps", tasks } });
    run = await reeve.runs.wait({ id: (await reeve.plans.approve({ id: plan.id, start: true })).id });
  }
  const { ok, records, streams } = await reeve.audit.verify();
  if (!ok) throw new Error("The log does not verify.");
  console.log(
    `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}: ${records} records in ${streams} streams\n`,
  );
  console.log("| Work | ms | CPU ms | Records a second |\n|---|---|---|---|");
  const file = join(folder, "log.jsonl");
  await timed("audit verify", records, () => reeve.audit.verify());
  await timed("audit export", records, () => reeve.audit.export({ file }));
  const { status } = await timed("verify, of the export", records, () => reeve.system.verify({ file }));
  if (status !== "sound") throw new Error("The export does not verify.");
  await timed("audit list, the newest 100", 0, () => reeve.audit.list({ limit: 100 }));
  await timed("runs receipt", 0, () => reeve.runs.receipt({ id: run.id }));
} finally {
  await reeve.close();
  rmSync(folder, { recursive: true });
}
