import { canSee, requireUrlAllowed } from "../../domain/access.ts";
import { ReeveError } from "../../domain/errors.ts";
import { urlIsGranted } from "../../domain/hosts.ts";
import { DAY_MS, type Limits, proofOf } from "../../domain/identity.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import type { Principal } from "../../domain/request.ts";
import { newSecret } from "../../domain/standard-webhooks.ts";
import {
  type DeliveryStatus,
  WEBHOOK_EVENTS,
  type Webhook,
  type WebhookChange,
  type WebhookDelivery,
} from "../../domain/webhooks.ts";
import type { Context } from "../context.ts";
import { limitsToHandOn } from "../identity/tokens.ts";
import { projectRefFor } from "../project.ts";
import { sealSecret } from "../secrets.ts";
import { afterAttempt, attempt, keep, senderOf } from "./deliver.ts";
import {
  type DeliveryView,
  deliveryView,
  maySee,
  recordChange,
  requireWebhook,
  type WebhookView,
  webhookView,
} from "./records.ts";

const MAX_WEBHOOKS = 100;
const SLACK_HOSTS = ["hooks.slack.com", "hooks.slack-gov.com"];

export interface NewWebhook extends Partial<Pick<Webhook, "format" | "events">> {
  url: string;
  project?: string;
}

export type WebhookWithSecret = WebhookView & { secret: string };

/** No message quotes the URL: refusals are audited, and its path may be a secret. */
function destinationOf({ principal, user }: Context, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:")
    throw new ReeveError("invalid", "A webhook's URL must start with https:// or http://.");
  if (url.username || url.password)
    throw new ReeveError("invalid", "A webhook's URL cannot hold a user name or password. Its requests are signed.");
  // This refuses the plain cases at once. What a name resolves to is checked at each connection.
  if (!urlIsGranted(user.webhooks?.privateHosts ?? [], url)) requireUrlAllowed(principal, `${url.origin}/`);
  return url;
}

async function limitsOf({ principal, newId, clock }: Context, tx: Transaction): Promise<Limits | null> {
  if (principal.onHost && !proofOf(principal) && principal.trust === "operator") return null;
  return limitsToHandOn({ tx, newId, by: principal.id, at: clock.now() }, principal);
}

export async function createWebhook(context: Context, input: NewWebhook): Promise<WebhookWithSecret> {
  const { committer, clock, principal } = context;
  const url = destinationOf(context, input.url);
  const secret = newSecret();
  const shown = {
    origin: url.origin,
    format: input.format ?? (SLACK_HOSTS.includes(url.hostname) ? "slack" : "json"),
    events: WEBHOOK_EVENTS.filter((type) => input.events?.includes(type) ?? true),
  };
  const made = {
    id: context.newId("webhook"),
    orgId: principal.orgId,
    projectId: input.project === undefined ? null : (await projectRefFor(context, input.project)).id,
    ...shown,
    sealedUrl: await sealSecret(context, url.href),
    sealedSecret: await sealSecret(context, secret),
    createdBy: principal.id,
    createdAt: clock.now(),
  };
  return committer.commit(
    async (tx) => {
      if ((await tx.webhooks.ofOrg(principal.orgId)).length >= MAX_WEBHOOKS)
        throw new ReeveError("conflict", `An org may have ${MAX_WEBHOOKS} webhooks. Delete one first.`);
      const webhook = { ...made, limits: await limitsOf(context, tx) };
      await tx.webhooks.save(webhook);
      await recordChange(tx, webhook, { type: "webhook:create", by: principal.id, ...shown }, made.createdAt);
      return { ...(await webhookView(tx, webhook, made.createdAt)), secret };
    },
    { flush: true },
  );
}

export async function listWebhooks({ store, principal, clock }: Context, limit: number): Promise<WebhookView[]> {
  const visible = (await store.read.webhooks.ofOrg(principal.orgId)).filter((each) => maySee(principal, each));
  return Promise.all(visible.slice(0, limit).map((each) => webhookView(store.read, each, clock.now())));
}

function change(
  { committer, clock, principal }: Context,
  id: string,
  event: WebhookChange,
  make: (webhook: Webhook, tx: Transaction) => Webhook | Promise<Webhook>,
): Promise<WebhookView> {
  return committer.commit(
    async (tx) => {
      const webhook = await make(await requireWebhook(tx, principal, id), tx);
      await (event.type === "webhook:delete" ? tx.webhooks.remove(id) : tx.webhooks.save(webhook));
      await recordChange(tx, webhook, event, clock.now());
      return webhookView(tx, webhook, clock.now());
    },
    { flush: true },
  );
}

