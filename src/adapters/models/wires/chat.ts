import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { LanguageModelV3Prompt } from "@ai-sdk/provider";
import type { Backend } from "../attempt.ts";
import type { Endpoint } from "../endpoint.ts";
import { estimateTokens } from "../history.ts";
import { CHAT, chatMessage, extrasExtractor, withExtras } from "./chat-extras.ts";
import { sdkPrompter, sdkTools } from "./sdk-prompt.ts";
import { readReply } from "./sdk-reply.ts";

/** Half of Ollama's smallest default window, because the estimate is rough. */
const SURELY_FITS_TOKENS = 2_048;

/** Mistral's models refuse a user message straight after a tool result. */
function bridgeResults(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  return prompt.flatMap<LanguageModelV3Prompt[number]>((message, index) =>
    message.role === "user" && prompt[index - 1]?.role === "tool"
      ? [{ role: "assistant", content: [{ type: "text", text: "I have the results." }] }, message]
      : message,
  );
}

/** `openai/` with a URL comes here too: OpenAI's own library refuses much that other servers send. */
function completionsBackend(endpoint: Endpoint, send: typeof fetch): Backend {
  const { id, override, provider } = endpoint;
  const model = createOpenAICompatible({
    name: CHAT,
    baseURL: endpoint.url,
    queryParams: endpoint.query,
    apiKey: endpoint.key,
    fetch: send,
    includeUsage: true,
    metadataExtractor: extrasExtractor,
    // OpenAI's reasoning models refuse the older name, which is the only one that some other servers know.
    transformRequestBody: ({ max_tokens, ...body }) => ({
      ...body,
      [provider === "openai" ? "max_completion_tokens" : "max_tokens"]: max_tokens,
    }),
  }).chatModel(id);
  const promptOf = sdkPrompter(endpoint.name, (message) => chatMessage(message, id));
  const isMistral = /stral|mixtral/i.test(id);
  return async (request, attempt) => {
    const result = await model.doStream({
      prompt: isMistral ? bridgeResults(promptOf(request)) : promptOf(request),
      tools: sdkTools(request.tools),
      maxOutputTokens: override.maxOutputTokens,
      abortSignal: attempt.signal,
    });
    const { metadata, ...reply } = await readReply(result, endpoint, attempt);
    return { ...reply, parts: withExtras(reply.parts, metadata), fromOllama: metadata?.server?.fromOllama === true };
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
