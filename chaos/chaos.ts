import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as library from "../src/index.ts";
import { startPostgres } from "../tests/support/postgres.ts";
import { causeFaults, type Fault } from "./faults.ts";
import { Fleet } from "./fleet.ts";
import { makeJobs, NOTES, seeded, startModel } from "./jobs.ts";
import { Ledger } from "./ledger.ts";
import { Operator } from "./operator.ts";
import { leaseHolders, type Takeovers, takeoversIn, watchClaims } from "./takeovers.ts";
import { ledgerTools } from "./tools.mjs";
import { judge, type Verdict } from "./verdict.ts";

export interface ChaosOptions {
  runs: number;
  seed: number;
  /** Ends the work early. Whatever has not completed by then counts as lost. */
  signal: AbortSignal;
  /** The least time between starts, so that a few runs still meet every kind of fault. */
  paceMs?: number;
  maxFaults?: number;
  progress?(ended: number): void;
}

export interface ChaosReport extends Verdict {
  faults: Fault[];
  writes: number;
  resent: number;
  approvals: number;
  resolved: { happened: number; retry: number };
  resumed: number;
  takeovers: Takeovers;
  chains: { streams: number; records: number; faults: string[] };
  /** Anything else that should not have happened. */
  problems: string[];
  /** What the workers reported from their background work. */
  errors: string[];
}

const MACHINES = [0, 1, 2];

type Defer = (undo: () => unknown) => void;

async function play(options: ChaosOptions, defer: Defer): Promise<ChaosReport> {
  const { runs, seed, signal, paceMs = 1, maxFaults = Number.POSITIVE_INFINITY, progress = () => {} } = options;
  const random = seeded(seed);
  const jobs = makeJobs(runs, random);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "reeve-chaos-")));
  defer(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));
  const workspace = join(folder, "project");
  mkdirSync(workspace);
  writeFileSync(join(workspace, NOTES.path), NOTES.content);
  const cluster = await startPostgres();
  defer(cluster.remove);
  const model = await startModel(jobs);
  defer(() => model.close().closeAllConnections());

  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    REEVE_DATABASE_URL: cluster.url,
    REEVE_SECRET: randomBytes(32).toString("hex"),
    REEVE_DISPATCH: "queue",
    REEVE_MODEL: "compatible/chaos",
    REEVE_MODEL_URL: `http://127.0.0.1:${(model.address() as AddressInfo).port}/v1`,
  };
  const ledger = new Ledger();
  const fleet = new Fleet({ folder, workspace, env, ledger });
  const open = async (name: string): Promise<library.Reeve> => {
    const tools = ledgerTools(library, () => fleet.problems.push("A call ran outside the workers."));
    const reeve = await library.createReeve({ home: join(folder, name), workspace, env, tools, takeUpRuns: false });
    defer(reeve.close);
    return reeve;
  };
  const reeve = await open("operator");
  await watchClaims(cluster.url);
  defer(() => fleet.stop());
  await Promise.all(MACHINES.map((machine) => fleet.start(machine).started));

  const operator = new Operator(reeve, fleet, ledger);
  let over = false;
  const working = operator.work(jobs, paceMs, signal, progress).finally(() => {
    over = true;
  });
  const holders = (): Promise<string[]> => leaseHolders(cluster.url);
  const striking = causeFaults({ fleet, cluster, random, holders }, (count) => over || count >= maxFaults);
  // Neither may still be going when the other's failure starts the cleaning up.
  await Promise.allSettled([working, striking]);
  const [faults] = await Promise.all([striking, working]);
  await fleet.flush();
  await fleet.stop();

  // Each machine has its own anchors to hold the log against.
  const audits = [await reeve.audit.verify({})];
  for (const machine of MACHINES) audits.push(await (await open(`machine-${machine}`)).audit.verify({}));
  return {
    ...(await judge(reeve, jobs, ledger, operator.approvals)),
    faults,
    writes: ledger.counts.size,
    resent: ledger.resent,
    approvals: [...operator.approvals.values()].flat().length,
    resolved: operator.resolved,
    resumed: operator.resumed,
    takeovers: await takeoversIn(cluster.url, faults),
    chains: {
      streams: audits[0].streams,
      records: audits[0].records,
      faults: audits.flatMap((audit) => audit.faults.map(({ stream, message }) => `${stream}: ${message}`)),
    },
    problems: [...fleet.problems, ...operator.problems],
    errors: fleet.errors,
  };
}

/** Starts a cluster, a model and three workers of its own, and leaves none of them behind. */
export async function runChaos(options: ChaosOptions): Promise<ChaosReport> {
  const undoings: (() => unknown)[] = [];
  const cleanUp = async (): Promise<void> => {
    const undo = undoings.pop();
    if (undo) await Promise.resolve().then(undo).finally(cleanUp);
  };
  return play(options, (undo) => undoings.push(undo)).finally(cleanUp);
}
