import { type ChatRequest, Ollama, type Message as OllamaMessage, type Tool } from "ollama/browser";
import { messageOf } from "../../../domain/errors.ts";
import { type Message, ModelError, type ModelRequest, type ReplyPart } from "../../../domain/ports/model.ts";
import { type Attempt, type Backend, unfinished, type WireReply } from "../attempt.ts";
import type { Endpoint } from "../endpoint.ts";
import { toModelError } from "../errors.ts";
import { argumentsOf, estimateTokens, historyTranslator } from "../history.ts";
import { HttpFailure } from "../http.ts";
import { wireTool } from "../tools.ts";

/** A window costs memory, and changing it reloads the model. So it starts at a working size, doubles, and stays. */
const FIRST_WINDOW_TOKENS = 16_384;
const ROOM_FOR_REPLY_TOKENS = 2_048;
/** Ollama sets no limit on a reply, so a model that loops would go on until its window is full. */
const MAX_SAME_CALLS = 3;
const OUT_OF_MEMORY = /requires more (system )?memory|out of memory|unable to allocate/i;

interface Facts {
  takesTools: boolean;
  /** The most that `num_ctx` may grow to. */
  maxTokens: number;
  numCtx: number;
  /** The largest `num_ctx` that the server has managed. */
  provenTokens: number;
}

/** The client takes no signal of its caller's, so each attempt has a client whose `fetch` does. */
function clientFor({ url, key }: Endpoint, send: typeof fetch, { signal }: Attempt): Ollama {
  const headers: Record<string, string> = key ? { Authorization: `Bearer ${key}` } : {};
  return new Ollama({ host: url, headers, fetch: (target, init) => send(target, { ...init, signal }) });
}

async function describe(client: Ollama, { id, override }: Endpoint): Promise<Facts> {
  const shown = await client.show({ model: id });
  // Typed as a Map, but a plain object.
  const info: Record<string, unknown> = { ...shown.model_info };
  const trained = Number(info[`${info["general.architecture"]}.context_length`]) || undefined;
  const preferred = Number(/^num_ctx\s+(\d+)/m.exec(shown.parameters ?? "")?.[1]) || FIRST_WINDOW_TOKENS;
  const maxTokens = Math.min(override.contextWindow ?? trained ?? preferred, trained ?? Number.POSITIVE_INFINITY);
  // Older servers list no capabilities, and say so themselves when they are given tools.
  const takesTools = shown.capabilities?.includes("tools") ?? true;
  return { takesTools, maxTokens, numCtx: Math.min(preferred, maxTokens), provenTokens: 0 };
}

function ollamaMessages(message: Message): OllamaMessage[] {
  if (message.role === "user") return [{ role: "user", content: message.text }];
  if (message.role === "tool") {
    return message.results.map(({ id, name, text }) => ({
      role: "tool",
      content: text,
      tool_name: name,
      tool_call_id: id,
    }));
  }
  const textOf = (type: "text" | "reasoning"): string =>
    message.parts.map((part) => (part.type === type ? part.text : "")).join("");
  const calls = message.parts.flatMap((part) =>
    part.type === "call" ? [{ id: part.id, function: { name: part.name, arguments: argumentsOf(part.input) } }] : [],
  );
  return [
    { role: "assistant", content: textOf("text"), thinking: textOf("reasoning") || undefined, tool_calls: calls },
  ];
}

function ollamaTools({ tools }: ModelRequest): Tool[] {
  return tools.map(wireTool).map(({ name, description, inputSchema }) => ({
    type: "function",
    function: { name, description, parameters: inputSchema },
  }));
}

