import type {
  LanguageModelV3FinishReason,
  LanguageModelV3StreamPart,
  LanguageModelV3StreamResult,
  LanguageModelV3Usage,
  SharedV3ProviderMetadata,
} from "@ai-sdk/provider";
import { isJsonObject, type JsonObject } from "../../../domain/json.ts";
import { ModelError, type ModelReply, type ReplyPart, type TokenUsage } from "../../../domain/ports/model.ts";
import { type Attempt, unfinished, type WireReply } from "../attempt.ts";
import type { Endpoint } from "../endpoint.ts";

type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;
type Prose = Exclude<ReplyPart, { type: "call" }>;

const FINISHES = new Map<string | undefined, ModelReply["finish"]>([
  ["stop", "complete"],
  ["tool-calls", "complete"],
  ["length", "length"],
  ["content-filter", "refusal"],
  // The words of some compatible servers, which the library does not know.
  ["eos", "complete"],
  ["eos_token", "complete"],
  ["end_turn", "complete"],
  ["stop_sequence", "complete"],
  ["tool_use", "complete"],
  ["max_tokens", "length"],
  ["model_length", "length"],
  ["sensitive", "refusal"],
]);

function finishOf({ unified, raw }: LanguageModelV3FinishReason): ModelReply["finish"] | undefined {
  return FINISHES.get(unified === "other" ? raw : unified);
}

function usageOf({ inputTokens, outputTokens, raw }: LanguageModelV3Usage): TokenUsage {
  const input = inputTokens.total ?? 0;
  // xAI bills reasoning as output, but counts it only in the total.
  const beyondInput = typeof raw?.total_tokens === "number" && input > 0 ? raw.total_tokens - input : 0;
  return { input, cachedInput: inputTokens.cacheRead ?? 0, output: Math.max(outputTokens.total ?? 0, beyondInput) };
}

/** The library for chat completions leaves it in the raw usage. */
function cacheWritesOf({ inputTokens, raw }: LanguageModelV3Usage): number | undefined {
  const details = raw?.prompt_tokens_details;
  return inputTokens.cacheWrite ?? (isJsonObject(details) ? Number(details.cache_write_tokens ?? 0) : undefined);
}

/** A signature may come with any event of its part. It is kept as plain JSON, as the journal will keep it. */
function keepMeta(part: ReplyPart, metadata: SharedV3ProviderMetadata | undefined): void {
  if (!metadata) return;
  const plain: Record<string, JsonObject> = JSON.parse(JSON.stringify(metadata));
  for (const [provider, fields] of Object.entries(plain)) {
    const known = part.meta?.[provider];
    const given = Object.entries(fields).filter(([, value]) => value !== null);
    if (given.length === 0) continue;
    part.meta = { ...part.meta, [provider]: { ...(isJsonObject(known) && known), ...Object.fromEntries(given) } };
  }
}

function refusalText({ finishReason, providerMetadata }: Finish): string {
  const details = providerMetadata?.anthropic?.stopDetails;
  const reason = (isJsonObject(details) && details.explanation) || finishReason.raw;
  return `The provider declined to answer (${reason}).`;
}

async function collect(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  attempt: Attempt,
): Promise<{ parts: ReplyPart[]; finish?: Finish }> {
  const parts: ReplyPart[] = [];
  const open = new Map<string, Prose>();
  function prose(event: { type: string; id: string; providerMetadata?: SharedV3ProviderMetadata }): Prose {
    const type = event.type.startsWith("text") ? "text" : "reasoning";
    let part = open.get(type + event.id);
    if (!part || event.type.endsWith("-start")) {
      part = { type, text: "" } as Prose;
      open.set(type + event.id, part);
      parts.push(part);
    }
    keepMeta(part, event.providerMetadata);
    return part;
  }

  const reader = stream.getReader();
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    const event = next.value;
    switch (event.type) {
      case "reasoning-start":
        attempt.thinking();
        prose(event);
        break;
      case "text-start":
      case "text-end":
      case "reasoning-end":
        prose(event);
        break;
      case "text-delta":
      case "reasoning-delta":
        prose(event).text += event.delta;
        if (event.delta === "") break;
        attempt.flowing();
        if (event.type === "text-delta") attempt.onText(event.delta);
        break;
      case "tool-input-start":
      case "tool-input-delta":
        attempt.flowing();
        break;
      case "tool-call": {
        if (event.providerExecuted) break;
        const call: ReplyPart = { type: "call", id: event.toolCallId, name: event.toolName, input: event.input };
        keepMeta(call, event.providerMetadata);
        parts.push(call);
        break;
      }
      case "error":
        throw event.error;
      case "finish":
        // The reply is whole, so nothing that the connection does from here on can spoil it.
        return { parts, finish: event };
    }
  }
  return { parts };
}

/** Reads a provider library's stream to its end. `metadata` and `rawUsage` are what it says of the reply as a whole. */
export async function readReply(
  { stream }: LanguageModelV3StreamResult,
  endpoint: Endpoint,
  attempt: Attempt,
): Promise<WireReply & { metadata: SharedV3ProviderMetadata | undefined; rawUsage: unknown }> {
  const { parts, finish: last } = await collect(stream, attempt);
  const finish = last && finishOf(last.finishReason);
  if (!finish && last?.finishReason.raw === "model_context_window_exceeded")
    throw new ModelError("context", `The prompt is too long for ${endpoint.name}.`);
  if (!last || !finish) throw unfinished(endpoint, last?.finishReason.raw);
  if (finish === "refusal" && !parts.some((part) => part.type === "text" && part.text.trim())) {
    parts.push({ type: "text", text: refusalText(last) });
  }
  return {
    parts,
    finish,
    usage: usageOf(last.usage),
    cacheWriteTokens: cacheWritesOf(last.usage),
    rawUsage: last.usage.raw,
    metadata: last.providerMetadata,
  };
}
