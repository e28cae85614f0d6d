// What policy adds to a call, through the built library: node bench/gate.mjs
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createReeve, defineTool, z } from "../dist/index.js";

const CALLS = 500;
const ROUNDS = 11;
const WARM_UP_ROUNDS = 2;

const many = (rule) => Array.from({ length: 49 }, (_, n) => rule(n));
const others = (n) =>
  [`server${n}.*`, `write_file(a${n}/**)`, `run_command(tool${n} *)`, `look(to=*@${n}.example)`][n % 4];
const lists = (deny) => ({ "config.yaml": JSON.stringify({ policy: { allow: ["look(to=*@example.com)"], deny } }) });
const cedar = (toolOf) => ({
  "policies/rules.cedar": [
    'permit(principal, action, resource == Tool::"look") when { context.args.to like "*@example.com" };',
    ...many(
      (n) =>
        `forbid(principal, action, resource == Tool::"${toolOf(n)}") when { context.args.to like "*@${n}.example" };`,
    ),
  ].join("\n"),
});

const policies = {
  "No rules": {},
  "50 list rules, mixed": lists(many(others)),
  "50 list rules, all on the tool": lists(many((n) => `look(to=*@${n}.example)`)),
  "50 Cedar rules, mixed": cedar((n) => (n % 4 === 3 ? "look" : `tool${n}`)),
  "50 Cedar rules, all on the tool": cedar(() => "look"),
};

const look = defineTool({
  name: "look",
  description: "Does nothing",
  input: z.object({ to: z.string() }),
  effect: "read",
  run: async () => "seen",
});
const tasks = Array.from({ length: CALLS }, (_, n) => ({
  id: `t${n}`,
  tool: "look",
  params: { to: `p${n}@example.com` },
  dependencies: n > 0 ? [`t${n - 1}`] : [],
}));
const folder = mkdtempSync(join(tmpdir(), "reeve-bench-"));

async function open([title, files], index) {
  const [home, workspace] = [join(folder, `home${index}`), join(folder, `work${index}`)];
  mkdirSync(join(home, "policies"), { recursive: true });
  mkdirSync(workspace);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(home, name), text);
  const reeve = await createReeve({ home, workspace, tools: [look], env: { PATH: process.env.PATH } });
  const { decision } = await reeve.policy.explain({ tool: "look", args: tasks[0].params });
  if (decision !== (index === 0 ? "none" : "allow")) throw new Error(`${title} decided ${decision}`);
  return { title, reeve, samples: [] };
}

/** Processor time, which other work on the machine disturbs less than it does the clock. */
async function msPerCall(reeve) {
  const plan = await reeve.plans.create({ plan: { summary: "Benchmark", tasks } });
  const from = process.cpuUsage();
  const run = await reeve.runs.wait({ id: (await reeve.plans.approve({ id: plan.id, start: true })).id });
  if (run.status !== "completed") throw new Error(`The run is ${run.status}: ${run.failure?.message}`);
  const { user, system } = process.cpuUsage(from);
  return (user + system) / 1000 / CALLS;
}

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

const subjects = await Promise.all(Object.entries(policies).map(open));
try {
  // The policies take turns, so that a busy moment falls on all of them.
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const { reeve, samples } of subjects) {
      const ms = await msPerCall(reeve);
      if (round >= 0) samples.push(ms);
    }
  }
  console.log("| Policy | CPU ms a call | Added by the rules |\n|---|---|---|");
  for (const { title, samples } of subjects) {
    const added = median(samples.map((ms, round) => ms - subjects[0].samples[round]));
    console.log(`| ${title} | ${median(samples).toFixed(3)} | ${added.toFixed(3)} |`);
  }
} finally {
  await Promise.all(subjects.map(({ reeve }) => reeve.close()));
  rmSync(folder, { recursive: true, force: true });
}
