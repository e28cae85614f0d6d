import type { WebhookSender } from "../../domain/ports/webhooks.ts";
import type { Installation } from "../../domain/settings.ts";

export function createWebhookSender({ env }: Installation): WebhookSender {
  const closing = new AbortController();
  return {
    send: async (request) => (await import("./send.ts")).send(request, env, request.signal ?? closing.signal),
    close: async () => closing.abort(),
  };
}
