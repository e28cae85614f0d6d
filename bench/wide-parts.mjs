// The parts of wide.mjs. Each makes an input of a given size, times its steps with `step`, and checks what they gave.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expectEqual, range, repeat } from "./meter.mjs";

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

function expectStatus(run, status) {
  if (run.status !== status) throw new Error(`The run is ${run.status}, not ${status}: ${run.failure?.message}`);
  return run;
}

/** Writes a plan as YAML, a task to a line. */
function planFile(folder, tasks) {
  const file = join(folder, "plan.yaml");
  write(file, `summary: Benchmark\ntasks:\n${tasks.map((task) => `  - ${JSON.stringify(task)}\n`).join("")}`);
  return file;
}

async function runPlan({ step }, title, { id }) {
  return expectStatus(await step(title, "plans approve", { id, start: true }), "completed");
}

async function repository(bench, files) {
  const { folder, workspace, call, step } = bench;
  const pathOf = (n) => `src/module${Math.floor(n / 100)}/file${n}.js`;
  for (const n of range(files)) write(join(workspace, pathOf(n)), `export const value${n} = ${n};\n`.repeat(20));
  write(join(workspace, "notes.txt"), "needle\n");
  const settings = ["user.name=Benchmark", "user.email=bench@example.com", "gc.auto=0", "commit.gpgsign=false"];
  const git = (...args) =>
    execFileSync("git", [...settings.flatMap((each) => ["-c", each]), ...args], { cwd: workspace });
  git("add", ".");
  git("commit", "-qm", "Add the files");

  const run = async (title, tasks) =>
    runPlan(bench, title, await call("plans create", { file: planFile(folder, tasks) }));
  const change = (n) => ({ id: `w${n}`, tool: "write_file", params: { path: pathOf(n), content: "changed\n" } });
  await run("working copy, with one write", [change(0)]);
  const search = await run("search", [{ id: "find", tool: "search_files", params: { pattern: "needle" } }]);
  expectEqual("The search's result", search.tasks[0].output.trim(), "notes.txt:1:needle");

  const changed = range(Math.ceil(files / 100)).map((n) => n * 100);
  const { id } = await run("change 1% of the files", changed.map(change));
  expectEqual("Files in the diff", (await step("diff", "runs diff", { id })).files.length, changed.length);
  await step("apply", "runs apply", { id });
  for (const n of changed) expectEqual(pathOf(n), readFileSync(join(workspace, pathOf(n)), "utf8"), "changed\n");
}

async function plan(bench, size) {
  const { folder, step } = bench;
  // Chains of ten tasks, side by side.
  const dependencies = (n) => (n % 10 > 0 ? [`t${n - 1}`] : []);
  const tasks = range(size).map((n) => ({
    id: `t${n}`,
    tool: "parse_json",
    params: { text: `${n}` },
    dependencies: dependencies(n),
  }));
  const created = await step("create", "plans create", { file: planFile(folder, tasks) });
  expectEqual("Tasks shown", (await step("show", "plans show", { id: created.id })).tasks.length, size);
  const { id } = await runPlan(bench, "run", created);
  const shown = await step("runs show", "runs show", { id });
  expectEqual("Right outputs", shown.tasks.filter((task) => task.id === `t${task.output}`).length, size);
}

async function turns({ workspace, reopen, step }, size) {
  for (const n of range(size)) write(join(workspace, `t${n}`), `Line ${n} of the record.\n`.repeat(40));
  // The budget stops it just before its answer, so that going on is all loading and one turn.
  const budget = { turns: size };
  const stopped = await step("run", "runs start", { task: `turns=${size} tool=read_file`, budget });
  expectEqual(`Turns before "${stopped.failure?.message}"`, expectStatus(stopped, "failed").usage.turns, size);
  await reopen();
  const { answer } = expectStatus(
    await step("resume for the last turn", "runs retry", { id: stopped.id }),
    "completed",
  );
  expectEqual("The answer's first word", answer.split(" ")[0], "done");
}

async function mcp(bench, size) {
  const { folder, home, mcpUrl, step } = bench;
  write(join(home, "mcp.json"), JSON.stringify({ mcpServers: { bench: { url: `${mcpUrl}/${size}` } } }));
  const listed = await step("first tools list", "tools list", {});
  expectEqual("Tools listed", listed.filter(({ name }) => name.startsWith("bench.")).length, size);

  const drafted = await step("plan with the Planner", "plans create", { task: "turns=1 tool=submit_plan" });
  expectEqual("The answer", (await runPlan(bench, "run an agent for one turn", drafted)).answer, "done 0");

  const tasks = range(size).map((n) => ({ id: `tool${n}`, tool: `bench.tool${n}`, params: { key: "k" } }));
  const created = await step("plan a call of each tool", "plans create", { file: planFile(folder, tasks) });
  const run = await runPlan(bench, "run a call of each tool", created);
  expectEqual("Right outputs", run.tasks.filter(({ id, output }) => output === `${id} k`).length, size);
}

async function reads({ library, step, surface }, size) {
  await repeat(size, 50, async () => {
    expectStatus(await library("runs start", { task: "turns=1 tool=ask_user" }), "needs_clarification");
  });
  for (const _ of range(5)) {
    if (surface === "cli") await step("reeve --help", "--help");
    for (const list of ["runs list", "inbox list"]) {
      expectEqual(`Rows of ${list}`, (await step(list, list, {})).length, size);
    }
  }
}

/** `size` is the large input. A step that is taken several times shows its median. */
export const parts = {
  repository: { size: 50_000, unit: "files", run: repository },
  plan: { size: 10_000, unit: "tasks", run: plan },
  turns: { size: 2000, unit: "turns", run: turns },
  mcp: { size: 500, unit: "tools", run: mcp },
  reads: { size: 1000, unit: "waiting runs", run: reads },
};
