// Times features through each interface, on a small input and on one ten times its size. Build first.
//   node bench/wide.mjs [PART...] [--surfaces library,cli,rest,mcp]
// BENCH_FIXTURES names a folder in which the generated inputs are kept for the next time.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { choices, figure, here, printMachine, printTable, startServer } from "./harness.mjs";
import { median, programCpuMs, scaled, timed } from "./meter.mjs";
import { GROWTH, growthOf } from "./wide-growth.mjs";
import { runParts } from "./wide-parts.mjs";
import { recordParts } from "./wide-records.mjs";
import { surfaces } from "./wide-surfaces.mjs";

const TITLES = { library: "Library", cli: "CLI", rest: "REST", mcp: "MCP" };
/** A read is repeated this often, or for this long, and shows its median. */
const [MAX_READS, MAX_READING_MS] = [9, 250];

const parts = { ...runParts, ...recordParts };
const chosen = choices({ parts: [...Object.keys(parts), "console"], surfaces: Object.keys(surfaces) });

// Some copies may still be on their way out, by a process that outlives Reeve.
const remove = (folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 20 });

function placeOf(home, workspace) {
  const settings = { REEVE_HOME: home, REEVE_MODEL: "compatible/instant", REEVE_MODEL_URL: model.address };
  return { home, workspace, env: { PATH: process.env.PATH, HOME: scratch, ...settings } };
}

/** A repository and a home that hold the part's input. They are made through the library, and not timed. */
async function fixtureOf(name, size) {
  const folder = join(fixtures, `${name}-${size}`);
  const place = placeOf(join(folder, "home"), join(folder, "work"));
  if (existsSync(join(folder, "ready"))) return place;
  remove(folder);
  execFileSync("git", ["init", "-q", place.workspace]);
  const { call, close } = await surfaces.library(place);
  try {
    await call("projects create", { name: "shop", folder: place.workspace });
    await parts[name].prepare?.({ workspace: place.workspace, call }, size);
  } finally {
    await close();
  }
  writeFileSync(join(folder, "ready"), "");
  return place;
}

/** Runs a part on a copy of its fixture's home, and gives each step's times by its title. */
async function timeSteps(name, through, size) {
  const { home: filled, workspace } = await fixtureOf(name, size);
  const folder = mkdtempSync(join(scratch, "steps-"));
  const place = placeOf(join(folder, "home"), workspace);
  cpSync(filled, place.home, { recursive: true });
  parts[name].configure?.({ home: place.home, mcpUrl: mcp.address }, size);
  const surface = await surfaces[through](place);
  const offers = surface.offers ?? (() => true);
  const call = (command, input) => (offers(command) ? surface : surface.person).call(command, input);
  const samples = new Map();

  /** `check` throws at a wrong result. A result that MCP cut short is not checked. */
  async function step(title, command, input, check) {
    const before = programCpuMs(surface.pid);
    const { result, ms, cpuMs } = await timed(() => call(command, input));
    const sample = { ms, cpuMs: cpuMs + programCpuMs(surface.pid) - before };
    if (offers(command)) samples.set(title, [...(samples.get(title) ?? []), sample]);
    if (!result.truncated) check?.(result);
    return result;
  }

  async function read(title, command, input, check) {
    // A process that lasts loads a feature's code once. The CLI pays for that each time.
    if (through !== "cli") await call(command, input);
    const deadline = performance.now() + MAX_READING_MS;
    for (let left = MAX_READS; left > 0 && performance.now() < deadline; left--)
      await step(title, command, input, check);
  }

  try {
    await parts[name].run({ folder, workspace, through, local: surface.local, call, step, read }, size);
    return samples;
  } finally {
    await surface.close();
    remove(folder);
  }
}

async function timeBoth(name, through, size) {
  // Otherwise the small input would pay for loading the code, and hide the growth.
  if (through === "library") await timeSteps(name, through, size);
  return [await timeSteps(name, through, size), await timeSteps(name, through, size * GROWTH)];
}

async function report(name) {
  const size = scaled(parts[name].size / GROWTH);
  console.log(`\n## ${name}: ${figure(size)} and ${figure(size * GROWTH)} ${parts[name].unit}`);
  const columns = new Map();
  for (const through of chosen.surfaces) {
    try {
      columns.set(through, await timeBoth(name, through, size));
    } catch (error) {
      console.log(`\nIt failed through ${TITLES[through]}: ${error.message}`);
      process.exitCode = 1;
    }
  }
  const titles = new Set([...columns.values()].flatMap(([small]) => [...small.keys()]));
  for (const [key, head] of Object.entries({ ms: "Wall, ms", cpuMs: "Processor, ms" })) {
    const cell = (title, both) =>
      both[0].has(title) ? growthOf(...both.map((steps) => median(steps.get(title).map((time) => time[key])))) : "–";
    const rows = [...titles].map((title) => [title, ...[...columns.values()].map((both) => cell(title, both))]);
    if (rows.length > 0) printTable([head, ...[...columns.keys()].map((through) => TITLES[through])], rows);
  }
}

function reportConsole() {
  console.log("\n## console\n");
  if (spawnSync(process.execPath, [here("console.mjs")], { stdio: "inherit" }).status !== 0) process.exitCode = 1;
}

printMachine("SQLite.");
console.log(`
A cell is small → large (growth), in bold where the time grows faster than the input. A dash is a step that the
interface does not offer. Processor time includes the server and the programs that a step runs, but not the model.`);
const scratch = mkdtempSync(join(tmpdir(), "reeve-wide-"));
const fixtures = resolve(process.env.BENCH_FIXTURES ?? scratch);
mkdirSync(fixtures, { recursive: true });
const [model, mcp] = await Promise.all([startServer("model-server.mjs"), startServer("mcp-server.mjs")]);
try {
  for (const name of chosen.parts) {
    const began = performance.now();
    await (name === "console" ? reportConsole() : report(name));
    console.log(`\nThis part took ${figure((performance.now() - began) / 1000)} s.`);
  }
} finally {
  await Promise.all([model.stop(), mcp.stop()]);
  remove(scratch);
}
