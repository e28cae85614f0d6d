import { canSee } from "../../domain/access.ts";
import { ReeveError } from "../../domain/errors.ts";
import { runsTheOrg } from "../../domain/identity.ts";
import type { StoreReads, Transaction } from "../../domain/ports/store.ts";
import type { Principal } from "../../domain/request.ts";
import type { Announcement, Webhook, WebhookChange, WebhookDelivery } from "../../domain/webhooks.ts";
import { appendTo } from "../../engine/journal.ts";
import { creatorOf } from "../../engine/outbox.ts";

export interface WebhookView
  extends Pick<Webhook, "id" | "origin" | "format" | "events" | "projectId" | "createdBy" | "createdAt"> {
  status: "active" | "paused";
  /** Why it sends nothing. */
  reason?: string;
}

export interface DeliveryView extends Omit<WebhookDelivery, "orgId" | "event"> {
  type: Announcement["type"];
  /** The id of the plan, inbox entry or run that it tells of. */
  subject: string;
}

/** People see their own webhooks, and those who run the org see everyone's. */
export function maySee(principal: Principal, webhook: Webhook): boolean {
  const oversees = runsTheOrg(principal.role) && principal.scopes.includes("admin");
  return canSee(principal, webhook) && (oversees || webhook.createdBy === principal.id);
}

export async function requireWebhook(reads: StoreReads, principal: Principal, id: string): Promise<Webhook> {
  const webhook = await reads.webhooks.get(id);
  if (!webhook || !maySee(principal, webhook)) throw new ReeveError("not_found", `There is no webhook "${id}".`);
  return webhook;
}

export async function recordChange(tx: Transaction, webhook: Webhook, event: WebhookChange, at: number): Promise<void> {
  const { id, orgId, projectId } = webhook;
  await appendTo(tx, id, { orgId, projectId: projectId ?? "" }, [{ at, event }]);
}

export async function webhookView(reads: StoreReads, webhook: Webhook, now: number): Promise<WebhookView> {
  const { id, origin, format, events, projectId, createdBy, createdAt, paused } = webhook;
  const creator = paused ?? (await creatorOf(reads, webhook, now));
  const state =
    typeof creator === "string" ? ({ status: "paused", reason: creator } as const) : ({ status: "active" } as const);
  return { id, origin, format, events, projectId, ...state, createdBy, createdAt };
}

function subjectOf({ type, data }: Announcement): string {
  if (type === "webhook.test") return data.webhookId;
  if (type === "plan.drafted") return data.planId;
  return type === "inbox.opened" ? data.entryId : data.runId;
}

export function deliveryView({ orgId: _, event, ...delivery }: WebhookDelivery): DeliveryView {
  return { ...delivery, type: event.type, subject: subjectOf(event) };
}
