import { isJsonObject, type JsonObject, sha256 } from "../../domain/json.ts";
import type { Message, ModelRequest, ReplyPart } from "../../domain/ports/model.ts";
import { wireName } from "./tools.ts";

/** Providers refuse empty text, and half of a surrogate pair, which cutting a long result can leave. */
function sendable(text: string, ifEmpty: string): string {
  return text.trim() ? text.replace(/\p{Surrogate}/gu, "\ufffd") : ifEmpty;
}

/** Arguments go back as an object or the request is refused. The call's result tells the model what was wrong. */
export function argumentsOf(input: string): JsonObject {
  try {
    const parsed: unknown = JSON.parse(input);
    return isJsonObject(parsed) ? parsed : {};
  } catch {
    return {};
  }
}

/**
 * Another model's ids may be too long, hold other characters or repeat from turn to turn.
 * Nine letters and digits is all that the strictest provider, Mistral, takes.
 */
function callId(id: string, foreignTurn: number | undefined): string {
  return foreignTurn === undefined ? id : sha256(`${foreignTurn} ${id}`).slice(0, 9);
}

function portablePart(part: ReplyPart, foreignTurn: number | undefined): ReplyPart[] {
  const own = foreignTurn === undefined;
  const meta = own ? part.meta : undefined;
  switch (part.type) {
    case "reasoning":
      return own ? [part] : [];
    case "text":
      return part.text.trim() ? [{ type: "text", text: sendable(part.text, ""), meta }] : [];
    case "call":
      return [{ type: "call", id: callId(part.id, foreignTurn), name: wireName(part.name), input: part.input, meta }];
  }
}

/** The message as any provider accepts it, or nothing if it says nothing. */
function portable(message: Message, foreignTurn: number | undefined): Message | undefined {
  switch (message.role) {
    case "user":
      return { role: "user", text: sendable(message.text, "(empty)") };
    case "assistant": {
      const parts = message.parts.flatMap((part) => portablePart(part, foreignTurn));
      return parts.some((part) => part.type !== "reasoning") ? { ...message, parts } : undefined;
    }
    case "tool": {
      const results = message.results.map(({ id, name, ok, text }) => ({
        id: callId(id, foreignTurn),
        name: wireName(name),
        ok,
        text: sendable(text, "(no output)"),
      }));
      return results.length > 0 ? { role: "tool", results } : undefined;
    }
  }
}

/** Makes a function that turns history into one model's wire messages, translating each message only once. */
export function historyTranslator<Wire>(
  modelName: string,
  translate: (message: Message) => Wire,
): (messages: readonly Message[]) => Wire[] {
  const cache = new WeakMap<Message, { foreignTurn: number | undefined; clean?: Message; wire?: Wire }>();
  return (messages) => {
    const history: Wire[] = [];
    let foreignTurn: number | undefined;
    let userText: string | undefined;
    for (const [index, message] of messages.entries()) {
      if (message.role === "assistant") foreignTurn = message.model === modelName ? undefined : index;
      let entry = cache.get(message);
      if (!entry || entry.foreignTurn !== foreignTurn) {
        const clean = portable(message, foreignTurn);
        entry = { foreignTurn, clean, wire: clean && translate(clean) };
        cache.set(message, entry);
      }
      const { clean, wire } = entry;
      if (!clean || !wire) continue;
      if (clean.role === "user" && userText !== undefined) {
        // Many chat templates insist that roles alternate.
        userText += `\n\n${clean.text}`;
        history[history.length - 1] = translate({ role: "user", text: userText });
      } else {
        userText = clean.role === "user" ? clean.text : undefined;
        history.push(wire);
      }
    }
    return history;
  };
}

export function estimateTokens(value: ModelRequest | ReplyPart[]): number {
  return Math.ceil(JSON.stringify(value).length / 4);
}
