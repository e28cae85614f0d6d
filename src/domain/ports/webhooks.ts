export interface WebhookRequest {
  url: string;
  id: string;
  at: number;
  body: string;
  /** Each gives one signature. */
  secrets: readonly string[];
  /** Whether it may go to an address that is not public. */
  mayReachPrivate: boolean;
  signal?: AbortSignal;
}

export interface HttpAnswer {
  status: number;
  /** The start of its body. */
  text: string;
  retryAfterMs?: number;
}

export interface WebhookSender {
  /**
   * Signs and posts once, following no redirect. Without an answer it throws a ReeveError: `denied` for a private
   * address, and otherwise `failed`.
   */
  send(request: WebhookRequest): Promise<HttpAnswer>;
  close(): Promise<void>;
}
