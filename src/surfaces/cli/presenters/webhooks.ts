import { WEBHOOK_EVENTS } from "../../../domain/webhooks.ts";
import type { webhookActions } from "../../../services/actions/webhooks.ts";
import type { WebhookWithSecret } from "../../../services/webhooks/manage.ts";
import type { DeliveryView, WebhookView } from "../../../services/webhooks/records.ts";
import { EXIT } from "../exit.ts";
import { commands, labelled, table, timeOf } from "../render/parts.ts";
import { colour, safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

const eventsOf = ({ events }: WebhookView): string =>
  events.length === WEBHOOK_EVENTS.length ? "all" : events.join(", ");

const statusOf = ({ reason }: WebhookView): string => (reason ? `paused. ${safe(reason)}` : "active");

const renderStatus = (webhook: WebhookView): string => `Webhook ${webhook.id} is ${statusOf(webhook)}`;

function renderCreated(webhook: WebhookWithSecret): string {
  const { id, origin, format, projectId, secret } = webhook;
  const facts = labelled([
    ["Sends to", safe(origin)],
    ["Format", format],
    ["Events", eventsOf(webhook)],
    ["Project", projectId ?? "all that you may see"],
    // Slack checks no signature.
    ["Secret", format === "json" ? `${secret}\n${colour.dim("It is not shown again.")}` : undefined],
  ]);
  return `Created ${colour.bold(id)}\n${facts}\n\n${commands([["Try it", `webhooks test ${id}`]])}`;
}

function renderWebhooks(webhooks: readonly WebhookView[]): string {
  if (webhooks.length === 0) return "No webhooks yet. Add one with: reeve webhooks create URL";
  const rows = webhooks.map((each) => [
    each.id,
    safe(each.origin),
    each.format,
    each.projectId ?? "all",
    eventsOf(each),
    safe(each.createdBy),
    statusOf(each),
  ]);
  return table(["WEBHOOK", "SENDS TO", "FORMAT", "PROJECT", "EVENTS", "CREATOR", "STATUS"], rows);
}

function renderDeliveries(deliveries: readonly DeliveryView[]): string {
  if (deliveries.length === 0) return "No deliveries.";
  const rows = deliveries.map(({ id, createdAt, type, subject, status, attempts, nextAttemptAt, error = "" }) => [
    id,
    timeOf(createdAt),
    type,
    subject,
    nextAttemptAt === undefined ? status : `due ${timeOf(nextAttemptAt)}`,
    String(attempts),
    safe(error),
  ]);
  return table(["DELIVERY", "CREATED", "EVENT", "ABOUT", "STATUS", "TRIES", "LAST ERROR"], rows);
}

const attempted = printed<DeliveryView>(
  ({ id, error, responseStatus }) =>
    error ? `${id} was not delivered. ${safe(error)}` : `Delivered ${id}. The receiver answered ${responseStatus}.`,
  ({ error }) => (error ? EXIT.failed : EXIT.done),
);

export const webhookPresenters: Presenters<typeof webhookActions> = {
  create: printed(renderCreated),
  list: printed(renderWebhooks),
  test: attempted,
  deliveries: printed(renderDeliveries),
  redeliver: attempted,
  rotate: printed(({ secret }) => `${secret}\nIt is not shown again. The secret before it signs too, for one day.`),
  pause: printed(renderStatus),
  resume: printed(renderStatus),
  delete: printed(({ id }) => `Deleted ${id}.`),
};
