// The built library with its default settings, as a program would use it.
import { join } from "node:path";
import { createReeve, defineTool, z } from "../../dist/index.js";
import { openSqlite, postgresBytes, sqliteBytes } from "../stores.mjs";

export async function open({ folder, workspace, databaseUrl, modelUrl, tool, work }) {
  const home = join(folder, "home");
  const input = z.object({ key: z.string(), ms: z.number().optional() });
  const tools = [defineTool({ name: tool, description: "Does a step", input, effect: tool, run: work })];
  const env = {
    PATH: process.env.PATH,
    REEVE_MODEL: "compatible/instant",
    REEVE_MODEL_URL: modelUrl,
    REEVE_DATABASE_URL: databaseUrl,
  };
  const reeve = await createReeve({ home, workspace, tools, env });

  async function reach(status, started) {
    const run = await reeve.runs.wait({ id: (await started).id });
    if (run.status !== status) throw new Error(`The run is ${run.status}: ${run.failure?.message}`);
    return run.answer;
  }
  async function planned(tasks, grant) {
    const { id } = await reeve.plans.create({ plan: { summary: "Benchmark", tasks, grant } });
    return () => reach("completed", reeve.plans.approve({ id, start: true }));
  }
  return {
    async agent(turns) {
      const task = `turns=${turns} tool=${tool}`;
      const budget = { turns: turns + 1 };
      // A write needs a grant, so its runs include making and approving a plan.
      if (tool === "write") return (await planned([{ id: "work", goal: task }], { tools: [tool], budget }))();
      return reach("completed", reeve.runs.start({ task, budget }));
    },
    graph: ({ steps }) =>
      planned(steps.map(({ id, ms, dependencies }) => ({ id, tool, params: { key: id, ms }, dependencies }))),
    waiter: () => reach("needs_clarification", reeve.runs.start({ task: "turns=1 tool=ask_user" })),
    storedBytes() {
      if (databaseUrl) return postgresBytes(databaseUrl);
      const database = openSqlite(join(home, "reeve.db"), { readonly: true });
      const bytes = sqliteBytes(database);
      database.close();
      return bytes;
    },
    close: () => reeve.close(),
  };
}
