import { z } from "zod";
import {
  type AutomationKind,
  type AutomationOf,
  MISSED_RULES,
  OVERLAP_RULES,
  SIGNATURE_FORMATS,
} from "../../domain/automations.ts";
import { fireNow } from "../automations/fire.ts";
import {
  createSchedule,
  createTrigger,
  deleteAutomation,
  pauseAutomation,
  resumeAutomation,
  rotateSecret,
  updateSchedule,
  updateTrigger,
  type WithSecret,
} from "../automations/manage.ts";
import { EVENT_NAME } from "../automations/payload.ts";
import { loadAutomation } from "../automations/records.ts";
import { approveAutomation, revokeAutomation } from "../automations/standing.ts";
import { historyOf, scheduleView, type TriggerView, triggerView } from "../automations/views.ts";
import type { Context } from "../context.ts";
import { projectRefFor } from "../project.ts";
import { viewOf } from "../run-view.ts";
import { action } from "./action.ts";
import { executionInputs, listInputs, name, startInputs, subjectInputs } from "./inputs.ts";

const id = name.describe("Its id");
const title = name.max(200).optional().describe("What lists call it");
const task = z.string().trim().min(1, "must not be empty").max(20_000).optional().describe("What to plan each time");

const workInputs = {
  task,
  plan: name.optional().describe("In place of a task, a plan to rerun under a standing approval"),
  name: title,
  project: subjectInputs.project,
  agent: subjectInputs.agent,
  model: startInputs.model,
  budget: startInputs.budget,
  output: executionInputs.output,
};

const cron = name.max(200).describe('Minute, hour, day, month and weekday, such as "0 9 * * MON-FRI"');
const timezone = name.max(100).describe("An IANA time zone, such as Europe/Berlin");
const missed = z.enum(MISSED_RULES).describe("After times were missed: fire once for them all, or skip them");
const overlap = z.enum(OVERLAP_RULES).describe("While its last run has not ended: skip the time, or allow another");

const events = z
  .array(z.string().regex(EVENT_NAME, "must be an event's name, such as issues.opened"))
  .min(1)
  .max(50)
  .optional()
  .describe("Only these events, such as issues.opened");
const fields = z
  .array(name.max(200))
  .min(1)
  .max(50)
  .optional()
  .describe("Only these parts of the payload, such as issue.title");
const perHour = z.int().min(1).max(10_000).describe("The most runs that it may start in an hour");

const instant = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);
const expires = z
  .string()
  .refine((given) => instant.safeParse(given).success, "must be like 2030-01-31 or 2030-01-31T09:00:00Z");

/** What schedules and triggers have in common. */
function automationActions<Kind extends AutomationKind, View>(
  kind: Kind,
  view: (context: Context, automation: AutomationOf<Kind>) => Promise<View>,
) {
  const about = { input: { id }, positional: ["id"] };
  const load = ({ store, principal }: Context, wanted: string): Promise<AutomationOf<Kind>> =>
    loadAutomation(store.read, principal, kind, wanted);
  return {
    list: action({
      summary: `List ${kind}s, each with its last outcome`,
      input: listInputs,
      scope: "read",
      async handle(context, { project, ...page }): Promise<View[]> {
        const { orgId, projectIds: visible } = context.principal;
        if (page.after !== undefined) await load(context, page.after);
        const projectIds = project === undefined ? visible : [(await projectRefFor(context, project)).id];
        const automations = await context.store.read.automations.list(kind, { ...page, orgId, projectIds });
        const views: View[] = [];
        for (const automation of automations) views.push(await view(context, automation as AutomationOf<Kind>));
        return views;
      },
    }),

    show: action({
      ...about,
      summary: `Show a ${kind}`,
      scope: "read",
      handle: async (context, input) => view(context, await load(context, input.id)),
    }),

    history: action({
      ...about,
      summary: `List each firing of a ${kind}, with its run or why it made none`,
      input: {
        id,
        after: z.int32().min(1).optional().describe("The last seq of the page before"),
        limit: z.int().min(1).max(1000).default(50).describe("How many to list, newest first"),
      },
      scope: "read",
      handle: async (context, input) => historyOf(context.store.read, (await load(context, input.id)).id, input),
    }),

    pause: action({
      ...about,
      summary: `Keep a ${kind} from firing until a person resumes it`,
      scope: "work",
      handle: async (context, input) => view(context, await pauseAutomation(context, kind, input.id)),
    }),

    resume: action({
      ...about,
      summary: `Let a paused ${kind} fire again`,
      scope: "decide",
      handle: async (context, input) => view(context, await resumeAutomation(context, kind, input.id)),
    }),

    approve: action({
      ...about,
      summary: `Give a standing approval, under which a ${kind} reruns one version of its plan`,
      input: {
        id,
        version: z.int().min(1).optional().describe("The version that you read, if the plan has been revised"),
        expires: expires.optional().describe("When your approval ends; a date alone means its start, in UTC"),
        unsandboxed: z.boolean().optional().describe("Consent to run its commands where there is no sandbox"),
      },
      scope: "decide",
      handle: async (context, input) => view(context, await approveAutomation(context, kind, input)),
    }),

    revoke: action({
      ...about,
      summary: `End a ${kind}'s standing approval`,
      scope: "work",
      handle: async (context, input) => view(context, await revokeAutomation(context, kind, input.id)),
    }),

    delete: action({
      ...about,
      summary: `Delete a ${kind}; its runs and its audit log stay`,
      scope: "work",
      handle: (context, input) => deleteAutomation(context, kind, input.id),
    }),
  };
}

