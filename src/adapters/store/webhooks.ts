import type { WebhookStore } from "../../domain/ports/webhooks-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type WebhookTables = object;

export async function createWebhookTables(_db: Database): Promise<void> {}

export function webhookStore(_db: Database, _dialect: Dialect): WebhookStore {
  return {};
}
