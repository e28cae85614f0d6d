export interface WebhookSender {
  close(): Promise<void>;
}
