import type { DeliveryStatus, Webhook, WebhookDelivery } from "../webhooks.ts";

interface DeliveryQuery {
  webhookId: string;
  /** Unset, every project's. */
  projectIds?: readonly string[];
  status?: DeliveryStatus;
  limit: number;
}

export interface WebhookReads {
  get(id: string): Promise<Webhook | undefined>;
  /** Newest first. */
  ofOrg(orgId: string): Promise<Webhook[]>;
  delivery(id: string): Promise<WebhookDelivery | undefined>;
  /** Newest first. */
  deliveries(query: DeliveryQuery): Promise<WebhookDelivery[]>;
}

export interface WebhookStore extends WebhookReads {
  save(webhook: Webhook): Promise<void>;
  /** With its deliveries. */
  remove(id: string): Promise<void>;
  saveDelivery(delivery: WebhookDelivery): Promise<void>;
  /** Leaves those that are still pending. */
  removeDeliveriesBefore(createdAt: number): Promise<void>;
}