async function chat(client: Ollama, body: ChatRequest, endpoint: Endpoint, attempt: Attempt): Promise<WireReply> {
  const reasoning = { type: "reasoning" as const, text: "" };
  const text = { type: "text" as const, text: "" };
  const parts: ReplyPart[] = [reasoning, text];
  // Without these two, which the client does not type, Ollama drops what does not fit and answers anyway.
  const strict = { ...body, stream: true as const, truncate: false, shift: false };
  attempt.thinking();
  for await (const chunk of await client.chat(strict)) {
    // Ollama holds a tool call back until it is whole, so with tools any silence may be a long one.
    if (body.tools?.length) attempt.thinking();
    else attempt.flowing();
    const { content = "", thinking = "", tool_calls: calls = [] } = chunk.message ?? {};
    reasoning.text += thinking;
    text.text += content;
    if (content) attempt.onText(content);
    for (const call of calls) {
      const id = "id" in call && typeof call.id === "string" ? call.id : "";
      const made = { name: call.function.name, input: JSON.stringify(call.function.arguments ?? {}) };
      parts.push({ type: "call", id, ...made });
      const same = parts.filter((part) => part.type === "call" && part.name === made.name && part.input === made.input);
      if (same.length > MAX_SAME_CALLS)
        throw new ModelError("transient", `${endpoint.name} kept writing the same call of ${made.name} in one reply.`);
    }
    if (!chunk.done) continue;
    if (chunk.done_reason !== "stop" && chunk.done_reason !== "length") throw unfinished(endpoint, chunk.done_reason);
    const cachedInput = "prompt_eval_cached_count" in chunk ? Number(chunk.prompt_eval_cached_count) : 0;
    const usage = { input: chunk.prompt_eval_count ?? 0, cachedInput, output: chunk.eval_count ?? 0 };
    return { parts, finish: chunk.done_reason === "stop" ? "complete" : "length", usage };
  }
  throw unfinished(endpoint);
}

function growTo(facts: Facts, tokens: number): void {
  while (facts.numCtx < Math.min(tokens, facts.maxTokens)) facts.numCtx = Math.min(facts.numCtx * 2, facts.maxTokens);
}

export function ollamaBackend(endpoint: Endpoint, send: typeof fetch, known?: Facts): Backend {
  const history = historyTranslator(endpoint.name, ollamaMessages);
  let described = known;
  return async (request, attempt) => {
    const client = clientFor(endpoint, send, attempt);
    const facts = described ?? (await describe(client, endpoint));
    described = facts;
    if (request.tools.length > 0 && !facts.takesTools) {
      described = undefined;
      const fix = "Choose a model from https://ollama.com/search?c=tools";
      throw new ModelError("rejected", `${endpoint.name} does not take tools, which Reeve needs. ${fix}`);
    }
    const system = request.system.trim() ? [{ role: "system", content: request.system }] : [];
    const messages = [...system, ...history(request.messages).flat()];
    if (facts.numCtx < facts.maxTokens) growTo(facts, estimateTokens(request) + ROOM_FOR_REPLY_TOKENS);
    for (;;) {
      const { numCtx } = facts;
      const options = { num_ctx: numCtx, num_predict: endpoint.override.maxOutputTokens };
      try {
        const body = { model: endpoint.id, messages, tools: ollamaTools(request), options };
        const reply = await chat(client, body, endpoint, attempt);
        facts.provenTokens = Math.max(facts.provenTokens, numCtx);
        // A reply that the window cut off will have room when it is asked for again.
        growTo(facts, reply.usage.input + reply.usage.output + ROOM_FOR_REPLY_TOKENS);
        return { ...reply, window: facts.maxTokens };
      } catch (error) {
        const failure = toModelError(error, endpoint);
        if (failure.kind === "context" && numCtx < facts.maxTokens) {
          growTo(facts, numCtx + 1);
        } else if (OUT_OF_MEMORY.test(messageOf(failure)) && facts.provenTokens > 0 && facts.provenTokens < numCtx) {
          // The machine's limit is lower than the model's, so compaction has to take over from here.
          facts.numCtx = facts.maxTokens = facts.provenTokens;
        } else {
          throw failure;
        }
      }
    }
  };
}

/** The native backend for the Ollama whose /v1 route `endpoint` names, unless a gateway hides that API. */
export async function findOllamaBehind(
  endpoint: Endpoint,
  send: typeof fetch,
  attempt: Attempt,
): Promise<Backend | undefined> {
  const native = { ...endpoint, url: endpoint.url.replace(/\/v1$/, "") };
  try {
    return ollamaBackend(native, send, await describe(clientFor(native, send, attempt), native));
  } catch (error) {
    if (error instanceof HttpFailure && error.status < 500) return undefined;
    throw error;
  }
}
