import { canSee } from "../../domain/access.ts";
import { ReeveError } from "../../domain/errors.ts";
import { urlIsGranted } from "../../domain/hosts.ts";
import { DAY_MS } from "../../domain/identity.ts";
import { sha256 } from "../../domain/json.ts";
import type { StoreReads, Transaction } from "../../domain/ports/store.ts";
import type { Timer } from "../../domain/ports/timers-store.ts";
import type { HttpAnswer } from "../../domain/ports/webhooks.ts";
import type { Principal } from "../../domain/request.ts";
import { oneLine, plural } from "../../domain/text.ts";
import { type Announcement, deliveryIdOf, timerOf, type Webhook, type WebhookDelivery } from "../../domain/webhooks.ts";
import { creatorOf } from "../../engine/outbox.ts";
import type { Services } from "../context.ts";
import { findPlan } from "../plan-store.ts";
import { openSecret } from "../secrets.ts";
import { bodyOf } from "./message.ts";
import { recordChange } from "./records.ts";

/** The wait after each failure: ten attempts over three days, as Standard Webhooks suggests. */
const RETRY_SECONDS = [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
const KEEP_DAYS = 14;
const PRUNE_KEY = "prune_";
const MAX_ANSWER_CHARS = 200;
const GONE = 410;
/** Less than a closing process gives a timer's handler, so that the outcome can still be recorded. */
const CLOSING_GRACE_MS = 700;

export interface Outcome extends Partial<Pick<HttpAnswer, "status" | "retryAfterMs">> {
  error?: string;
  /** Trying again would not help. */
  final?: boolean;
}

/** On whose rights it may be sent now; or, as text, why it may not. */
export async function senderOf(
  { store, clock }: Services,
  webhook: Webhook,
  delivery: WebhookDelivery,
): Promise<Principal | string> {
  const creator = await creatorOf(store.read, webhook, clock.now());
  if (typeof creator === "string" || canSee(creator, delivery)) return creator;
  return `Its creator, ${creator.id}, may no longer see the project.`;
}

async function hasBeenSettled(reads: StoreReads, { type, data }: Announcement): Promise<boolean> {
  switch (type) {
    case "plan.drafted": {
      const plan = await findPlan(reads, data.orgId, data.planId);
      return plan?.status !== "draft" || plan.versions.length > data.version;
    }
    case "inbox.opened":
      return (await reads.inboxEntry(data.entryId))?.status !== "open";
    case "diff.ready":
      return !(await reads.run(data.runId))?.summary.actions.includes("apply");
    case "run.paused":
      return (await reads.run(data.runId))?.summary.status !== "paused";
    default:
      return false;
  }
}

function complaintOf({ status, text }: HttpAnswer, url: URL): string {
  if (status < 400) return `${url.origin} answered ${status}, and redirects are not followed.`;
  // Error pages often quote the path, which may be the secret.
  const said = [url.pathname, url.search.slice(1)]
    .filter((part) => part.length > 1)
    .reduce((rest, part) => rest.replaceAll(part, "…"), text);
  return `${url.origin} answered ${status}${said.trim() ? `: ${oneLine(said, MAX_ANSWER_CHARS)}` : "."}`;
}

export async function attempt(
  services: Services,
  { webhook, delivery, sender }: { webhook: Webhook; delivery: WebhookDelivery; sender: Principal },
  signal?: AbortSignal,
): Promise<Outcome> {
  const { webhookSender, clock, user, redactor } = services;
  const { sealedUrl, sealedSecret, earlierSecret } = webhook;
  const body = await bodyOf(services, webhook, delivery.event);
  const at = clock.now();
  const sealed = earlierSecret && earlierSecret.until > at ? [sealedSecret, earlierSecret.sealed] : [sealedSecret];
  try {
    const url = new URL(await openSecret(services, sealedUrl));
    const secrets = await Promise.all(sealed.map((each) => openSecret(services, each)));
    const mayReachPrivate = sender.onHost || urlIsGranted(user.webhooks?.privateHosts ?? [], url);
    const request = { url: url.href, id: delivery.id, at, body, secrets, mayReachPrivate, signal };
    const { status, retryAfterMs, text } = await webhookSender.send(request);
    if (status < 300) return { status };
    const error = complaintOf({ status, text: redactor.text(text) }, url);
    return { status, retryAfterMs, error, final: status === GONE };
  } catch (error) {
    if (!(error instanceof ReeveError)) throw error;
    return { error: error.message, final: error.code === "denied" };
  }
}

export function afterAttempt(
  delivery: WebhookDelivery,
  { status, error }: Outcome,
  { now, retryAt }: { now: number; retryAt: number | undefined },
): WebhookDelivery {
  const tried = { ...delivery, attempts: delivery.attempts + 1, lastAttemptAt: now, responseStatus: status, error };
  if (!error) return { ...tried, status: "delivered", nextAttemptAt: undefined };
  return { ...tried, status: retryAt === undefined ? "failed" : "pending", nextAttemptAt: retryAt };
}

function nextTry({ id, attempts }: WebhookDelivery, outcome: Outcome, now: number): number | undefined {
  const seconds = RETRY_SECONDS[attempts];
  if (outcome.final || seconds === undefined) return undefined;
  // Up to a tenth more, so that deliveries which failed together do not come back together.
  const spread = 1 + Number.parseInt(sha256(id).slice(0, 2), 16) / 2560;
  return now + Math.ceil(Math.max(seconds * 1000, Math.min(outcome.retryAfterMs ?? 0, DAY_MS)) * spread);
}

/** Saves it with the timer that it needs next: its own, or the one that prunes all that ended today. */
export async function keep(tx: Transaction, delivery: WebhookDelivery, now: number): Promise<void> {
  await tx.webhooks.saveDelivery(delivery);
  const { nextAttemptAt } = delivery;
  if (nextAttemptAt !== undefined) return tx.timers.set(timerOf(delivery, nextAttemptAt));
  const day = Math.ceil(now / DAY_MS) + KEEP_DAYS;
  await tx.timers.setUnlessSet({ kind: "webhook", key: `${PRUNE_KEY}${day}`, at: day * DAY_MS });
}

/** An attempt takes time, in which a person may have delivered it or deleted its webhook. */
function update(
  { committer, clock }: Services,
  id: string,
  change: (delivery: WebhookDelivery, now: number) => WebhookDelivery,
): Promise<WebhookDelivery | undefined> {
  return committer.commit(
    async (tx) => {
      const current = await tx.webhooks.delivery(id);
      if (current?.status !== "pending") return undefined;
      const changed = change(current, clock.now());
      await keep(tx, changed, clock.now());
      return changed;
    },
    { flush: false, only: id },
  );
}

function switchOff({ committer, clock }: Services, id: string): Promise<void> {
  const reason = "Its receiver answered 410 Gone.";
  return committer.commit(
    async (tx) => {
      const webhook = await tx.webhooks.get(id);
      if (!webhook || webhook.paused) return;
      await tx.webhooks.save({ ...webhook, paused: reason });
      await recordChange(tx, webhook, { type: "webhook:pause", by: "reeve", reason }, clock.now());
    },
    { flush: false },
  );
}

/** Cutting off a request that is about to be answered would only have it sent twice. */
async function withGrace<T>(closing: AbortSignal, work: (cutOff: AbortSignal) => Promise<T>): Promise<T> {
  const cutOff = new AbortController();
  const countDown = (): void => void setTimeout(() => cutOff.abort(), CLOSING_GRACE_MS).unref();
  // A signal of its own, since one signal warns when it has more than ten listeners.
  const own = AbortSignal.any([closing]);
  own.addEventListener("abort", countDown);
  try {
    return await work(cutOff.signal);
  } finally {
    own.removeEventListener("abort", countDown);
  }
}

/** Handles a timer, which is a delivery's or one for pruning. */
export async function deliverWebhook(services: Services, timer: Timer, signal: AbortSignal): Promise<void> {
  const { store, committer, clock, report } = services;
  if (timer.key.startsWith(PRUNE_KEY)) {
    const before = clock.now() - KEEP_DAYS * DAY_MS;
    return committer.commit((tx) => tx.webhooks.removeDeliveriesBefore(before), { flush: false, only: PRUNE_KEY });
  }
  const id = deliveryIdOf(timer);
  const delivery = await store.read.webhooks.delivery(id);
  if (delivery?.status !== "pending") return;
  const skip = async (error: string): Promise<void> =>
    void (await update(services, id, (it) => ({ ...it, status: "skipped", nextAttemptAt: undefined, error })));

  const webhook = await store.read.webhooks.get(delivery.webhookId);
  if (!webhook) return skip("Its webhook was deleted.");
  const sender = webhook.paused ?? (await senderOf(services, webhook, delivery));
  if (typeof sender === "string") return skip(sender);
  // A program wants every event, but nobody should be called to a decision that has been made.
  if (webhook.format === "slack" && (await hasBeenSettled(store.read, delivery.event)))
    return skip("It no longer waits for anyone.");

  signal.throwIfAborted();
  const outcome = await withGrace(signal, (cutOff) => attempt(services, { webhook, delivery, sender }, cutOff));
  if (outcome.status === GONE) await switchOff(services, webhook.id);
  const after = await update(services, id, (it, now) =>
    afterAttempt(it, outcome, { now, retryAt: nextTry(it, outcome, now) }),
  );
  if (!after?.error || (after.status === "pending" && after.attempts > 1)) return;
  const fate = after.status === "pending" ? "will be tried again" : `failed after ${plural(after.attempts, "attempt")}`;
  const advice = `See: reeve webhooks deliveries ${webhook.id}`;
  report(new ReeveError("failed", `A webhook's ${after.event.type} ${fate}. ${after.error} ${advice}`));
}
