import { canSee } from "../../domain/access.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { Cause, Firing, Job, JobKind, JobOf, Outcome } from "../../domain/jobs.ts";
import type { StoreReads, Transaction } from "../../domain/ports/store.ts";
import type { Principal } from "../../domain/request.ts";
import { appendTo } from "../../engine/journal.ts";
import type { Context } from "../context.ts";

/** An event of a job's own stream. Its type there is the job's kind and the verb, such as `schedule:pause`. */
export interface JobEvent {
  verb: "create" | "update" | "delete" | "pause" | "resume" | "approve" | "revoke" | "rotate" | "fire" | "refuse";
  by: string;
  [fact: string]: unknown;
}

export async function findJob<Kind extends JobKind>(
  reads: StoreReads,
  kind: Kind,
  id: string,
): Promise<JobOf<Kind> | undefined> {
  const job = await reads.triggers.job(id);
  return job?.kind === kind ? (job as JobOf<Kind>) : undefined;
}

export async function loadJob<Kind extends JobKind>(
  reads: StoreReads,
  principal: Principal,
  kind: Kind,
  id: string,
): Promise<JobOf<Kind>> {
  const job = await findJob(reads, kind, id);
  if (job && canSee(principal, job)) return job;
  throw new ReeveError("not_found", `There is no ${kind} "${id}". \`reeve ${kind}s list\` shows them.`);
}

export async function noteOnJob(tx: Transaction, job: Job, { verb, ...facts }: JobEvent, at: number): Promise<void> {
  const event = { type: `${job.kind}:${verb}`, name: job.name, ...facts };
  await appendTo(tx, job.id, job, [{ at, event }]);
}

/** A schedule's timer is set in the same commit as its row, so the two never disagree. */
export async function saveJob(tx: Transaction, job: Job): Promise<void> {
  await tx.triggers.saveJob(job);
  if (job.kind !== "schedule") return;
  const timer = { kind: "schedule", key: job.id } as const;
  await (job.nextAt === undefined ? tx.timers.clear(timer) : tx.timers.set({ ...timer, at: job.nextAt }));
}

export async function recordJob<Kept extends Job>(
  tx: Transaction,
  job: Kept,
  event: JobEvent,
  at: number,
): Promise<Kept> {
  await saveJob(tx, job);
  await noteOnJob(tx, job, event, at);
  return job;
}

/** One commit in which the caller changes a job that they can see. */
export function changeJob<Kind extends JobKind>(
  { committer, clock, principal }: Context,
  kind: Kind,
  id: string,
  change: (tx: Transaction, job: JobOf<Kind>, at: number) => Promise<JobOf<Kind>>,
): Promise<JobOf<Kind>> {
  return committer.commit(async (tx) => change(tx, await loadJob(tx, principal, kind, id), clock.now()), {
    flush: true,
  });
}

export async function pause<Kept extends Job>(
  tx: Transaction,
  job: Kept,
  paused: NonNullable<Job["paused"]>,
  at: number,
): Promise<Kept> {
  return job.paused ? job : recordJob(tx, { ...job, paused, nextAt: undefined }, { verb: "pause", ...paused }, at);
}

/** A backup knows nothing of what fired, or was revoked, after it was taken. */
export async function pauseRestoredJobs(tx: Transaction, by: string, at: number): Promise<void> {
  const reason = "It was restored from a backup. Check that it is still wanted, then resume it.";
  for (const job of await tx.triggers.allJobs()) await pause(tx, job, { by, reason }, at);
}

export async function recordFiring(tx: Transaction, job: Job, what: Cause & Outcome, at: number): Promise<void> {
  const [last] = await tx.triggers.firings(job.id, { limit: 1 });
  const firing: Firing = { ...what, seq: (last?.seq ?? 0) + 1, at };
  await tx.triggers.addFiring(job, firing);
  const { key: _, firedBy: by = "reeve", ...facts } = what;
  await noteOnJob(tx, job, { verb: what.outcome === "refused" ? "refuse" : "fire", by, ...facts }, at);
}
