import { compactedMessages, sizeOf } from "../../domain/conversation.ts";
import type { EventOf } from "../../domain/events.ts";
import type { Message } from "../../domain/ports/model.ts";
import type { ThreadState } from "../../domain/run-state.ts";
import { oneLine } from "../../domain/text.ts";

// Errs towards too many tokens, as code and JSON run denser than prose.
const CHARS_PER_TOKEN = 3;
const COMPACT_AT = 0.8;
const COMPACT_TO = 0.5;
/** Past this, long prompts cost much and help little, however large the window. */
const MAX_WORKING_TOKENS = 250_000;
const MIN_RESULT_CHARS = 500;

/** The size in characters to bring the messages down to, or undefined while they fit. */
export function compactionTarget({ context }: ThreadState): number | undefined {
  const { chars, counted = { chars: 0, tokens: 0 }, window, refusedAtChars = Number.POSITIVE_INFINITY } = context;
  if (context.overflowed || chars > refusedAtChars * COMPACT_AT) return Math.min(chars, refusedAtChars) * COMPACT_TO;
  const limit = Math.min(window ?? MAX_WORKING_TOKENS, MAX_WORKING_TOKENS);
  const tokens = counted.tokens + (chars - counted.chars) / CHARS_PER_TOKEN;
  return tokens > limit * COMPACT_AT ? chars * ((limit * COMPACT_TO) / tokens) : undefined;
}

/**
 * Keeps the goal and the latest turns, and puts one line for each older step in place of the rest. It
 * calls no model, so it cannot fail, cost or invent. Undefined when nothing worthwhile can be cut.
 */
export function compact(thread: ThreadState, targetChars: number): EventOf<"thread:compact"> | undefined {
  const { messages, goal, context } = thread;
  const room = Math.max(0, targetChars - goal.length);

  // Cut only before an assistant message, so that calls and results stay paired.
  let from = messages.length;
  let keptChars = 0;
  for (let index = messages.length - 1; index > 0; index--) {
    keptChars += sizeOf(messages.slice(index, index + 1));
    if (messages[index]?.role !== "assistant") continue;
    if (keptChars > room * 0.75 && from < messages.length) break;
    from = index;
  }

  const attempt = (start: number): EventOf<"thread:compact"> | undefined => {
    const kept = messages.slice(start);
    const results = kept.flatMap((message) => (message.role === "tool" ? message.results : [])).length;
    const resultChars =
      sizeOf(kept) > room * 0.75
        ? Math.min(context.resultChars, Math.max(MIN_RESULT_CHARS, Math.floor((room * 0.6) / Math.max(1, results))))
        : context.resultChars;
    const digest = newestThatFit([...context.digest, ...messages.slice(1, start).flatMap(digestOf)], room * 0.25);
    const event = {
      type: "thread:compact",
      thread: thread.id,
      keep: kept.length,
      resultChars,
      content: digest,
    } as const;
    return sizeOf(compactedMessages(thread, event)) < context.chars * 0.9 ? event : undefined;
  };
  // The latest turn goes only when the provider has refused the prompt and nothing else is left.
  return attempt(from) ?? (context.overflowed ? attempt(messages.length) : undefined);
}

export function digestOf(message: Message): string[] {
  switch (message.role) {
    case "user":
      return [`You were told: ${oneLine(message.text, 600)}`];
    case "tool":
      return message.results.map(({ name, ok, text }) => `${name} ${ok ? "gave" : "failed"}: ${oneLine(text, 120)}`);
    case "assistant":
      return message.parts.flatMap((part) => {
        if (part.type === "call") return [`You called ${part.name} ${oneLine(part.input, 160)}`];
        return part.type === "text" && part.text.trim() ? [`You said: ${oneLine(part.text, 400)}`] : [];
      });
  }
}

export function newestThatFit(lines: readonly string[], maxChars: number): string[] {
  let chars = 0;
  const tooOld = lines.findLastIndex((line) => {
    chars += line.length + 1;
    return chars > maxChars;
  });
  return lines.slice(tooOld + 1);
}
