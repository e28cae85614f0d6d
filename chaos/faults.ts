import { setTimeout } from "node:timers/promises";
import type { Fleet } from "./fleet.ts";

export interface Fault {
  kind: "kill" | "freeze" | "restart";
  /** Unset for a restart of Postgres. */
  worker?: string;
  from: number;
  to: number;
}

interface Targets {
  fleet: Fleet;
  cluster: { start(): void; stop(mode: "fast" | "immediate"): void };
  random(): number;
  /** The names of the workers that hold a lease now. */
  holders(): Promise<string[]>;
}

/** Past a lease of 3 s and the 2 s for which it is still honoured. */
const FREEZE_MS = 7000;
const HOLDER_POLL_MS = 20;

/** The first machine from `start` on that holds a lease, since a fault in an idle one proves nothing. */
async function victim({ fleet, holders }: Targets, start: number, isOver: () => boolean): Promise<number> {
  const machines = fleet.workers.map((_, step) => (start + step) % fleet.workers.length);
  for (; !isOver(); await setTimeout(HOLDER_POLL_MS)) {
    const holding = await holders();
    const found = machines.find((machine) => holding.includes(fleet.workers[machine].name));
    if (found !== undefined) return found;
  }
  return start;
}

async function strike({ fleet, cluster, random }: Targets, kind: Fault["kind"], machine: number): Promise<Fault> {
  const worker = fleet.workers[machine];
  const from = Date.now();
  if (kind === "restart") {
    cluster.stop(random() < 0.5 ? "fast" : "immediate");
    await setTimeout(1000 * random());
    cluster.start();
    return { kind, from, to: Date.now() };
  }
  if (kind === "kill") {
    worker.child.kill("SIGKILL");
    await worker.closed;
    await fleet.start(machine).started;
  } else {
    worker.child.kill("SIGSTOP");
    await setTimeout(FREEZE_MS);
    worker.child.kill("SIGCONT");
  }
  return { kind, worker: worker.name, from, to: Date.now() };
}

/** Goes round the kinds of fault until `isOver`. The seed chooses where the search for a victim starts, the pauses and how Postgres stops. */
export async function causeFaults(targets: Targets, isOver: (count: number) => boolean): Promise<Fault[]> {
  const round = ["kill", "restart", "freeze", "kill", "kill", "freeze", "kill"] as const;
  const faults: Fault[] = [];
  for (;;) {
    await setTimeout(500 + 2500 * targets.random());
    const start = Math.floor(targets.random() * targets.fleet.workers.length);
    const machine = await victim(targets, start, () => isOver(faults.length));
    if (isOver(faults.length)) return faults;
    faults.push(await strike(targets, round[faults.length % round.length], machine));
  }
}
