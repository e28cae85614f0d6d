import { createAnthropic } from "@ai-sdk/anthropic";
import type { LanguageModelV3Prompt } from "@ai-sdk/provider";
import type { Backend } from "../attempt.ts";
import type { Endpoint } from "../endpoint.ts";
import { sdkPrompter, sdkTools } from "./sdk-prompt.ts";
import { readReply } from "./sdk-reply.ts";

const CACHE_HERE = { anthropic: { cacheControl: { type: "ephemeral" } } };

/**
 * Marks the system prompt, which a run's tasks share, and the end, for the next turn. The previous turn's end is
 * marked too, because Anthropic looks back only 20 blocks and one turn of parallel calls can be longer.
 */
function withCachePoints(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  const previousEnd = prompt.findLastIndex((message) => message.role === "assistant") - 1;
  return prompt.map((message, index) =>
    message.role === "system" || index === previousEnd || index === prompt.length - 1
      ? { ...message, providerOptions: CACHE_HERE }
      : message,
  );
}

export function anthropicBackend(endpoint: Endpoint, send: typeof fetch): Backend {
  // An empty key keeps the library out of process.env.
  const model = createAnthropic({ baseURL: endpoint.url, apiKey: endpoint.key ?? "", fetch: send })(endpoint.id);
  const promptOf = sdkPrompter(endpoint.name);
  return async (request, attempt) => {
    const result = await model.doStream({
      prompt: withCachePoints(promptOf(request)),
      tools: sdkTools(request.tools),
      maxOutputTokens: endpoint.override.maxOutputTokens,
      abortSignal: attempt.signal,
    });
    return readReply(result, endpoint, attempt);
  };
}
