// What the programs that lead a benchmark share: choices, servers and tables.
import { fork } from "node:child_process";
import { once } from "node:events";
import { cpus, loadavg } from "node:os";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { SCALE } from "./meter.mjs";

export const here = (file) => fileURLToPath(new URL(file, import.meta.url));

export function refuse(message) {
  console.error(message);
  process.exit(2);
}

/** Reads `[NAME...] [--flag a,b]`. Each list defaults to all of its names; the positional one comes first. */
export function choices(names) {
  if (!(SCALE > 0)) refuse("BENCH_SCALE must be a number above 0.");
  const options = Object.fromEntries(Object.keys(names).map((flag) => [flag, { type: "string" }]));
  let parsed;
  try {
    parsed = parseArgs({ options, allowPositionals: true });
  } catch (error) {
    refuse(`${error.message}\nThe flags are: --${Object.keys(names).join(", --")}`);
  }
  const lists = Object.entries(names).map(([flag, known], place) => {
    const given = [...(place === 0 ? parsed.positionals : []), ...(parsed.values[flag]?.split(",") ?? [])];
    const unknown = given.find((name) => !known.includes(name));
    if (unknown !== undefined) refuse(`"${unknown}" is not among the ${flag}: ${known.join(", ")}`);
    return [flag, given.length > 0 ? [...new Set(given)] : known];
  });
  return Object.fromEntries(lists);
}

/** Starts a program that reports its address, and that ends when it is disconnected. */
export async function startServer(file, ...args) {
  const child = fork(here(file), args);
  const exited = once(child, "exit");
  const address = await new Promise((resolve, reject) => {
    child.once("message", resolve);
    exited.then(() => reject(new Error(`${args[0] ?? file} did not start`)), reject);
  });
  return {
    address,
    async ask() {
      child.send("ask");
      return (await once(child, "message"))[0];
    },
    async stop() {
      if (child.connected) child.disconnect();
      await exited;
    },
  };
}

export const figure = (value) =>
  value.toLocaleString("en-US", { maximumSignificantDigits: value >= 1 && value < 2 ? 4 : 3 });

export function printMachine(method) {
  const load = loadavg()[0].toFixed(1);
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, load ${load} at the start, ${method}`);
  if (SCALE !== 1) console.log(`\nSizes are scaled by ${SCALE}, so these figures are not measurements.`);
}

export function printTable(heads, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  console.log(["", line(heads), `${"|---".repeat(heads.length)}|`, ...rows.map(line)].join("\n"));
}