export const scheduleActions = {
  create: action({
    summary: "At set times, draft a plan for a task or rerun an approved one",
    input: {
      cron,
      ...workInputs,
      timezone: timezone.default("UTC"),
      missed: missed.default("once"),
      overlap: overlap.default("skip"),
    },
    scope: "work",
    positional: ["cron", "task"],
    handle: async (context, input) => scheduleView(context, await createSchedule(context, input)),
  }),

  update: action({
    summary: "Change a schedule that drafts plans; it then acts as you",
    input: {
      id,
      cron: cron.optional(),
      timezone: timezone.optional(),
      task,
      name: title,
      missed: missed.optional(),
      overlap: overlap.optional(),
    },
    scope: "work",
    positional: ["id"],
    handle: async (context, input) => scheduleView(context, await updateSchedule(context, input)),
  }),

  fire: action({
    summary: "Fire a schedule now, and return its run",
    input: { id },
    scope: "decide",
    positional: ["id"],
    handle: async (context, input) => viewOf(await fireNow(context, input.id)),
  }),

  ...automationActions("schedule", scheduleView),
};

async function shownOnce(context: Context, { trigger, secret }: WithSecret): Promise<TriggerView & { secret: string }> {
  return { ...(await triggerView(context, trigger)), secret };
}

export const triggerActions = {
  create: action({
    summary: "At each signed webhook, draft a plan for a task or rerun an approved one",
    input: {
      ...workInputs,
      format: z.enum(SIGNATURE_FORMATS).default("standard").describe("How senders sign: Standard Webhooks, or GitHub"),
      events,
      fields,
      perHour: perHour.default(60),
    },
    scope: "work",
    secret: true,
    positional: ["task"],
    handle: async (context, input) => shownOnce(context, await createTrigger(context, input)),
  }),

  update: action({
    summary: "Change a trigger that drafts plans; it then acts as you",
    input: {
      id,
      task,
      name: title,
      events,
      fields,
      allEvents: z.boolean().optional().describe("Take every event again"),
      allFields: z.boolean().optional().describe("Give the whole payload again"),
      perHour: perHour.optional(),
    },
    scope: "work",
    positional: ["id"],
    handle: async (context, input) => triggerView(context, await updateTrigger(context, input)),
  }),

  rotate: action({
    summary: "Replace a trigger's secret",
    input: {
      id,
      secret: name.max(200).optional().describe("The secret that the sender chose, in place of a new one"),
      keepMinutes: z.int().min(0).max(10_080).default(0).describe("How long the old secret still works"),
    },
    scope: "work",
    secret: true,
    positional: ["id"],
    handle: async (context, input) => shownOnce(context, await rotateSecret(context, input)),
  }),

  ...automationActions("trigger", triggerView),
};
