// npm run chaos -- [--runs 1000] [--seed 1] [--minutes 20]
import { parseArgs } from "node:util";
import { runChaos } from "./chaos.ts";

const TAKEOVER_TARGET_MS = 10_000;
const SHOWN = 10;

const { values } = parseArgs({
  options: {
    runs: { type: "string", default: "1000" },
    seed: { type: "string", default: "1" },
    minutes: { type: "string", default: "20" },
  },
});
const [runs, seed, minutes] = [values.runs, values.seed, values.minutes].map(Number);
if (![runs, seed, minutes].every((number) => Number.isInteger(number) && number > 0)) {
  console.error("--runs, --seed and --minutes each take a whole number above 0.");
  process.exit(2);
}

const stopping = new AbortController();
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(name, () => stopping.abort());
setTimeout(() => stopping.abort(), minutes * 60_000).unref();

const began = Date.now();
const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;
let shown = 0;
const report = await runChaos({
  runs,
  seed,
  signal: stopping.signal,
  progress(ended) {
    if (ended < shown + runs / 10) return;
    shown = ended;
    console.error(`${ended} runs have ended after ${seconds(Date.now() - began)}`);
  },
});

const { takeovers, resolved, chains } = report;
const struck = (kind: string): number => report.faults.filter((fault) => fault.kind === kind).length;
const spread = (times: number[]): string =>
  times.length === 0
    ? "none"
    : `${times.length}, median ${seconds(times[times.length >> 1])}, longest ${seconds(Math.max(...times))}`;
console.log(`Seed ${seed}: ${report.completed} of ${runs} runs completed, in ${seconds(Date.now() - began)} with the checks
Faults: ${struck("kill")} kills, ${struck("freeze")} freezes, ${struck("restart")} Postgres restarts
Ledger: ${report.writes} writes, ${report.resent} resent under their keys
People: ${report.approvals} approvals; in doubt, ${resolved.happened} had happened and ${resolved.retry} had not; ${report.resumed} parked runs resumed
Copies rebuilt on another machine: ${report.moves}
Chains: ${chains.streams} streams, ${chains.records} records, verified from four data folders
Takeovers: ${spread(takeovers.plain)}
Takeovers with a Postgres restart in between: ${spread(takeovers.acrossRestart)}`);
for (const message of [...new Set(report.errors)].slice(0, SHOWN)) console.log(`A worker reported: ${message}`);

const failures = {
  "Repeated writes": report.repeatedWrites,
  "Lost writes": report.lostWrites,
  "Writes before their approval": report.unapprovedWrites,
  "Lost runs": report.lostRuns,
  "Lost approvals": report.lostApprovals,
  "Lost or repeated edits": report.wrongFiles,
  "Broken chains": chains.faults,
  "Runs taken from a live worker": takeovers.fromLiveWorkers,
  "Takeovers over 10 s": [...takeovers.plain, ...takeovers.acrossRestart]
    .filter((ms) => ms > TAKEOVER_TARGET_MS)
    .map(seconds),
  "Other problems": report.problems,
};
for (const [name, found] of Object.entries(failures)) {
  console.log([`${name}: ${found.length}`, ...found.slice(0, SHOWN)].join("\n  "));
  if (found.length > 0) process.exitCode = 1;
}
