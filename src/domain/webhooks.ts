import { z } from "zod";
import type { Failure } from "./events.ts";
import type { Limits } from "./identity.ts";
import type { InboxRequest } from "./inbox.ts";
import { section } from "./parse.ts";
import type { Timer } from "./ports/timers-store.ts";
import type { RunSummary } from "./views.ts";

/** Keys of the user's config. */
export const webhookKeys = {
  webhooks: section({
    consoleUrl: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe("Where people reach the console. With it, messages link there."),
    privateHosts: z
      .array(z.string().trim().min(1))
      .optional()
      .describe("Hosts on a private network that any member's webhook may reach: name or name:port."),
  }).optional(),
};

export const WEBHOOK_EVENTS = [
  "plan.drafted",
  "inbox.opened",
  "diff.ready",
  "run.paused",
  "run.completed",
  "run.failed",
  "run.cancelled",
] as const;
export type WebhookEventType = (typeof WEBHOOK_EVENTS)[number];

export const WEBHOOK_FORMATS = ["json", "slack"] as const;

interface Subject {
  orgId: string;
  projectId: string;
  workItemId?: string;
  planId?: string;
}

export interface RunFacts extends Subject, Pick<RunSummary, "runType" | "task" | "verified" | "usage"> {
  runId: string;
  failure?: Failure;
}

/** Something that a receiver is told of. */
export type Announcement = { at: number } & (
  | { type: "plan.drafted"; data: Subject & { planId: string; version: number; summary: string } }
  | {
      type: "inbox.opened";
      data: RunFacts & { entryId: string; kind: InboxRequest["kind"]; reason: string; tool?: string };
    }
  | { type: "diff.ready" | `run.${"paused" | "completed" | "failed" | "cancelled"}`; data: RunFacts }
  | { type: "webhook.test"; data: { orgId: string; webhookId: string; by: string } }
);

export interface Webhook {
  id: string;
  orgId: string;
  /** Null for every project that its creator may see. */
  projectId: string | null;
  format: (typeof WEBHOOK_FORMATS)[number];
  events: WebhookEventType[];
  /** All that is ever shown of the URL, whose path may be a secret. */
  origin: string;
  sealedUrl: string;
  sealedSecret: string;
  /** After a rotation, the secret before signs too, for a while. */
  earlierSecret?: { sealed: string; until: number };
  createdBy: string;
  /** Of the credential that it was made with. Null for the person at this machine, who has none. */
  limits: Limits | null;
  /** Why it is paused. */
  paused?: string;
  createdAt: number;
}

export const DELIVERY_STATUSES = ["pending", "delivered", "failed", "skipped"] as const;
export type DeliveryStatus = (typeof DELIVERY_STATUSES)[number];

export interface WebhookDelivery {
  /** The `webhook-id` header, which is the same in every attempt. */
  id: string;
  webhookId: string;
  orgId: string;
  /** Null for a test. */
  projectId: string | null;
  event: Announcement;
  status: DeliveryStatus;
  attempts: number;
  lastAttemptAt?: number;
  nextAttemptAt?: number;
  responseStatus?: number;
  /** Why the last attempt failed, or why it was skipped. */
  error?: string;
  createdAt: number;
}

/** Grouped by org, so that one org's slow receivers keep no other's waiting. */
export function timerOf({ orgId, id }: Pick<WebhookDelivery, "orgId" | "id">, at: number): Timer {
  return { kind: "webhook", key: `${orgId}/${id}`, at };
}

export function deliveryIdOf({ key }: Timer): string {
  return key.slice(key.indexOf("/") + 1);
}

/** In the webhook's own stream. No event holds the URL's path or a secret. */
export type WebhookChange = { by: string } & (
  | ({ type: "webhook:create" } & Pick<Webhook, "origin" | "format" | "events">)
  | { type: "webhook:pause"; reason: string }
  | { type: "webhook:resume" | "webhook:rotate" | "webhook:delete" }
  | { type: "webhook:test" | "webhook:redeliver"; delivery: string }
);