export function deleteWebhook(context: Context, id: string): Promise<WebhookView> {
  const by = context.principal.id;
  return change(context, id, { type: "webhook:delete", by }, (it) => ({ ...it, paused: `Deleted by ${by}.` }));
}

export function pauseWebhook(context: Context, id: string): Promise<WebhookView> {
  const by = context.principal.id;
  const reason = `Paused by ${by}.`;
  return change(context, id, { type: "webhook:pause", by, reason }, (it) => ({ ...it, paused: reason }));
}

/** Its creator also renews it, with the credential that they hold now. Nobody else's rights are ever lent to it. */
export function resumeWebhook(context: Context, id: string): Promise<WebhookView> {
  const by = context.principal.id;
  return change(context, id, { type: "webhook:resume", by }, async (webhook, tx) => ({
    ...webhook,
    paused: undefined,
    limits: webhook.createdBy === by ? await limitsOf(context, tx) : webhook.limits,
  }));
}

export async function rotateSecret(context: Context, id: string): Promise<WebhookWithSecret> {
  const secret = newSecret();
  const sealedSecret = await sealSecret(context, secret);
  const view = await change(context, id, { type: "webhook:rotate", by: context.principal.id }, (webhook) => ({
    ...webhook,
    sealedSecret,
    earlierSecret: { sealed: webhook.sealedSecret, until: context.clock.now() + DAY_MS },
  }));
  return { ...view, secret };
}

export async function listDeliveries(
  { store, principal }: Context,
  { id, ...query }: { id: string; status?: DeliveryStatus; limit: number },
): Promise<DeliveryView[]> {
  await requireWebhook(store.read, principal, id);
  const { projectIds } = principal;
  return (await store.read.webhooks.deliveries({ webhookId: id, projectIds, ...query })).map(deliveryView);
}

/** One attempt, which the caller waits for. It starts no retries, and ends none unless it succeeds. */
async function sendNow(
  context: Context,
  webhook: Webhook,
  delivery: WebhookDelivery,
  type: "webhook:test" | "webhook:redeliver",
): Promise<DeliveryView> {
  const { committer, clock, principal } = context;
  const sender = await senderOf(context, webhook, delivery);
  if (typeof sender === "string") throw new ReeveError("conflict", `Webhook ${webhook.id} cannot send. ${sender}`);
  const asked = { type, by: principal.id, delivery: delivery.id };
  await committer.commit((tx) => recordChange(tx, webhook, asked, clock.now()), { flush: true });
  const outcome = await attempt(context, { webhook, delivery, sender });
  return committer.commit(
    async (tx) => {
      const current = (await tx.webhooks.delivery(delivery.id)) ?? delivery;
      const after = afterAttempt(current, outcome, { now: clock.now(), retryAt: current.nextAttemptAt });
      await keep(tx, after, clock.now());
      return deliveryView(after);
    },
    { flush: true, only: delivery.id },
  );
}

export async function testWebhook(context: Context, id: string): Promise<DeliveryView> {
  const { store, principal, clock } = context;
  const webhook = await requireWebhook(store.read, principal, id);
  const { orgId } = webhook;
  const at = clock.now();
  const event = { type: "webhook.test", at, data: { orgId, webhookId: id, by: principal.id } } as const;
  const delivery = { id: context.newId("msg"), webhookId: id, orgId, projectId: null, event, createdAt: at };
  return sendNow(context, webhook, { ...delivery, status: "pending", attempts: 0 }, "webhook:test");
}

function mayResend(principal: Principal, webhook: Webhook, delivery: WebhookDelivery): boolean {
  return maySee(principal, webhook) && canSee(principal, delivery);
}

export async function redeliver(context: Context, id: string): Promise<DeliveryView> {
  const { webhooks } = context.store.read;
  const delivery = await webhooks.delivery(id);
  const webhook = delivery && (await webhooks.get(delivery.webhookId));
  if (!delivery || !webhook || !mayResend(context.principal, webhook, delivery))
    throw new ReeveError("not_found", `There is no delivery "${id}".`);
  if (webhook.paused)
    throw new ReeveError("conflict", `Webhook ${webhook.id} is paused. ${webhook.paused} Resume it first.`);
  return sendNow(context, webhook, delivery, "webhook:redeliver");
}
