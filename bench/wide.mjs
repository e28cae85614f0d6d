// Times features on a small input and on one ten times its size, and prints how each grows. Build first.
//   node bench/wide.mjs [PART...] [--surfaces library,cli]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createReeve } from "../dist/index.js";
import { choices, figure, here, printMachine, printTable, startServer } from "./harness.mjs";
import { median, scaled, timed } from "./meter.mjs";
import { parts } from "./wide-parts.mjs";

const GROWTH = 10;
/** Growth counts as faster than the input's only past this much noise. */
const TOLERANCE = 1.25;
const POSITIONAL = ["id", "task"];
const SETS_A_RUN_GOING = ["plans approve", "runs start", "runs retry"];

const chosen = choices({ parts: Object.keys(parts), surfaces: ["library", "cli"] });

function argumentsOf([key, value]) {
  if (POSITIONAL.includes(key)) return [value];
  if (value === true) return [`--${key}`];
  if (typeof value !== "object") return [`--${key}`, String(value)];
  return [
    `--${key}`,
    Object.entries(value)
      .map((pair) => pair.join("="))
      .join(","),
  ];
}

/** A command with no input, such as `--help`, gives text. */
async function throughCli({ workspace, env }, command, input) {
  const flags = input ? [...Object.entries(input).flatMap(argumentsOf), "--json"] : [];
  const args = [here("../dist/bin.js"), ...command.split(" "), ...flags];
  const child = spawn(process.execPath, args, { cwd: workspace, env, stdio: ["ignore", "pipe", "pipe"] });
  const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  const result = input && output ? JSON.parse(output) : output;
  // A run that stopped has another exit code too, and the part judges its status.
  if (code !== 0 && !result.status) throw new Error(`reeve ${command} exited with ${code}: ${errors || output}`);
  return result;
}

/** An instance that opens on first use, and whose calls return when the CLI's would. */
function libraryIn({ workspace, env }) {
  let opened;
  const open = () => {
    opened ??= createReeve({ workspace, env });
    return opened;
  };
  return {
    open,
    async call(command, input) {
      const reeve = await open();
      const [group, verb] = command.split(" ");
      const result = await reeve[group][verb](input);
      return SETS_A_RUN_GOING.includes(command) ? reeve.runs.wait({ id: result.id }) : result;
    },
    async close() {
      await (await opened)?.close();
      opened = undefined;
    },
  };
}

/** Runs a part in a new home and repository, and gives each step's timings by its title. */
async function timeSteps(part, surface, size) {
  const folder = mkdtempSync(join(tmpdir(), "reeve-wide-"));
  const [home, workspace] = [join(folder, "home"), join(folder, "work")];
  const settings = { REEVE_HOME: home, REEVE_MODEL: "compatible/instant", REEVE_MODEL_URL: model.address };
  const place = { workspace, env: { PATH: process.env.PATH, HOME: folder, ...settings } };
  const library = libraryIn(place);
  const call = surface === "cli" ? (...request) => throughCli(place, ...request) : library.call;
  const steps = new Map();
  async function step(title, command, input) {
    // Opening is not timed in the library, and no instance runs beside the CLI.
    await (surface === "cli" ? library.close() : library.open());
    const { result, ...time } = await timed(() => call(command, input));
    steps.set(title, [...(steps.get(title) ?? []), time]);
    return result;
  }
  try {
    execFileSync("git", ["init", "-q", workspace]);
    const tools = { call, step, library: library.call, reopen: library.close };
    await part.run({ folder, home, workspace, surface, mcpUrl: mcp.address, ...tools }, size);
    return steps;
  } finally {
    await library.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

async function rowsOf(part, surface, size) {
  // Otherwise the small input would pay for loading the code, and hide the growth.
  if (surface === "library") await timeSteps(part, surface, Math.ceil(size / GROWTH));
  const both = [await timeSteps(part, surface, size), await timeSteps(part, surface, size * GROWTH)];
  return [...both[0].keys()].map((title) => {
    const [wall, cpu] = ["ms", "cpuMs"].map((key) =>
      both.map((steps) => median(steps.get(title).map((time) => time[key]))),
    );
    const cells = ([small, large]) => [figure(small), figure(large), `${(large / small).toFixed(1)}×`];
    const outgrows = [wall, cpu].some(([small, large]) => large > small * GROWTH * TOLERANCE);
    return [title, surface, ...cells(wall), ...cells(cpu), outgrows ? "yes" : "no"];
  });
}

printMachine("SQLite, times in ms. Processor time includes the programs that a step runs.");
const [model, mcp] = await Promise.all([startServer("model-server.mjs"), startServer("mcp-server.mjs")]);
for (const name of chosen.parts) {
  const part = parts[name];
  const size = scaled(part.size / GROWTH);
  console.log(`\n## ${name}: ${figure(size)} and ${figure(size * GROWTH)} ${part.unit}`);
  const rows = [];
  for (const surface of chosen.surfaces) {
    try {
      rows.push(...(await rowsOf(part, surface, size)));
    } catch (error) {
      console.log(`\nIt failed through the ${surface}: ${error.message}`);
      process.exitCode = 1;
    }
  }
  const heads = ["Small", "Large", "Growth", "Processor, small", "Processor, large", "Growth", "Outgrows its input"];
  if (rows.length > 0) printTable(["Step", "Through", ...heads], rows);
}
await Promise.all([model.stop(), mcp.stop()]);
