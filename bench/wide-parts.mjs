// The parts of wide.mjs that run plans and agents. `prepare` makes an input of a given size, and `run` times steps on it.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expectEqual, range, repeat } from "./meter.mjs";

export function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

export const hasRows = (count) => (rows) => expectEqual("Rows", rows.length, count);

export const findsSome = (rows) => expectEqual("It found something", rows.length > 0, true);

export const hasStatus = (status) => (run) => {
  if (run.status !== status) throw new Error(`The run is ${run.status}, not ${status}: ${run.failure?.message}`);
};

export const RECORDS_A_TASK = 4;
export const parsing = (n) => ({ id: `t${n}`, tool: "parse_json", params: { text: `${n}` } });

/** On this machine a plan is a YAML file, with a task to a line. A server is sent the value. */
function planOf({ folder, local }, tasks) {
  if (!local) return { plan: { summary: "Benchmark", tasks } };
  const file = join(folder, "plan.yaml");
  write(file, `summary: Benchmark\ntasks:\n${tasks.map((task) => `  - ${JSON.stringify(task)}\n`).join("")}`);
  return { file };
}

function runPlan({ step }, title, { id }) {
  return step(title, "plans approve", { id, start: true }, hasStatus("completed"));
}

const sourceFile = (n) => `src/module${Math.floor(n / 100)}/file${n}.js`;

const repository = {
  size: 50_000,
  unit: "files",
  prepare({ workspace }, files) {
    for (const n of range(files)) write(join(workspace, sourceFile(n)), `export const value${n} = ${n};\n`.repeat(20));
    write(join(workspace, "notes.txt"), "needle\n");
    const settings = ["user.name=Benchmark", "user.email=bench@example.com", "gc.auto=0", "commit.gpgsign=false"];
    // Packed, as a clone is.
    const config = [...settings, "core.bigFileThreshold=1"].flatMap((each) => ["-c", each]);
    const git = (...args) => execFileSync("git", [...config, ...args], { cwd: workspace });
    git("add", ".");
    git("commit", "-qm", "Add the files");
  },
  async run(bench, files) {
    const { workspace, call, step, read } = bench;
    const paths = range(Math.ceil(files / 100)).map((n) => sourceFile(n * 100));
    const writes = paths.map((path, n) => ({
      id: `w${n}`,
      tool: "write_file",
      params: { path, content: "changed\n" },
    }));
    // The question parts the two steps, so that one working copy serves both.
    const ask = {
      id: "ask",
      tool: "ask_user",
      params: { question: "Go on?" },
      dependencies: writes.map(({ id }) => id),
    };
    const find = { id: "find", tool: "search_files", params: { pattern: "needle" }, dependencies: ["ask"] };
    const start = { id: (await call("plans create", planOf(bench, [find, ask, ...writes]))).id, start: true };
    const copying = "Make a working copy, and change 1%";
    const { id, waitingFor } = await step(copying, "plans approve", start, hasStatus("needs_clarification"));
    await step("Search it, and record the changes", "inbox answer", { id: waitingFor[0].id, text: "Yes" }, (run) =>
      expectEqual("The search's result", run.tasks[0].output.trim(), "notes.txt:1:needle"),
    );
    await read("Diff", "runs diff", { id }, (diff) => hasRows(paths.length)(diff.files));
    const changed = () => paths.filter((path) => readFileSync(join(workspace, path), "utf8") === "changed\n");
    await step("Apply", "runs apply", { id }, () => hasRows(paths.length)(changed()));
    await step("Undo", "runs undo", { id }, () => hasRows(0)(changed()));
  },
};

const plan = {
  size: 10_000,
  unit: "tasks",
  async run(bench, size) {
    const { step, read } = bench;
    // Chains of ten tasks, side by side.
    const tasks = range(size).map((n) => ({ ...parsing(n), dependencies: n % 10 > 0 ? [`t${n - 1}`] : [] }));
    const created = await step("Create", "plans create", planOf(bench, tasks));
    await read("Show the plan", "plans show", { id: created.id }, (shown) => hasRows(size)(shown.tasks));
    const { id } = await runPlan(bench, "Run", created);
    const isRight = (task) => task.id === `t${task.output}`;
    await read("Show the run", "runs show", { id }, (run) => hasRows(size)(run.tasks.filter(isRight)));
    await read("Its first 100 events", "runs events", { id, limit: 100 }, findsSome);
    await read("Its newest 100 audit entries", "audit list", { run: id, limit: 100 }, findsSome);
    await read("Its receipt", "runs receipt", { id });
  },
};

const turns = {
  size: 2000,
  unit: "turns of 1 KB, in a window of 32,000 tokens",
  prepare({ workspace }, size) {
    for (const n of range(size)) write(join(workspace, `t${n}`), `Line ${n} of the record.\n`.repeat(40));
  },
  configure({ home }, size) {
    // Both sizes outgrow this window, so both are compacted. The budget stops the run just before its answer.
    const models = { "compatible/instant": { contextWindow: 32_000 } };
    write(join(home, "config.yaml"), JSON.stringify({ models, budget: { turns: size, tokens: 1e9 } }));
  },
  async run({ step, read, through }, size) {
    const tookEveryTurn = (run) => expectEqual(`Turns before "${run.failure?.message}"`, run.usage.turns, size);
    const { id } = await step(
      "Run",
      "runs start task",
      { task: `turns=${size} tool=read_file counted` },
      tookEveryTurn,
    );
    await read("Show the run", "runs show", { id }, tookEveryTurn);
    // A stopped run is only rows, so going on is loading it and one turn. An agent may not renew a budget.
    if (through !== "mcp") await step("Resume for the last turn", "runs retry", { id }, hasStatus("completed"));
  },
};

const tools = {
  size: 500,
  unit: "MCP tools",
  configure({ home, mcpUrl }, size) {
    write(join(home, "config.yaml"), JSON.stringify({ mcpServers: { bench: { url: `${mcpUrl}/${size}` } } }));
  },
  async run(bench, size) {
    const { step, read } = bench;
    await step("First list, which connects", "tools list server", { server: "bench", limit: 50 });
    await read("Show one", "tools show name", { name: "bench.tool0" });
    await step("Confirm them all", "tools confirm name", { name: "bench" }, hasRows(size));
    const asked = await step("An agent's turn", "runs start task", { task: "turns=0 tool=none" });
    expectEqual("The answer", asked.answer, "done 0");

    const tasks = range(size).map((n) => ({ id: `tool${n}`, tool: `bench.tool${n}`, params: { key: "k" } }));
    const created = await step("Plan a call of each", "plans create", planOf(bench, tasks));
    const run = await runPlan(bench, "Run a call of each", created);
    hasRows(size)(run.tasks.filter(({ id, output }) => output === `${id} k`));
  },
};

const waiting = {
  size: 1000,
  unit: "waiting runs",
  prepare: ({ call }, size) =>
    repeat(size, 50, async () =>
      hasStatus("needs_clarification")(await call("runs start", { task: "turns=1 tool=ask_user" })),
    ),
  async run({ call, step, read, through }) {
    if (through === "cli") await read("`reeve --help`", "--help");
    await read("List 100 runs", "runs list", { limit: 100 }, findsSome);
    await read("List 100 questions", "inbox list", { limit: 100 }, findsSome);
    await read("Usage report", "usage report", {});
    const [{ id }] = await call("inbox list", { limit: 1 });
    await step("Answer one, which ends it", "inbox answer", { id, text: "Yes" }, hasStatus("completed"));
  },
};

/** `size` is the large input. */
export const runParts = { repository, plan, turns, tools, waiting };
