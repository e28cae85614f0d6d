import type { WebhookSender } from "../../domain/ports/webhooks.ts";
import type { Installation } from "../../domain/settings.ts";

export function createWebhookSender(_installation: Installation): WebhookSender {
  return { close: async () => {} };
}
