import { unknownAgent } from "../../domain/agents.ts";
import type {
  Automation,
  AutomationKind,
  AutomationOf,
  Intake,
  Schedule,
  Timing,
  Trigger,
  Work,
} from "../../domain/automations.ts";
import type { Budget } from "../../domain/budget.ts";
import { ReeveError } from "../../domain/errors.ts";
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
import { changeAutomation, loadAutomation, noteOnAutomation, pause, recordAutomation } from "./records.ts";
import { actingPrincipal, actorOf, requireManagesAutomation } from "./rights.ts";
import { requireUsableSecret } from "./signatures.ts";

const MAX_AUTOMATIONS_A_PROJECT = 200;
const NAME_CHARS = 60;

export interface AutomationInput {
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

async function drafting(context: Context, text: string, input: AutomationInput): Promise<Subject> {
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

async function rerunning(context: Context, planId: string, input: AutomationInput): Promise<Subject> {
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

function subjectOfAutomation(context: Context, input: AutomationInput): Promise<Subject> {
  const { task, plan, model } = input;
  if (model !== undefined) context.models.get(model);
  if (task !== undefined && plan === undefined) return drafting(context, task, input);
  if (plan !== undefined && task === undefined) return rerunning(context, plan, input);
  throw new ReeveError("invalid", "Give a task to plan each time, or the id of a plan to rerun, and not both.");
}

/** What the audit log is told of an automation: all that was chosen for it, and no secret. */
function settingsOf(automation: Automation): object {
  const { kind: _, ...work } = automation.work;
  if (automation.kind === "trigger")
    return {
      format: automation.format,
      events: automation.events,
      fields: automation.fields,
      perHour: automation.perHour,
      ...work,
    };
  return {
    cron: automation.cron,
    timezone: automation.timezone,
    missed: automation.missed,
    overlap: automation.overlap,
    ...work,
  };
}

type Common = Omit<Schedule | Trigger, "kind">;

async function addAutomation<Made extends Automation>(
  context: Context,
  kind: Made["kind"],
  input: AutomationInput,
  complete: (common: Common) => Made,
): Promise<Made> {
  const { committer, clock, principal, redactor, newId } = context;
  const { orgId } = principal;
  const { project, work, title } = await subjectOfAutomation(context, input);
  const name = redactor.text(input.name ?? oneLine(title, NAME_CHARS));
  const common = { id: newId(kind), orgId, projectId: project.id, name, actor: actorOf(principal), work };
  const add = async (tx: Transaction): Promise<Made> => {
    const at = clock.now();
    await ensureProject(tx, orgId, project, at);
    const others = await tx.automations.list(kind, {
      orgId,
      projectIds: [project.id],
      limit: MAX_AUTOMATIONS_A_PROJECT,
    });
    if (others.length === MAX_AUTOMATIONS_A_PROJECT)
      throw new ReeveError(
        "conflict",
        `This project has ${MAX_AUTOMATIONS_A_PROJECT} ${kind}s, which is the most allowed.`,
      );
    const automation = complete({ ...common, createdAt: at });
    return recordAutomation(tx, automation, { verb: "create", by: principal.id, content: settingsOf(automation) }, at);
  };
  return committer.commit(add, { flush: true });
}

export async function createSchedule(context: Context, input: AutomationInput & Timing): Promise<Schedule> {
  const { cron, timezone, missed, overlap } = input;
  const calendar = await loadCalendar();
  calendar.check(input, context.clock.now());
  return addAutomation<Schedule>(context, "schedule", input, (common) => {
    const nextAt = calendar.next(input, common.createdAt);
    return { ...common, kind: "schedule", cron, timezone, missed, overlap, nextAt };
  });
}

export interface WithSecret {
  trigger: Trigger;
  secret: string;
}

export async function createTrigger(context: Context, input: AutomationInput & Intake): Promise<WithSecret> {
  const { format, events, fields, perHour } = input;
  if (input.plan !== undefined) refuseUnused({ fields }, "a plan that is rerun is given nothing of the payload");
  const secret = newSecret();
  const own = { kind: "trigger", format, events, fields, perHour, sealed: await sealSecret(context, secret) } as const;
  return {
    trigger: await addAutomation<Trigger>(context, "trigger", input, (common) => ({ ...common, ...own })),
    secret,
  };
}

type Changes<Settings> = Partial<Settings> & Pick<AutomationInput, "name" | "task"> & { id: string };

/** Whoever changes an automation is from then on whom it acts as, so nobody's rights serve another's words. */
function updateAutomation<Kind extends AutomationKind>(
  context: Context,
  kind: Kind,
  { id, name, task }: Changes<object>,
  edit: (automation: AutomationOf<Kind>, at: number) => AutomationOf<Kind>,
): Promise<AutomationOf<Kind>> {
  const { principal, redactor } = context;
  return changeAutomation(context, kind, id, (tx, before, at) => {
    requireManagesAutomation(principal, before);
    if (before.work.kind === "rerun")
      throw new ReeveError("conflict", `${id} reruns a plan, and is approved as it stands. Create another.`);
    const work = { ...before.work, task: redactor.text(task ?? before.work.task) };
    const automation = edit(
      { ...before, name: redactor.text(name ?? before.name), work, actor: actorOf(principal) },
      at,
    );
    return recordAutomation(tx, automation, { verb: "update", by: principal.id, content: settingsOf(automation) }, at);
  });
}

export async function updateSchedule(context: Context, changes: Changes<Timing>): Promise<Schedule> {
  const calendar = await loadCalendar();
  return updateAutomation(context, "schedule", changes, (before, at) => {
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
  return updateAutomation(context, "trigger", changes, (before) => ({
    ...before,
    events: events ?? (allEvents ? undefined : before.events),
    fields: fields ?? (allFields ? undefined : before.fields),
    perHour: perHour ?? before.perHour,
  }));
}

export function pauseAutomation<Kind extends AutomationKind>(
  context: Context,
  kind: Kind,
  id: string,
): Promise<AutomationOf<Kind>> {
  return changeAutomation(context, kind, id, (tx, automation, at) =>
    pause(tx, automation, { by: context.principal.id }, at),
  );
}

/** The times that passed during the pause are not made up for. */
export async function resumeAutomation<Kind extends AutomationKind>(
  context: Context,
  kind: Kind,
  id: string,
): Promise<AutomationOf<Kind>> {
  const calendar = await loadCalendar();
  const timesOf = (automation: Automation, at: number): object =>
    automation.kind === "schedule" ? { nextAt: calendar.next(automation, at) } : {};
  return changeAutomation(context, kind, id, async (tx, automation, at) => {
    if (!automation.paused) return automation;
    await actingPrincipal(tx, automation, at);
    const times = timesOf(automation, at);
    return recordAutomation(
      tx,
      { ...automation, ...times, paused: undefined },
      { verb: "resume", by: context.principal.id },
      at,
    );
  });
}

export async function deleteAutomation(context: Context, kind: AutomationKind, id: string): Promise<{ id: string }> {
  const { principal } = context;
  await changeAutomation(context, kind, id, async (tx, automation, at) => {
    requireManagesAutomation(principal, automation);
    await tx.automations.remove(id);
    await tx.timers.clear({ kind: "schedule", key: id });
    await noteOnAutomation(tx, automation, { verb: "delete", by: principal.id }, at);
    return automation;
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
  const before = await loadAutomation(store.read, principal, "trigger", id);
  if (given !== undefined) requireUsableSecret(before.format, given);
  // One that can no longer be opened cannot be kept.
  if (keepMinutes > 0) await openSecret(context, before.sealed);
  const secret = given ?? newSecret();
  const sealed = await sealSecret(context, secret);
  const trigger = await changeAutomation(context, "trigger", id, (tx, automation, at) => {
    requireManagesAutomation(principal, automation);
    const earlier = keepMinutes > 0 ? { sealed: automation.sealed, until: at + keepMinutes * 60_000 } : undefined;
    return recordAutomation(
      tx,
      { ...automation, sealed, earlier },
      { verb: "rotate", by: principal.id, keepMinutes },
      at,
    );
  });
  return { trigger, secret };
}
