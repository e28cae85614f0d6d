import type { EventOf } from "./events.ts";
import type { Message, ReplyPart } from "./ports/model.ts";
import { resultText, spill } from "./results.ts";
import type { CallState, ThreadState } from "./run-state.ts";
import { excerpt } from "./text.ts";

export function sizeOf(messages: readonly Message[]): number {
  let chars = 0;
  for (const message of messages) {
    if (message.role === "user") chars += message.text.length;
    else if (message.role === "tool") for (const { text } of message.results) chars += text.length;
    else for (const part of message.parts) chars += (part.type === "call" ? part.input : part.text).length;
  }
  return chars;
}

export function textOf(parts: readonly ReplyPart[]): string {
  return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}

/** The results of one reply's calls, in the order of the calls whatever the order in which they ended. */
export function resultsMessage(calls: readonly CallState[], resultChars: number): Message {
  return {
    role: "tool",
    results: calls.map((call) => ({
      id: call.owner.kind === "thread" ? call.owner.partId : call.id,
      name: call.tool,
      ok: call.outcome?.ok ?? false,
      text: spill(resultText(call), resultChars, call.id),
    })),
  };
}

export function compactedMessages(
  thread: ThreadState,
  { keep, resultChars, content }: EventOf<"thread:compact">,
): Message[] {
  const digest = content.length > 0 ? ["Your earlier steps, shortened to save space:", ...content].join("\n") : "";
  const latestResults = thread.messages.findLast(({ role }) => role === "tool");
  const kept = thread.messages.slice(thread.messages.length - keep).map((message): Message => {
    if (message.role !== "tool" || resultChars === thread.context.resultChars) return message;
    if (message === latestResults && thread.calls.length > 0) return resultsMessage(thread.calls, resultChars);
    return {
      role: "tool",
      results: message.results.map((result) => ({ ...result, text: excerpt(result.text, resultChars) })),
    };
  });
  return [{ role: "user", text: `${thread.goal}\n\n${digest}`.trimEnd() }, ...kept];
}
