import { randomBytes } from "node:crypto";
import type { Model, ModelRequest, ReplyPart, TokenUsage } from "../../domain/ports/model.ts";
import { type Backend, defaultTimeouts, runAttempt, type Timeouts, type WireReply } from "./attempt.ts";
import type { Endpoint } from "./endpoint.ts";
import { estimateTokens } from "./history.ts";
import type { Http } from "./http.ts";
import { loadTariff, type Tariff } from "./prices.ts";
import { outlastingSignatures } from "./signatures.ts";
import { reeveName } from "./tools.ts";

const BACKENDS: Record<Endpoint["wire"], () => Promise<(endpoint: Endpoint, send: typeof fetch) => Backend>> = {
  anthropic: async () => (await import("./wires/anthropic.ts")).anthropicBackend,
  responses: async () => (await import("./wires/responses.ts")).responsesBackend,
  gemini: async () => (await import("./wires/gemini.ts")).geminiBackend,
  chat: async () => (await import("./wires/chat.ts")).chatBackend,
  ollama: async () => (await import("./wires/ollama.ts")).ollamaBackend,
};

async function load(endpoint: Endpoint, http: Http): Promise<{ backend: Backend; tariff: Tariff }> {
  const [createBackend, send, tariff] = await Promise.all([
    BACKENDS[endpoint.wire](),
    http.fetchFor(endpoint.url),
    loadTariff(endpoint),
  ]);
  return { backend: outlastingSignatures(createBackend(endpoint, send)), tariff };
}

function settleParts(parts: ReplyPart[], request: ModelRequest): ReplyPart[] {
  const ids = new Set<string>();
  return parts
    .filter((part) => part.type === "call" || part.text !== "" || part.meta)
    .map((part) => {
      if (part.type !== "call") return part;
      const id = part.id && !ids.has(part.id) ? part.id : randomBytes(5).toString("hex").slice(1);
      ids.add(id);
      return { ...part, id, name: reeveName(part.name, request.tools), input: part.input.trim() ? part.input : "{}" };
    });
}

/** Some servers count nothing, and token budgets and compaction must work there too. */
function settleUsage({ usage, parts }: WireReply, request: ModelRequest): TokenUsage {
  if (usage.input > 0) return { ...usage, cachedInput: Math.min(usage.cachedInput, usage.input) };
  return { input: estimateTokens(request), cachedInput: 0, output: usage.output || estimateTokens(parts) };
}

export function createModel(endpoint: Endpoint, http: Http, timeouts: Partial<Timeouts> = {}): Model {
  const limits = { ...defaultTimeouts(endpoint), ...timeouts };
  let loading: ReturnType<typeof load> | undefined;
  return {
    name: endpoint.name,
    respond: (request, options) =>
      runAttempt(endpoint, limits, options, async (attempt) => {
        loading ??= load(endpoint, http);
        const { backend, tariff } = await loading;
        const reply = await backend(request, attempt);
        const usage = settleUsage(reply, request);
        const window = reply.window ?? tariff.window;
        return {
          parts: settleParts(reply.parts, request),
          finish: reply.finish,
          usage,
          usd: tariff.usd({ ...reply, usage }),
          ...(window !== undefined && { window }),
        };
      }),
  };
}
