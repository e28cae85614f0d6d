import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { present } from "../../../domain/errors.ts";
import type { Backend } from "../attempt.ts";
import type { Endpoint } from "../endpoint.ts";
import { estimateTokens } from "../history.ts";
import { CHAT, extrasExtractor, withExtras } from "./chat-extras.ts";
import { chatEncoder, withMessages } from "./chat-history.ts";
import { isOpenRouter, openRouterCharge, openRouterFields } from "./openrouter.ts";
import { sdkTools } from "./sdk-prompt.ts";
import { readReply } from "./sdk-reply.ts";

/** Half of Ollama's smallest default window, because the estimate is rough. */
const SURELY_FITS_TOKENS = 2_048;

/** `openai/` with a URL comes here too: OpenAI's own library refuses much that other servers send. */
function completionsBackend(endpoint: Endpoint, send: typeof fetch): Backend {
  const { id, override, provider } = endpoint;
  const histories = new WeakMap<object, Buffer[]>();
  const routed = isOpenRouter(endpoint);
  const ownFields = routed ? openRouterFields(endpoint) : undefined;
  const model = createOpenAICompatible({
    name: CHAT,
    baseURL: endpoint.url,
    queryParams: endpoint.query,
    apiKey: endpoint.key,
    // The library makes the rest of the request. An attempt's signal says whose messages go in it.
    fetch: (url, init) =>
      send(url, {
        ...init,
        body: withMessages(String(init?.body), present(histories.get(init?.signal ?? {}), "the request's messages")),
      }),
    includeUsage: true,
    metadataExtractor: extrasExtractor,
    // OpenAI's reasoning models refuse the older name, which is the only one that some other servers know.
    transformRequestBody: ({ max_tokens, messages: _, ...body }) => ({
      ...body,
      ...ownFields,
      [provider === "openai" ? "max_completion_tokens" : "max_tokens"]: max_tokens,
    }),
  }).chatModel(id);
  const encode = chatEncoder(endpoint);
  return async (request, attempt) => {
    histories.set(attempt.signal, encode(request));
    const result = await model.doStream({
      prompt: [],
      tools: sdkTools(request.tools),
      maxOutputTokens: override.maxOutputTokens,
      abortSignal: attempt.signal,
    });
    const { metadata, rawUsage, ...reply } = await readReply(result, endpoint, attempt);
    return {
      ...reply,
      parts: withExtras(reply.parts, metadata),
      fromOllama: metadata?.server?.fromOllama === true,
      chargedUsd: routed ? openRouterCharge(rawUsage) : undefined,
    };
  };
}

/**
 * Ollama's /v1 route drops the oldest messages of a long prompt, the task first, and cannot be told not to.
 * So a server that shows itself to be Ollama is called through its own API from then on.
 */
export function chatBackend(endpoint: Endpoint, send: typeof fetch): Backend {
  const completions = completionsBackend(endpoint, send);
  let settled: Backend | undefined;
  return async (request, attempt) => {
    if (settled) return settled(request, attempt);
    const reply = await completions(request, attempt);
    if (!reply.fromOllama) return reply;
    const { findOllamaBehind } = await import("./ollama.ts");
    const native = await findOllamaBehind(endpoint, send, attempt);
    settled ??= native ?? completions;
    if (!native || estimateTokens(request) <= SURELY_FITS_TOKENS) return reply;
    return settled(request, attempt);
  };
}
