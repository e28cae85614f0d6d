import { isJsonObject } from "../../domain/json.ts";
import { ModelError, type ModelErrorKind } from "../../domain/ports/model.ts";
import { type Endpoint, isLoopback } from "./endpoint.ts";
import { HttpFailure } from "./http.ts";

/** What a provider said, whether by an HTTP status or by an event in its stream. */
interface Complaint {
  status: number | undefined;
  /** The sentence meant for people. */
  message: string;
  /** All of it, codes included, to match against. */
  raw: string;
}

const TOO_LONG = new RegExp(
  [
    "prompt is too long|input is too long|exceed context limit|request_too_large", // Anthropic, Bedrock
    "context_length_exceeded|exceeds the context window|request too large for", // OpenAI, Groq
    "input token count.*exceeds", // Gemini
    "exceeds? the (available )?context (size|length)|exceed_context_size|context size has been exceeded", // llama.cpp, Ollama
    "maximum (context|prompt|model) length|context length is only", // vLLM, Mistral, xAI, OpenRouter
    "(greater|longer) than the (model's )?context length|context (length|window) exceeded|exceeded model token limit",
    "reduce the length of the messages|prompt too long|prompt exceeds max length|context window exceeds limit", // Groq, Z.ai, MiniMax
    "prompt token count of \\d+ exceeds", // Copilot
  ].join("|"),
  "i",
);
// Gemini words its per-minute limit as an exceeded quota too, so that phrase alone proves nothing.
const NO_CREDIT = new RegExp(
  [
    "credit balance is too low|billing_error|API usage limits|enforced_spend_limit", // Anthropic
    "insufficient[_ ](quota|balance|credits)|billing_hard_limit|credit_balance_exhausted|_(spend|usage)_limit_exceeded", // OpenAI
    "PerDay|limit: 0\\b", // Gemini
  ].join("|"),
  "i",
);
const BAD_SIGNATURE = new RegExp(
  [
    "invalid `?signature`? in `?thinking|thinking`? blocks [\\w ]*cannot be modified", // Anthropic
    "invalid_encrypted_content|encrypted content .*could not be verified", // OpenAI
    "(corrupted|invalid) thought signature|thought signature is not valid", // Gemini
  ].join("|"),
  "i",
);
const WRONG_KEY = /API_KEY_INVALID|API key not valid|(invalid|incorrect)[_ ]api[_ ]key|authentication_error/i;
const NO_TOOLS = /does not support tools|requires --jinja|enable-auto-tool-choice|support tool use/i;
const NO_MODEL = /model_not_found|invalid[_ ]model|not a valid model|model not exist/i;
const BAD_CERTIFICATE = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_SSL/;
const MAX_DETAIL_CHARS = 400;
/** Providers count by the minute, which four such waits outlast. */
const RATE_LIMIT_WAIT_MS = 15_000;
const UNIT_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

function causesOf(error: unknown): unknown[] {
  const causes = [error];
  for (let last = error; last instanceof Error && last.cause && causes.length < 8; last = last.cause) {
    causes.push(last.cause);
  }
  return causes;
}

/** Providers nest their sentence under different keys, and gateways nest the provider's JSON in a string. */
function sentenceOf(value: unknown): string {
  if (Array.isArray(value)) return sentenceOf(value[0]);
  if (isJsonObject(value)) {
    const response = isJsonObject(value.response) ? value.response : undefined;
    const inner = [value.error, value.message, value.detail, response?.error].map(sentenceOf).find(Boolean);
    return inner ?? "";
  }
  if (typeof value !== "string") return "";
  try {
    return sentenceOf(JSON.parse(value)) || value;
  } catch {
    return /^\s*</.test(value) ? "" : value;
  }
}

function complaintOf(error: unknown): Complaint {
  if (error instanceof HttpFailure) return { status: error.status, message: sentenceOf(error.body), raw: error.body };
  if (!isJsonObject(error)) return { status: undefined, message: String(error), raw: String(error) };
  // The libraries keep an event that they could not read in `value`, and one that they could in `data`.
  const event = error instanceof Error ? (error.value ?? error.data ?? error.responseBody) : error;
  const message = sentenceOf(event) || sentenceOf(error.message);
  const code = isJsonObject(event) ? (isJsonObject(event.error) ? event.error : event).code : undefined;
  const status = typeof code === "number" && code >= 400 && code < 600 ? code : undefined;
  return { status, message, raw: `${message} ${JSON.stringify(event) ?? ""}` };
}

/** As in "try again in 1m6.5s", which is all that a limit met in mid-stream has to say. */
function waitInWords(raw: string): number {
  const duration = /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?(?:ms|h|m|s))+)/i.exec(raw)?.[1];
  if (!duration) return Number.NaN;
  const parts = [...duration.toLowerCase().matchAll(/([\d.]+) ?(ms|h|m|s)/g)];
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * Number(UNIT_MS[unit]), 0);
}

function isRateLimit({ status, raw }: Complaint): boolean {
  return status === 429 || /rate_limit/.test(raw);
}

