import type { Message } from "../../domain/ports/model.ts";
import type { Backend } from "./attempt.ts";
import { refusesSignature } from "./errors.ts";

type Reply = Extract<Message, { role: "assistant" }>;

function isSigned(message: Message): message is Reply {
  return message.role === "assistant" && message.parts.some((part) => part.meta);
}

function withoutReasoning(message: Reply): Reply {
  const parts = message.parts.flatMap(({ meta: _, ...part }) => (part.type === "reasoning" ? [] : [part]));
  return { ...message, parts };
}

/**
 * Claude signs its reasoning over all that came before it, so compaction, a newly offered tool or a redaction voids the
 * signature. OpenAI's and Gemini's can lapse with a change of key. Such a request is refused before anything is
 * generated, and is sent again without the reasoning so far. That stays out, so that later signatures hold.
 */
export function outlastingSignatures(backend: Backend): Backend {
  let unsigned: WeakMap<Message, Message> | undefined;
  const send: Backend = (request, attempt) =>
    backend(
      unsigned
        ? { ...request, messages: request.messages.map((message) => unsigned?.get(message) ?? message) }
        : request,
      attempt,
    );
  return (request, attempt) =>
    send(request, attempt).catch((error) => {
      if (!refusesSignature(error)) throw error;
      const signed = request.messages.filter(isSigned).filter((message) => !unsigned?.has(message));
      if (signed.length === 0) throw error;
      unsigned ??= new WeakMap();
      for (const message of signed) unsigned.set(message, withoutReasoning(message));
      return send(request, attempt);
    });
}
