import { messageOf, present, ReeveError } from "../domain/errors.ts";
import type { RunEvent } from "../domain/events.ts";
import { isWorking, statusOf } from "../domain/execution-control.ts";
import { fingerprint } from "../domain/json.ts";
import type { Lease, StreamHead } from "../domain/ports/store.ts";
import type { RunState } from "../domain/run-state.ts";
import type { DriverPorts } from "./driver.ts";
import { evolve } from "./evolve/index.ts";
import { loadRun } from "./journal.ts";
import { recordStep } from "./record-step.ts";

// What a process writes to a run that it holds, outside the driver.

type Ports = Pick<DriverPorts, "store" | "committer" | "bus" | "clock"> & { owner: string };

/** Appends events to a run that is held, and folds them into its state. */
export type Recorder = (...events: RunEvent[]) => Promise<void>;

export interface Claim {
  head: StreamHead;
  crashed: boolean;
}

export const LEASE_MS = 3000;

export function newLease({ owner, clock }: Ports): Lease {
  return { owner, until: clock.now() + LEASE_MS };
}

export function claimRun(ports: Ports, runId: string): Promise<Claim | undefined> {
  const { committer, store, clock } = ports;
  return committer.commit(
    async (tx) => {
      const taken = await tx.claimRun(runId, newLease(ports), clock.now());
      return taken && { ...taken, head: present(await tx.head(runId), "the run's stream") };
    },
    // A server may crash while this process lives on, and must not then give the same epoch to another.
    { flush: store.concurrent, only: runId },
  );
}

function record(
  ports: Ports,
  run: RunState,
  head: StreamHead,
  made: readonly RunEvent[],
  updateSummary: boolean,
): Promise<StreamHead | undefined> {
  const at = ports.clock.now();
  for (const event of made) evolve(run, event, at);
  return recordStep(ports, run, head, { events: made.map((event) => ({ at, event })), updateSummary })();
}

/** Journals that this process has the run's job, once it has seen that the job says what the journal says. */
export async function dequeue(ports: Ports, run: RunState, head: StreamHead): Promise<StreamHead> {
  const job = run.request.dispatch === "queue" ? await ports.store.read.job(run.id) : undefined;
  if (!job) return head;
  const payload = fingerprint(job.payload);
  const made: RunEvent[] = [{ type: "run:dequeue", worker: ports.owner, payload }];
  if (payload !== fingerprint(run.request)) {
    made.push({
      type: "run:fail",
      failure: { kind: "internal", message: "Its job does not match the request that was made." },
    });
  }
  return (await record(ports, run, head, made, false)) ?? head;
}

/** Lets `work` add to a claimed run's journal, and then lets the run go. */
export async function withRun<T>(
  ports: Ports,
  from: StreamHead,
  work: (run: RunState, record: Recorder) => Promise<T>,
): Promise<{ value: T }> {
  const run = await loadRun(ports.store.read, from.stream);
  let head = from;
  const recorder: Recorder = async (...made) => {
    const next = await record(ports, run, head, made, true);
    if (!next) throw new ReeveError("conflict", `Another process has taken run ${run.id}.`);
    head = next;
  };
  try {
    return { value: await work(run, recorder) };
  } finally {
    const release = { moreToDo: isWorking(statusOf(run)) };
    await recordStep(ports, run, head, { events: [], updateSummary: false, release })();
  }
}

/** A fault in Reeve itself would recur on every resume, so it ends the run where people can see it. */
export async function failOnBug(ports: Ports, { stream, epoch }: StreamHead, error: unknown): Promise<void> {
  const head = { ...present(await ports.store.read.head(stream), "the run's stream"), epoch };
  const failure = { kind: "internal", message: `Reeve met an internal error: ${messageOf(error)}` } as const;
  await withRun(ports, head, async (run, record) => {
    const withdrawals = [...run.inbox.keys()].map((entry): RunEvent => ({ type: "inbox:withdraw", entry }));
    await record({ type: "run:fail", failure }, ...withdrawals);
  });
}
