import { convertToOpenAICompatibleChatMessages } from "@ai-sdk/openai-compatible/internal";
import type { LanguageModelV3Message } from "@ai-sdk/provider";
import type { ModelRequest } from "../../../domain/ports/model.ts";
import type { Endpoint } from "../endpoint.ts";
import { historyTranslator } from "../history.ts";
import { chatMessage } from "./chat-extras.ts";

// Every request repeats the whole history, so each message is put in the library's form, and encoded, only once.

/** Its members of a JSON list, after a comma. */
function encoded(message: LanguageModelV3Message): Buffer {
  return Buffer.from(`,${JSON.stringify(convertToOpenAICompatibleChatMessages([message])).slice(1, -1)}`);
}

/** Mistral's models refuse a user message straight after a tool result. */
const BRIDGE = encoded({ role: "assistant", content: [{ type: "text", text: "I have the results." }] });

export function chatEncoder({ name, id }: Endpoint): (request: ModelRequest) => Buffer[] {
  const history = historyTranslator(name, (message) => ({
    role: message.role,
    bytes: encoded(chatMessage(message, id)),
  }));
  const isMistral = /stral|mixtral/i.test(id);
  return ({ system, messages }) => {
    const pieces = system.trim() ? [encoded({ role: "system", content: system })] : [];
    let previous = "";
    for (const { role, bytes } of history(messages)) {
      if (isMistral && role === "user" && previous === "tool") pieces.push(BRIDGE);
      pieces.push(bytes);
      previous = role;
    }
    return pieces;
  };
}

/** Adds the messages to the JSON object of the rest of a request. */
export function withMessages(
  rest: string,
  [first = Buffer.alloc(0), ...others]: readonly Buffer[],
): Buffer<ArrayBuffer> {
  return Buffer.concat([
    Buffer.from(`${rest.slice(0, -1)},"messages":[`),
    first.subarray(1),
    ...others,
    Buffer.from("]}"),
  ]);
}
