export type WebhookReads = object;

export type WebhookStore = WebhookReads;
