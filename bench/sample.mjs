// One sample, in a new process on an empty store: node sample.mjs WORKLOAD SUBJECT TOOL MODEL_URL
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { request } from "undici";
import { createReeve, defineTool, z } from "../dist/index.js";
import { workloads } from "./workloads.mjs";

const [workload, subjectName, tool, url] = process.argv.slice(2);
const Sqlite = createRequire(import.meta.url)(
  Number(process.versions.napi) >= 10 ? "better-sqlite3" : "better-sqlite3-node20",
);
const folder = mkdtempSync(join(tmpdir(), "reeve-bench-"));

/** Agents' calls return 1 KB that does not compress; a graph's steps wait and return their key. */
async function work({ key, ms }) {
  if (ms === undefined) return randomBytes(768).toString("base64");
  if (ms > 0) await setTimeout(ms);
  return key;
}

function sizeOf(file) {
  const database = new Sqlite(file, { readonly: true });
  const bytes = database.pragma("page_count", { simple: true }) * database.pragma("page_size", { simple: true });
  database.close();
  return bytes;
}

/** The built library with its default settings, as a program would use it. */
async function reeveSubject() {
  const [home, workspace] = [join(folder, "home"), join(folder, "work")];
  mkdirSync(workspace);
  execFileSync("git", ["init", "-q"], { cwd: workspace });
  const input = z.object({ key: z.string(), ms: z.number().optional() });
  const tools = ["read", "write"].map((effect) =>
    defineTool({ name: effect, description: "Does a step", input, effect, run: work }),
  );
  const env = { PATH: process.env.PATH, REEVE_MODEL: "compatible/instant", REEVE_MODEL_URL: url };
  const reeve = await createReeve({ home, workspace, tools, env });

  async function finish(started) {
    const run = await reeve.runs.wait({ id: (await started).id });
    if (run.status !== "completed") throw new Error(`The run is ${run.status}: ${run.failure?.message}`);
    return run.answer;
  }
  async function planned(tasks, grant) {
    const { id } = await reeve.plans.create({ plan: { summary: "Benchmark", tasks, grant } });
    return () => finish(reeve.plans.approve({ id, start: true }));
  }
  return {
    async agent(turns, name) {
      const task = `turns=${turns} tool=${name}`;
      const budget = { turns: turns + 1 };
      // A write needs a grant, so its runs include making and approving a plan.
      if (name === "write") return (await planned([{ id: "work", goal: task }], { tools: [name], budget }))();
      return finish(reeve.runs.start({ task, budget }));
    },
    graph: (steps, name) =>
      planned(steps.map(({ id, ms, dependencies }) => ({ id, tool: name, params: { key: id, ms }, dependencies }))),
    storedBytes: () => sizeOf(join(home, "reeve.db")),
    close: reeve.close,
  };
}

/** The least that any durable program does: a bare HTTP loop, and one row a step, flushed for writes. */
function floorSubject() {
  const file = join(folder, "floor.db");
  const database = new Sqlite(file);
  database.pragma("journal_mode = WAL");
  database.pragma(`synchronous = ${tool === "write" ? "FULL" : "NORMAL"}`);
  database.exec("create table log (value text)");
  const insert = database.prepare("insert into log values (?)");
  const saved = (value) => {
    insert.run(JSON.stringify(value));
    return value;
  };
  return {
    async agent(turns, name) {
      const messages = [{ role: "user", content: `turns=${turns} tool=${name}` }];
      for (;;) {
        const { body } = await request(`${url}/chat/completions`, {
          method: "POST",
          body: JSON.stringify({ messages }),
        });
        const reply = saved(JSON.parse((await body.text()).split("\n")[0].slice("data: ".length)).choices[0].delta);
        if (!reply.tool_calls) return reply.content;
        const content = saved(await work(JSON.parse(reply.tool_calls[0].function.arguments)));
        messages.push({ role: "assistant", ...reply }, { role: "tool", content });
      }
    },
    graph: (steps) => async () => {
      const done = new Map();
      for (const { id, ms, dependencies } of steps) {
        const ready = Promise.all(dependencies.map((dependency) => done.get(dependency)));
        done.set(id, ready.then(() => work({ key: id, ms })).then(saved));
      }
      await Promise.all(done.values());
    },
    storedBytes: () => sizeOf(file),
    close: () => database.close(),
  };
}

const subject = await (subjectName === "floor" ? floorSubject() : reeveSubject());
try {
  console.log(await workloads[workload].measure(subject, tool));
} finally {
  await subject.close();
  rmSync(folder, { recursive: true, force: true });
}
