import { unknownAgent } from "../../domain/agents.ts";
import type { Budget } from "../../domain/budget.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { Intake, Job, JobKind, JobOf, Schedule, Timing, Trigger, Work } from "../../domain/jobs.ts";
import type { Output } from "../../domain/output.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import { newSecret } from "../../domain/standard-webhooks.ts";
import { oneLine } from "../../domain/text.ts";
import { usableAgents } from "../agents/usable.ts";
import type { Context } from "../context.ts";
import { resolveOutput } from "../output-choice.ts";
import { latestVersion } from "../plan-store.ts";
import { requireDrafted } from "../plans.ts";
import { ensureProject, projectFor, projectRefFor } from "../project.ts";
import { requireLimitsAllowed } from "../run-rights.ts";
import { openSecret, sealSecret } from "../secrets.ts";
import { loadCalendar } from "./calendar.ts";
import { changeJob, loadJob, noteOnJob, pause, recordJob } from "./records.ts";
import { actingPrincipal, actorOf, requireManagesJob } from "./rights.ts";
import { requireUsableSecret } from "./signatures.ts";

const MAX_JOBS_A_PROJECT = 200;
const NAME_CHARS = 60;

export interface JobInput {
  name?: string;
  project?: string;
  task?: string;
  agent?: string;
  budget?: Partial<Budget>;
  plan?: string;
  output?: Output;
  model?: string;
}

interface Subject {
  project: Parameters<typeof ensureProject>[2];
  work: Work;
  title: string;
}

function refuseUnused(given: Record<string, unknown>, why: string): void {
  const unused = Object.keys(given).find((key) => given[key] !== undefined);
  if (unused !== undefined) throw new ReeveError("invalid", `${unused}: ${why}.`);
}

async function drafting(context: Context, text: string, input: JobInput): Promise<Subject> {
  const { store, principal, redactor } = context;
  const { agent, budget, model, output } = input;
  refuseUnused({ output }, "it goes with a plan; for a task, choose it when you approve each draft");
  const project = await projectFor(context, input.project);
  await requireLimitsAllowed(store.read, principal, project.settings, budget);
  if (agent !== undefined) {
    const user = { orgId: principal.orgId, projectId: project.id, principalId: principal.id };
    const agents = await usableAgents(context, user);
    if (!agents.some(({ name }) => name === agent))
      throw new ReeveError("invalid", `agent: ${unknownAgent(agent, agents)}.`);
  }
  const task = redactor.text(text);
  return { project, work: { kind: "draft", task, agent, budget, model }, title: task };
}

async function rerunning(context: Context, planId: string, input: JobInput): Promise<Subject> {
  const { agent, budget, model, output, project } = input;
  refuseUnused({ agent, budget }, "a plan has its own");
  const artifact = await requireDrafted(context, planId);
  if (artifact.status === "discarded") throw new ReeveError("conflict", `Plan ${planId} was discarded.`);
  if (project !== undefined && (await projectRefFor(context, project)).id !== artifact.projectId)
    throw new ReeveError("invalid", `Plan ${planId} belongs to another project.`);
  resolveOutput(output, artifact.source);
  const { version, hash, plan } = latestVersion(artifact);
  const work = { kind: "rerun", planId, version, hash, output, model } as const;
  return { project: { id: artifact.projectId }, work, title: plan.summary };
}

function subjectOfJob(context: Context, input: JobInput): Promise<Subject> {
  const { task, plan, model } = input;
  if (model !== undefined) context.models.get(model);
  if (task !== undefined && plan === undefined) return drafting(context, task, input);
  if (plan !== undefined && task === undefined) return rerunning(context, plan, input);
  throw new ReeveError("invalid", "Give a task to plan each time, or the id of a plan to rerun, and not both.");
}

/** What the audit log is told of a job: all that was chosen for it, and no secret. */
function settingsOf(job: Job): object {
  const { kind: _, ...work } = job.work;
  if (job.kind === "trigger")
    return { format: job.format, events: job.events, fields: job.fields, perHour: job.perHour, ...work };
  return { cron: job.cron, timezone: job.timezone, missed: job.missed, overlap: job.overlap, ...work };
}

type Common = Omit<Schedule | Trigger, "kind">;

async function addJob<Made extends Job>(
  context: Context,
  kind: Made["kind"],
  input: JobInput,
  complete: (common: Common) => Made,
): Promise<Made> {
  const { committer, clock, principal, redactor, newId } = context;
  const { orgId } = principal;
  const { project, work, title } = await subjectOfJob(context, input);
  const name = redactor.text(input.name ?? oneLine(title, NAME_CHARS));
  const common = { id: newId(kind), orgId, projectId: project.id, name, actor: actorOf(principal), work };
  const add = async (tx: Transaction): Promise<Made> => {
    const at = clock.now();
    await ensureProject(tx, orgId, project, at);
    const others = await tx.triggers.jobs(kind, { orgId, projectIds: [project.id], limit: MAX_JOBS_A_PROJECT });
    if (others.length === MAX_JOBS_A_PROJECT)
      throw new ReeveError("conflict", `This project has ${MAX_JOBS_A_PROJECT} ${kind}s, which is the most allowed.`);
    const job = complete({ ...common, createdAt: at });
    return recordJob(tx, job, { verb: "create", by: principal.id, content: settingsOf(job) }, at);
  };
  return committer.commit(add, { flush: true });
}

