import { z } from "zod";
import { DELIVERY_STATUSES, WEBHOOK_EVENTS, WEBHOOK_FORMATS } from "../../domain/webhooks.ts";
import { action } from "./action.ts";
import { limit, name, statusFilter } from "./inputs.ts";

const manage = (): Promise<typeof import("../webhooks/manage.ts")> => import("../webhooks/manage.ts");

const id = name.describe("The webhook's id");

// A webhook sends the org's work elsewhere, so it takes a person's word: an agent's token cannot make one.
const byId = { scope: "decide", input: { id }, positional: ["id"] } as const;

export const webhookActions = {
  create: action({
    summary: "Send signed events, or Slack messages, to a URL",
    scope: "decide",
    secret: true,
    positional: ["url"],
    input: {
      url: name.describe("Where to post. It is stored sealed, and only its host is shown again"),
      format: z.enum(WEBHOOK_FORMATS).optional().describe("By default slack for a Slack URL, and otherwise json"),
      events: z
        .array(z.enum(WEBHOOK_EVENTS))
        .min(1, "must name an event")
        .optional()
        .describe(`By default all: ${WEBHOOK_EVENTS.join(", ")}`),
      project: name.optional().describe("Only this project's; by default, every project that you may see"),
    },
    handle: async (context, input) => (await manage()).createWebhook(context, input),
  }),
  list: action({
    summary: "List your webhooks, or as an admin everyone's",
    scope: "read",
    input: { limit },
    handle: async (context, input) => (await manage()).listWebhooks(context, input.limit),
  }),
  test: action({
    ...byId,
    summary: "Send a test event now, and show the answer",
    handle: async (context, input) => (await manage()).testWebhook(context, input.id),
  }),
  deliveries: action({
    summary: "List a webhook's deliveries, each with its last error",
    scope: "read",
    positional: ["id"],
    input: { id, status: statusFilter(DELIVERY_STATUSES), limit },
    handle: async (context, input) => (await manage()).listDeliveries(context, input),
  }),
  redeliver: action({
    ...byId,
    summary: "Send a delivery again now, under the same id",
    input: { id: name.describe("The delivery's id") },
    handle: async (context, input) => (await manage()).redeliver(context, input.id),
  }),
  rotate: action({
    ...byId,
    summary: "Make a new signing secret. The old one signs too for a day",
    secret: true,
    handle: async (context, input) => (await manage()).rotateSecret(context, input.id),
  }),
  pause: action({
    ...byId,
    summary: "Pause a webhook. What happens meanwhile is not sent",
    handle: async (context, input) => (await manage()).pauseWebhook(context, input.id),
  }),
  resume: action({
    ...byId,
    summary: "Let a paused webhook send again",
    handle: async (context, input) => (await manage()).resumeWebhook(context, input.id),
  }),
  delete: action({
    ...byId,
    summary: "Delete a webhook and its deliveries",
    handle: async (context, input) => (await manage()).deleteWebhook(context, input.id),
  }),
};
