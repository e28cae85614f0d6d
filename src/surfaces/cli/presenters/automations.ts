import { oneLine } from "../../../domain/text.ts";
import type { scheduleActions, triggerActions } from "../../../services/actions/automations.ts";
import type { AutomationView, FiringView, ScheduleView, TriggerView } from "../../../services/automations/views.ts";
import { carryOn } from "../main-job.ts";
import { labelled, table, timeOf } from "../render/parts.ts";
import { colour, safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

type Row = readonly [string, string | undefined];

const inZone = (at: number, timeZone: string): string => new Date(at).toLocaleString("sv-SE", { timeZone });

function outcomeOf({ outcome, reason, run }: FiringView): string {
  return run ? `${run.label}: ${[run.id, run.planId].filter(Boolean).join(", ")}` : safe(`${outcome}: ${reason}`);
}

const lastOf = ({ last }: AutomationView): string => (last ? oneLine(outcomeOf(last), 70) : "");

function workRows({ work, standing }: AutomationView): Row[] {
  if (work.kind === "draft")
    return [
      ["Plans", safe(work.task)],
      ["Agent", work.agent && safe(work.agent)],
    ];
  const given = standing?.given.map(
    ({ by, expiresAt }) => `${safe(by)}${expiresAt ? `, until ${timeOf(expiresAt)}` : ""}`,
  );
  return [
    ["Reruns", `${work.planId}, version ${work.version} (read it with: reeve plans show ${work.planId})`],
    ["Output", work.output],
    ["Approved by", given?.join("\n")],
  ];
}

function renderAutomation(automation: AutomationView, own: readonly Row[]): string {
  const { id, name, status, actsAs, paused, work, standing, last } = automation;
  const rows = labelled([
    ...own,
    ...workRows(automation),
    ["Model", work.model && safe(work.model)],
    ["Acts as", safe(actsAs)],
    ["Paused by", paused && safe([paused.by, paused.reason].filter(Boolean).join(". "))],
    ["Last", last ? `${timeOf(last.at)}  ${outcomeOf(last)}` : undefined],
  ]);
  const problem = standing?.problem ? `\n\n${colour.yellow(safe(standing.problem))}` : "";
  return `${colour.bold(safe(name))}  ${id} · ${status}\n\n${rows}${problem}`;
}

function renderSchedule(schedule: ScheduleView): string {
  const { cron, timezone, upcoming, missed, overlap } = schedule;
  return renderAutomation(schedule, [
    ["When", safe(`${cron} (${timezone})`)],
    ["Next", upcoming.map((at) => inZone(at, timezone)).join("\n")],
    ["If missed", missed === "once" ? "fires once, late" : "skipped"],
    ["If still running", overlap === "allow" ? "starts another" : "skipped"],
  ]);
}

function renderTrigger(trigger: TriggerView): string {
  const { path, format, events, fields, perHour } = trigger;
  return renderAutomation(trigger, [
    ["Address", `POST ${path}, on the server of \`reeve serve\``],
    ["Signed as", format === "github" ? "GitHub" : "Standard Webhooks"],
    ["Events", events?.join(", ") ?? "all"],
    ["Fields", fields && safe(fields.join(", "))],
    ["Limit", `${perHour} an hour`],
  ]);
}

function causeOf({ firedBy, dueAt, event, delivery }: FiringView): string {
  if (dueAt !== undefined) return `due ${timeOf(dueAt)}`;
  return safe(firedBy ?? [event, delivery].filter(Boolean).join(" "));
}

const history = printed((firings: FiringView[]) => {
  if (firings.length === 0) return "It has not fired yet.";
  const rows = firings.map((each) => [String(each.seq), timeOf(each.at), causeOf(each), oneLine(outcomeOf(each), 400)]);
  return table(["SEQ", "AT", "CAUSE", "OUTCOME"], rows);
});

const deleted = printed(({ id }: { id: string }) => `Deleted ${id}.`);
const oneSchedule = printed(renderSchedule);
const oneTrigger = printed(renderTrigger);

const withSecret = printed(
  (trigger: TriggerView & { secret: string }) =>
    `${renderTrigger(trigger)}\n\n${safe(trigger.secret)}\n\nGive the sender this secret now: it is not shown again.`,
);

export const schedulePresenters: Presenters<typeof scheduleActions> = {
  create: printed(
    (made) => `${renderSchedule(made)}\n\nIt fires while \`reeve serve\` or \`reeve worker\` is running.`,
  ),
  list: printed((schedules) => {
    if (schedules.length === 0) return 'No schedules yet. Make one with: reeve schedules create "0 9 * * MON" "TASK"';
    const rows = schedules.map((each) => {
      const next = each.upcoming.slice(0, 1).map((at) => `${inZone(at, each.timezone)} ${each.timezone}`);
      return [each.id, each.status, safe(oneLine(each.name, 40)), next.join(""), lastOf(each)];
    });
    return table(["SCHEDULE", "STATUS", "NAME", "NEXT", "LAST"], rows);
  }),
  fire: async (session, call) => carryOn(session, await call(), {}),
  show: oneSchedule,
  update: oneSchedule,
  pause: oneSchedule,
  resume: oneSchedule,
  approve: oneSchedule,
  revoke: oneSchedule,
  history,
  delete: deleted,
};

export const triggerPresenters: Presenters<typeof triggerActions> = {
  create: withSecret,
  rotate: withSecret,
  list: printed((triggers) => {
    if (triggers.length === 0) return 'No triggers yet. Make one with: reeve triggers create "TASK"';
    const rows = triggers.map((each) => [
      each.id,
      each.status,
      safe(oneLine(each.name, 40)),
      each.format,
      lastOf(each),
    ]);
    return table(["TRIGGER", "STATUS", "NAME", "FORMAT", "LAST"], rows);
  }),
  show: oneTrigger,
  update: oneTrigger,
  pause: oneTrigger,
  resume: oneTrigger,
  approve: oneTrigger,
  revoke: oneTrigger,
  history,
  delete: deleted,
};
