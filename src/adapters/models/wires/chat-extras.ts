import type { MetadataExtractor } from "@ai-sdk/openai-compatible";
import type { LanguageModelV3Message, SharedV3ProviderMetadata } from "@ai-sdk/provider";
import { isJsonObject, type Json, type JsonObject } from "../../../domain/json.ts";
import type { Message, ReplyPart } from "../../../domain/ports/model.ts";
import { sdkMessage } from "./sdk-prompt.ts";

// Servers add their own fields to chat completions. Each wants its own back, and many refuse another's.

/** The name under which the library files this wire's metadata. */
export const CHAT = "chat";

/** OpenRouter streams each signed block of reasoning in pieces, and wants it back whole. */
function addDetail(details: JsonObject[], piece: Json): void {
  if (!isJsonObject(piece)) return;
  const last = details.at(-1);
  const field = piece.type === "reasoning.summary" ? "summary" : "text";
  if (!last || piece.type === "reasoning.encrypted" || last.type !== piece.type || last.index !== piece.index) {
    details.push({ ...piece });
    return;
  }
  const given = Object.fromEntries(Object.entries(piece).filter(([, value]) => value !== null && value !== ""));
  Object.assign(last, given, { [field]: `${last[field] ?? ""}${piece[field] ?? ""}` });
}

export const extrasExtractor: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const details: JsonObject[] = [];
    let field: string | undefined;
    let fromOllama = false;
    return {
      processChunk(chunk) {
        if (!isJsonObject(chunk) || !Array.isArray(chunk.choices)) return;
        fromOllama ||= chunk.system_fingerprint === "fp_ollama";
        const delta = isJsonObject(chunk.choices[0]) ? chunk.choices[0].delta : undefined;
        if (!isJsonObject(delta)) return;
        field ??= ["reasoning_content", "reasoning"].find((name) => delta[name]);
        if (Array.isArray(delta.reasoning_details))
          for (const piece of delta.reasoning_details) addDetail(details, piece);
      },
      buildMetadata: () => ({
        server: { fromOllama },
        reasoning: { ...(field && { field }), ...(details.length > 0 && { details }) },
      }),
    };
  },
};

/** Notes on the reply's first reasoning part how the reasoning came, so that it can go back the same way. */
export function withExtras(parts: ReplyPart[], metadata: SharedV3ProviderMetadata | undefined): ReplyPart[] {
  const extras = metadata?.reasoning;
  if (!isJsonObject(extras) || Object.keys(extras).length === 0) return parts;
  const text = parts.map((part) => (part.type === "reasoning" ? part.text : "")).join("");
  return [{ type: "reasoning", text, meta: { [CHAT]: extras } }, ...parts.filter((part) => part.type !== "reasoning")];
}

function extrasOf(part: ReplyPart | undefined): JsonObject {
  const extras = part?.meta?.[CHAT];
  return isJsonObject(extras) ? extras : {};
}

export function chatMessage(message: Message, modelId: string): LanguageModelV3Message {
  if (message.role !== "assistant") return sdkMessage(message);
  const firstCall = message.parts.find((part) => part.type === "call");
  const parts = message.parts
    .filter((part) => part.type !== "reasoning")
    .map((part) => {
      // Gemini refuses a turn whose first call is unsigned, unless it bears this documented stand-in.
      const standIn = part === firstCall && /gemini/i.test(modelId) ? "skip_thought_signature_validator" : undefined;
      const thoughtSignature = extrasOf(part).thoughtSignature ?? standIn;
      return { ...part, meta: thoughtSignature ? { google: { thoughtSignature } } : undefined };
    });
  const reasoning = message.parts.find((part) => part.type === "reasoning");
  const { field, details } = extrasOf(reasoning);
  const openaiCompatible = {
    ...(reasoning?.type === "reasoning" && typeof field === "string" && { [field]: reasoning.text }),
    ...(Array.isArray(details) && { reasoning_details: details }),
  };
  return { ...sdkMessage({ ...message, parts }), providerOptions: { openaiCompatible } };
}
