import type { JsonObject } from "../json.ts";

/** `meta` is the provider's own data, such as a reasoning signature. It goes back unchanged, and only to it. */
export type ReplyPart =
  { type: "text"; text: string; meta?: JsonObject } | { type: "reasoning"; text: string; meta?: JsonObject } | CallPart;

export interface CallPart {
  type: "call";
  /** Never empty, and unique within its reply. */
  id: string;
  /** Reeve's name for the tool, whatever it was called on the wire. */
  name: string;
  /** The arguments as the model wrote them, which may not be valid JSON. */
  input: string;
  meta?: JsonObject;
}

interface CallResult {
  id: string;
  name: string;
  ok: boolean;
  text: string;
}

/** A message never changes once made, so an adapter may cache its translation by identity. */
export type Message =
  | { readonly role: "user"; readonly text: string }
  | { readonly role: "assistant"; readonly model: string; readonly parts: readonly ReplyPart[] }
  | { readonly role: "tool"; readonly results: readonly CallResult[] };

export interface OfferedTool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonObject;
}

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  tools: readonly OfferedTool[];
}

export interface TokenUsage {
  /** The whole prompt, cached tokens included. */
  input: number;
  cachedInput: number;
  output: number;
}

export interface ModelReply {
  parts: ReplyPart[];
  /** `length`: the output limit cut it off. `refusal`: the provider declined, and the text says why. */
  finish: "complete" | "length" | "refusal";
  usage: TokenUsage;
  /** Null when the model has no known price. */
  usd: number | null;
  /** The model's context window in tokens, where known. */
  window?: number;
}

export interface RespondOptions {
  signal: AbortSignal;
  onText(delta: string): void;
}

export interface Model {
  /** `provider/id`. */
  readonly name: string;
  /** One attempt, with no retries. Rejects with a `ModelError`, or with anything once `signal` aborts. */
  respond(request: ModelRequest, options: RespondOptions): Promise<ModelReply>;
}

export interface Models {
  /** Does no I/O. Throws an `invalid` ReeveError that names the fix when the name, key or URL is wrong or missing. */
  get(name: string): Model;
}

/**
 * - `transient`: a rate limit, a 5xx, a lost connection, or a stream that stalled or ended early
 * - `context`: the prompt is too long for the window
 * - `rejected`: a wrong key, an unknown model, no credit or a refused request; asking again will not help
 */
export type ModelErrorKind = "transient" | "context" | "rejected";

export class ModelError extends Error {
  override readonly name = "ModelError";
  readonly kind: ModelErrorKind;
  readonly retryAfterMs: number | undefined;

  constructor(kind: ModelErrorKind, message: string, options: { retryAfterMs?: number; cause?: unknown } = {}) {
    super(message, options);
    this.kind = kind;
    this.retryAfterMs = options.retryAfterMs;
  }
}