export async function createSchedule(context: Context, input: JobInput & Timing): Promise<Schedule> {
  const { cron, timezone, missed, overlap } = input;
  const calendar = await loadCalendar();
  calendar.check(input, context.clock.now());
  return addJob<Schedule>(context, "schedule", input, (common) => {
    const nextAt = calendar.next(input, common.createdAt);
    return { ...common, kind: "schedule", cron, timezone, missed, overlap, nextAt };
  });
}

export interface WithSecret {
  trigger: Trigger;
  secret: string;
}

export async function createTrigger(context: Context, input: JobInput & Intake): Promise<WithSecret> {
  const { format, events, fields, perHour } = input;
  if (input.plan !== undefined) refuseUnused({ fields }, "a plan that is rerun is given nothing of the payload");
  const secret = newSecret();
  const own = { kind: "trigger", format, events, fields, perHour, sealed: await sealSecret(context, secret) } as const;
  return { trigger: await addJob<Trigger>(context, "trigger", input, (common) => ({ ...common, ...own })), secret };
}

type Changes<Settings> = Partial<Settings> & Pick<JobInput, "name" | "task"> & { id: string };

/** Whoever changes a job is from then on whom it acts as, so nobody's rights serve another's words. */
function updateJob<Kind extends JobKind>(
  context: Context,
  kind: Kind,
  { id, name, task }: Changes<object>,
  edit: (job: JobOf<Kind>, at: number) => JobOf<Kind>,
): Promise<JobOf<Kind>> {
  const { principal, redactor } = context;
  return changeJob(context, kind, id, (tx, before, at) => {
    requireManagesJob(principal, before);
    if (before.work.kind === "rerun")
      throw new ReeveError("conflict", `${id} reruns a plan, and is approved as it stands. Create another.`);
    const work = { ...before.work, task: redactor.text(task ?? before.work.task) };
    const job = edit({ ...before, name: redactor.text(name ?? before.name), work, actor: actorOf(principal) }, at);
    return recordJob(tx, job, { verb: "update", by: principal.id, content: settingsOf(job) }, at);
  });
}

export async function updateSchedule(context: Context, changes: Changes<Timing>): Promise<Schedule> {
  const calendar = await loadCalendar();
  return updateJob(context, "schedule", changes, (before, at) => {
    const {
      cron = before.cron,
      timezone = before.timezone,
      missed = before.missed,
      overlap = before.overlap,
    } = changes;
    const schedule = { ...before, cron, timezone, missed, overlap };
    calendar.check(schedule, at);
    const keepsTimes = cron === before.cron && timezone === before.timezone;
    return keepsTimes || schedule.paused ? schedule : { ...schedule, nextAt: calendar.next(schedule, at) };
  });
}

export function updateTrigger(
  context: Context,
  changes: Changes<Omit<Intake, "format"> & { allEvents: boolean; allFields: boolean }>,
): Promise<Trigger> {
  const { events, fields, perHour, allEvents, allFields } = changes;
  return updateJob(context, "trigger", changes, (before) => ({
    ...before,
    events: events ?? (allEvents ? undefined : before.events),
    fields: fields ?? (allFields ? undefined : before.fields),
    perHour: perHour ?? before.perHour,
  }));
}

export function pauseJob<Kind extends JobKind>(context: Context, kind: Kind, id: string): Promise<JobOf<Kind>> {
  return changeJob(context, kind, id, (tx, job, at) => pause(tx, job, { by: context.principal.id }, at));
}

/** The times that passed during the pause are not made up for. */
export async function resumeJob<Kind extends JobKind>(context: Context, kind: Kind, id: string): Promise<JobOf<Kind>> {
  const calendar = await loadCalendar();
  const timesOf = (job: Job, at: number): object => (job.kind === "schedule" ? { nextAt: calendar.next(job, at) } : {});
  return changeJob(context, kind, id, async (tx, job, at) => {
    if (!job.paused) return job;
    await actingPrincipal(tx, job, at);
    const times = timesOf(job, at);
    return recordJob(tx, { ...job, ...times, paused: undefined }, { verb: "resume", by: context.principal.id }, at);
  });
}

export async function deleteJob(context: Context, kind: JobKind, id: string): Promise<{ id: string }> {
  const { principal } = context;
  await changeJob(context, kind, id, async (tx, job, at) => {
    requireManagesJob(principal, job);
    await tx.triggers.removeJob(id);
    await tx.timers.clear({ kind: "schedule", key: id });
    await noteOnJob(tx, job, { verb: "delete", by: principal.id }, at);
    return job;
  });
  return { id };
}

export interface Rotation {
  id: string;
  secret?: string;
  keepMinutes: number;
}

export async function rotateSecret(
  context: Context,
  { id, secret: given, keepMinutes }: Rotation,
): Promise<WithSecret> {
  const { store, principal } = context;
  const before = await loadJob(store.read, principal, "trigger", id);
  if (given !== undefined) requireUsableSecret(before.format, given);
  // One that can no longer be opened cannot be kept.
  if (keepMinutes > 0) await openSecret(context, before.sealed);
  const secret = given ?? newSecret();
  const sealed = await sealSecret(context, secret);
  const trigger = await changeJob(context, "trigger", id, (tx, job, at) => {
    requireManagesJob(principal, job);
    const earlier = keepMinutes > 0 ? { sealed: job.sealed, until: at + keepMinutes * 60_000 } : undefined;
    return recordJob(tx, { ...job, sealed, earlier }, { verb: "rotate", by: principal.id, keepMinutes }, at);
  });
  return { trigger, secret };
}
