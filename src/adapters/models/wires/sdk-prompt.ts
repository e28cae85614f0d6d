import type {
  LanguageModelV3FunctionTool,
  LanguageModelV3Message,
  LanguageModelV3Prompt,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import type { Message, ModelRequest, OfferedTool, ReplyPart } from "../../../domain/ports/model.ts";
import { argumentsOf, historyTranslator } from "../history.ts";
import { wireTool } from "../tools.ts";

type AssistantPart = Extract<LanguageModelV3Message, { role: "assistant" }>["content"][number];

function sdkPart(part: ReplyPart): AssistantPart {
  // What a library gives as a part's metadata is what it takes back as the part's options.
  const providerOptions = part.meta as SharedV3ProviderOptions | undefined;
  if (part.type !== "call") return { type: part.type, text: part.text, providerOptions };
  return {
    type: "tool-call",
    toolCallId: part.id,
    toolName: part.name,
    input: argumentsOf(part.input),
    providerOptions,
  };
}

export function sdkMessage(message: Message): LanguageModelV3Message {
  switch (message.role) {
    case "user":
      return { role: "user", content: [{ type: "text", text: message.text }] };
    case "assistant":
      return { role: "assistant", content: message.parts.map(sdkPart) };
    case "tool":
      return {
        role: "tool",
        content: message.results.map(({ id, name, ok, text }) => ({
          type: "tool-result",
          toolCallId: id,
          toolName: name,
          output: { type: ok ? "text" : "error-text", value: text },
        })),
      };
  }
}

/** Makes a function that gives a request's prompt in a new array, whose messages are shared and must not change. */
export function sdkPrompter(modelName: string): (request: ModelRequest) => LanguageModelV3Prompt {
  const history = historyTranslator(modelName, sdkMessage);
  return ({ system, messages }) =>
    system.trim() ? [{ role: "system", content: system }, ...history(messages)] : history(messages);
}

export function sdkTools(tools: readonly OfferedTool[]): LanguageModelV3FunctionTool[] {
  return tools.map((tool) => ({ type: "function", ...wireTool(tool) }));
}