function retryAfterMs(complaint: Complaint, headers: HttpFailure["headers"], { url }: Endpoint): number | undefined {
  const after = String(headers["retry-after"]);
  const waits = [
    Number(headers["retry-after-ms"]),
    Number(after) * 1000,
    /[a-z]/i.test(after) ? Date.parse(after) - Date.now() : Number.NaN,
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(complaint.raw)?.[1]) * 1000,
    waitInWords(complaint.raw),
    isRateLimit(complaint) && !isLoopback(url) ? RATE_LIMIT_WAIT_MS : Number.NaN,
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.ceil(wait));
}

function diagnose(complaint: Complaint, endpoint: Endpoint): [ModelErrorKind, string] {
  const { status, raw } = complaint;
  const { name, id, url, key, keyVariable, provider } = endpoint;
  if (status === 413 || TOO_LONG.test(raw)) return ["context", `The prompt is too long for ${name}.`];
  if (status === 402 || NO_CREDIT.test(raw)) return ["rejected", `The account for ${name} is out of credit or quota.`];
  if (status === 401 || WRONG_KEY.test(raw)) {
    return [
      "rejected",
      key ? `${name} refused the key in ${keyVariable}.` : `${name} needs a key. Set ${keyVariable}.`,
    ];
  }
  if (status === 403) return ["rejected", `${name} denied access. Check the key in ${keyVariable} and its rights.`];
  if (NO_TOOLS.test(raw)) return ["rejected", `${name} does not take tools, which Reeve needs.`];
  if (status === 404 && provider === "ollama" && /model/i.test(raw)) {
    return ["rejected", `Ollama at ${url} does not have ${id}. Run: ollama pull ${id}`];
  }
  if (status === 404 || NO_MODEL.test(raw)) {
    const check = endpoint.hosted ? "its name" : "its name, and the URL's path";
    return ["rejected", `The model ${id} was not found at ${url}. Check ${check}.`];
  }
  if (isRateLimit(complaint)) return ["transient", `${name} is rate limited.`];
  if (status === 529 || /overloaded/i.test(raw)) return ["transient", `${name} is overloaded.`];
  if (status === undefined) {
    const refused = /invalid_request_error|invalid_prompt/.test(raw);
    return refused ? ["rejected", `${name} refused the request.`] : ["transient", `${name} failed in mid-reply.`];
  }
  if (status >= 500 || status === 408 || status === 409) return ["transient", `${name} failed with HTTP ${status}.`];
  if (status < 400) return ["rejected", `${url} is not a model API: it sent a page or a redirect (HTTP ${status}).`];
  return ["rejected", `${name} refused the request (HTTP ${status}).`];
}

function diagnoseNetwork(code: string, { name, url, wire }: Endpoint): [ModelErrorKind, string] {
  if (code === "ECONNREFUSED") {
    const fix = wire === "ollama" ? "Start it with: ollama serve" : "Is the server running?";
    return ["transient", `The connection to ${url} for ${name} was refused. ${fix}`];
  }
  if (BAD_CERTIFICATE.test(code)) {
    const fix = "Check the URL's scheme, or name a private authority in NODE_EXTRA_CA_CERTS.";
    return ["rejected", `No secure connection could be made to ${url}. ${fix}`];
  }
  if (code === "ERR_INVALID_URL") return ["rejected", "HTTPS_PROXY or HTTP_PROXY is not a URL."];
  return ["transient", `The connection to ${url} for ${name} failed.`];
}

function withDetail(summary: string, detail: string, { key }: Endpoint): string {
  // Servers echo a wrong key. It goes before the cut, which could otherwise leave half of it.
  const hidden = key ? detail.replaceAll(key, "[key]") : detail;
  const line = hidden.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line ? `${summary} (${line.slice(0, MAX_DETAIL_CHARS)})` : summary;
}

/** Whether the provider will not take back reasoning that it signed. */
export function refusesSignature(error: unknown): boolean {
  return BAD_SIGNATURE.test(complaintOf(causesOf(error).find((cause) => cause instanceof HttpFailure) ?? error).raw);
}

/** The result has no `cause`, because the libraries' errors carry the whole prompt and may echo the key. */
export function toModelError(error: unknown, endpoint: Endpoint): ModelError {
  const causes = causesOf(error);
  const own = causes.find((cause) => cause instanceof ModelError);
  if (own) return own;
  const http = causes.find((cause) => cause instanceof HttpFailure);
  const root = causes.at(-1);
  const code = root instanceof Error && "code" in root ? String(root.code) : "";
  if (!http && root instanceof Error && /^(E[A-Z_]+|UND_ERR_\w+|HPE_\w+)$|CERT|SIGN/.test(code)) {
    const [kind, summary] = diagnoseNetwork(code, endpoint);
    return new ModelError(kind, withDetail(summary, code === "ECONNREFUSED" ? "" : root.message, endpoint));
  }
  const complaint = complaintOf(http ?? error);
  const [kind, summary] = diagnose(complaint, endpoint);
  const wait = kind === "transient" ? retryAfterMs(complaint, http?.headers ?? {}, endpoint) : undefined;
  return new ModelError(kind, withDetail(summary, complaint.message, endpoint), { retryAfterMs: wait });
}
