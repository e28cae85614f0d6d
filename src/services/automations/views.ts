import type { Automation, Cause, Firing, Intake, Schedule, Timing, Trigger, Work } from "../../domain/automations.ts";
import type { StoreReads } from "../../domain/ports/store.ts";
import type { RunSummary } from "../../domain/views.ts";
import type { Context } from "../context.ts";
import { loadCalendar } from "./calendar.ts";
import { type Standing, standingOf } from "./standing.ts";

const UPCOMING = 3;

export interface FiringView extends Omit<Cause, "key">, Pick<Firing, "seq" | "at" | "outcome"> {
  /** Why it made no run. */
  reason?: string;
  /** Its run, as that stands now. */
  run?: Pick<RunSummary, "id" | "status" | "label" | "planId">;
  standing?: string;
}

export interface AutomationView
  extends Pick<Automation, "id" | "kind" | "name" | "projectId" | "createdAt" | "paused"> {
  /** `needs_approval` is a rerun with no standing approval in force. */
  status: "active" | "paused" | "needs_approval";
  actsAs: string;
  work: Work;
  /** For a rerun. */
  standing?: Standing & { id: string | null };
  last: FiringView | null;
}

export interface ScheduleView extends AutomationView, Timing {
  /** Its next few times. */
  upcoming: number[];
}

export interface TriggerView extends AutomationView, Intake {
  /** What to put after the server's address. */
  path: string;
}

export async function historyOf(
  reads: StoreReads,
  id: string,
  page: { after?: number; limit: number },
): Promise<FiringView[]> {
  const views: FiringView[] = [];
  for (const { key: _, ...firing } of await reads.automations.firings(id, { before: page.after, limit: page.limit })) {
    const { runId, ...facts } = { runId: undefined, ...firing };
    const run = runId === undefined ? undefined : (await reads.run(runId))?.summary;
    views.push({ ...facts, run: run && { id: run.id, status: run.status, label: run.label, planId: run.planId } });
  }
  return views;
}

async function automationView({ store: { read }, clock }: Context, automation: Automation): Promise<AutomationView> {
  const { id, kind, name, projectId, createdAt, paused, actor, work } = automation;
  const standing =
    work.kind === "rerun"
      ? { id: automation.standing?.id ?? null, ...(await standingOf(read, automation, work, clock.now())) }
      : undefined;
  const status = paused ? "paused" : standing?.problem ? "needs_approval" : "active";
  const [last = null] = await historyOf(read, id, { limit: 1 });
  return { id, kind, name, status, projectId, createdAt, paused, actsAs: actor.id, work, standing, last };
}

export async function scheduleView(context: Context, schedule: Schedule): Promise<ScheduleView> {
  const { cron, timezone, missed, overlap, nextAt } = schedule;
  const calendar = await loadCalendar();
  const later = (first: number): number[] =>
    calendar.upcoming(schedule, Math.max(first, context.clock.now()), UPCOMING - 1);
  const upcoming = nextAt === undefined ? [] : [nextAt, ...later(nextAt)];
  return { ...(await automationView(context, schedule)), cron, timezone, missed, overlap, upcoming };
}

export async function triggerView(context: Context, trigger: Trigger): Promise<TriggerView> {
  const { id, format, events, fields, perHour } = trigger;
  return { ...(await automationView(context, trigger)), path: `/hooks/${id}`, format, events, fields, perHour };
}
