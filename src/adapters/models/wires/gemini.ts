import { createGoogleGenerativeAI } from "@ai-sdk/google";
import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import type { Backend } from "../attempt.ts";
import type { Endpoint } from "../endpoint.ts";
import { sdkPrompter, sdkTools } from "./sdk-prompt.ts";
import { readReply } from "./sdk-reply.ts";

const SELF = { $ref: "#/$defs/self" };

/**
 * The library rewrites a schema into Gemini's OpenAPI subset, which empties records and throws on `$ref: "#"`.
 * Only a recursive schema goes out untouched, as `parametersJsonSchema`. So it is shown one that serialises as ours.
 */
function asJsonSchema(tool: LanguageModelV3FunctionTool): LanguageModelV3FunctionTool {
  const inputSchema = { ...SELF, $defs: { self: SELF }, toJSON: () => tool.inputSchema };
  return { ...tool, inputSchema };
}

export function geminiBackend(endpoint: Endpoint, send: typeof fetch): Backend {
  // An empty key keeps the library out of process.env.
  const google = createGoogleGenerativeAI({ baseURL: endpoint.url, apiKey: endpoint.key ?? "", fetch: send });
  const model = google(endpoint.id);
  const promptOf = sdkPrompter(endpoint.name);
  return async (request, attempt) => {
    const result = await model.doStream({
      prompt: promptOf(request),
      tools: sdkTools(request.tools).map(asJsonSchema),
      maxOutputTokens: endpoint.override.maxOutputTokens,
      abortSignal: attempt.signal,
    });
    return readReply(result, endpoint, attempt);
  };
}
