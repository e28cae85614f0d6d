import { createOpenAI } from "@ai-sdk/openai";
import type { Backend } from "../attempt.ts";
import type { Endpoint } from "../endpoint.ts";
import { sdkPrompter, sdkTools } from "./sdk-prompt.ts";
import { readReply } from "./sdk-reply.ts";

export function responsesBackend(endpoint: Endpoint, send: typeof fetch): Backend {
  const model = createOpenAI({ baseURL: endpoint.url, apiKey: endpoint.key, fetch: send }).responses(endpoint.id);
  const promptOf = sdkPrompter(endpoint.name);
  return async (request, attempt) => {
    const result = await model.doStream({
      prompt: promptOf(request),
      // This API is strict unless told otherwise, which makes every optional argument required.
      tools: sdkTools(request.tools).map((tool) => ({ ...tool, strict: false })),
      maxOutputTokens: endpoint.override.maxOutputTokens,
      // The journal is the only record. With this, the library asks for reasoning in encrypted form and returns it.
      providerOptions: { openai: { store: false } },
      abortSignal: attempt.signal,
    });
    return readReply(result, endpoint, attempt);
  };
}
