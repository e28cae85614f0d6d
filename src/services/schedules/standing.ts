import { ReeveError } from "../../domain/errors.ts";
import type { Job, JobKind, JobOf, Rerun } from "../../domain/jobs.ts";
import type { PlanApproval, PlanArtifact, StandingConsent } from "../../domain/plan.ts";
import type { StoreReads } from "../../domain/ports/store.ts";
import type { ExecutionRequest } from "../../domain/request.ts";
import { requireConsent } from "../../policy/start.ts";
import type { Context } from "../context.ts";
import { approversNeeded } from "../identity/approvers.ts";
import { findPlan, latestVersion, loadPlan } from "../plan-store.ts";
import { changeJob, recordJob } from "./records.ts";
import { currentRights } from "./rights.ts";

/** Where a job's leave to rerun its plan stands at this moment. */
export interface Standing {
  /** The consents that count: unexpired, and from people who may still decide. */
  given: StandingConsent[];
  needed: number;
  /** Why it cannot run, if it cannot. */
  problem?: string;
}

function problemWith(plan: PlanArtifact | undefined, { id, kind }: Job, work: Rerun): string | undefined {
  if (!plan || plan.status === "discarded") return `Plan ${work.planId} was discarded.`;
  const { version, hash } = latestVersion(plan);
  if (version === work.version && hash === work.hash) return undefined;
  return `Plan ${plan.id} has been revised. Review it, then run \`reeve ${kind}s approve ${id} --version ${version}\`.`;
}

export async function standingOf(reads: StoreReads, job: Job, work: Rerun, now: number): Promise<Standing> {
  const needed = await approversNeeded(reads, job);
  const given: StandingConsent[] = [];
  const lapsed: string[] = [];
  for (const consent of job.standing?.given ?? []) {
    const { by, expiresAt = Number.POSITIVE_INFINITY } = consent;
    if (expiresAt <= now) lapsed.push(`That of ${by} has expired.`);
    else if (await currentRights(reads, by, job, "decide")) given.push(consent);
    else lapsed.push(`${by} can no longer decide here.`);
  }
  const lacking = [
    needed > 1 ? `It has ${given.length} of the ${needed} standing approvals needed.` : "It has no standing approval.",
    ...lapsed,
    `Give one with \`reeve ${job.kind}s approve ${job.id}\`.`,
  ];
  const problem =
    problemWith(await findPlan(reads, job.orgId, work.planId), job, work) ??
    (given.length < needed ? lacking.join(" ") : undefined);
  return { given, needed, problem };
}

/** The approval that a firing's request carries. */
export async function standingApproval(reads: StoreReads, job: Job, work: Rerun, now: number): Promise<PlanApproval> {
  const { given, needed, problem } = await standingOf(reads, job, work, now);
  const last = given.at(-1);
  if (problem !== undefined || !last || !job.standing) throw new ReeveError("denied", String(problem));
  return {
    version: work.version,
    hash: work.hash,
    by: last.by,
    approvers: given.length > 1 ? given.map(({ by }) => by) : undefined,
    at: last.at,
    unsandboxed: given.filter(({ unsandboxed }) => unsandboxed).length >= needed,
    standing: { id: job.standing.id, jobId: job.id, given },
  };
}

/** For the transaction that makes the run, so that no run is made once a revocation has been answered. */
export async function requireStanding(reads: StoreReads, request: ExecutionRequest, now: number): Promise<void> {
  const { planId, approval } = request;
  const job = await reads.triggers.job(approval?.standing?.jobId ?? "");
  if (job?.work.kind === "rerun" && job.work.planId === planId) {
    const current = await standingApproval(reads, job, job.work, now);
    if (JSON.stringify(current) === JSON.stringify(approval)) return;
  }
  throw new ReeveError("denied", `The standing approval of ${planId} changed as the run was starting.`);
}

function rerunOf({ id, work }: Job): Rerun {
  if (work.kind === "rerun") return work;
  throw new ReeveError("invalid", `${id} drafts a new plan each time, and each is approved by itself.`);
}

export interface StandingInput {
  id: string;
  version?: number;
  expires?: string;
  unsandboxed?: boolean;
}

export async function approveJob<Kind extends JobKind>(
  context: Context,
  kind: Kind,
  { id, version: read, expires, unsandboxed = false }: StandingInput,
): Promise<JobOf<Kind>> {
  const { principal, newId } = context;
  const sandbox = await context.sandbox.status();
  const expiresAt = expires === undefined ? undefined : Date.parse(expires);
  return changeJob(context, kind, id, async (tx, job, at) => {
    const before = rerunOf(job);
    if (expiresAt !== undefined && expiresAt <= at) throw new ReeveError("invalid", `expires: ${expires} has passed.`);
    const artifact = await loadPlan(tx, principal, before.planId);
    const { version, hash, plan } = latestVersion(artifact);
    const work = { ...before, version: read ?? before.version, hash };
    const problem = problemWith(artifact, job, work);
    if (problem) throw new ReeveError("conflict", problem);
    requireConsent(plan, sandbox, unsandboxed);

    const earlier = version === before.version ? job.standing : undefined;
    const own = { by: principal.id, at, unsandboxed: unsandboxed && !sandbox.available, expiresAt };
    const others = earlier?.given.filter(({ by }) => by !== principal.id) ?? [];
    const standing = { id: earlier?.id ?? newId("standing"), given: [...others, own] };
    const { at: _, ...consent } = own;
    const facts = { standing: standing.id, planId: artifact.id, version, hash, ...consent };
    return recordJob(tx, { ...job, work, standing }, { verb: "approve", ...facts }, at);
  });
}

export function revokeJob<Kind extends JobKind>(context: Context, kind: Kind, id: string): Promise<JobOf<Kind>> {
  return changeJob(context, kind, id, async (tx, job, at) => {
    rerunOf(job);
    if (!job.standing) return job;
    const event = { verb: "revoke", by: context.principal.id, standing: job.standing.id } as const;
    return recordJob(tx, { ...job, standing: undefined }, event, at);
  });
}
