import { expect, onTestFinished, test } from "vitest";
import { resolveEndpoint } from "../../src/adapters/models/endpoint.ts";
import { createHttp } from "../../src/adapters/models/http.ts";
import { createModel } from "../../src/adapters/models/model.ts";
import type { Message } from "../../src/domain/ports/model.ts";
import { startModelServer } from "../support/model-server.ts";
import { after, ask, type Body, KEY, served, sse, task, tool } from "./support.ts";

const block = (index: number, content_block: object, ...deltas: object[]) => [
  { type: "content_block_start", index, content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  { type: "content_block_stop", index },
];
const claude = [
  {
    type: "message_start",
    message: { id: "m", usage: { input_tokens: 100, cache_read_input_tokens: 1000, cache_creation_input_tokens: 200 } },
  },
  ...block(
    0,
    { type: "thinking", thinking: "" },
    { type: "thinking_delta", thinking: "Hmm" },
    { type: "signature_delta", signature: "signed" },
  ),
  ...block(1, { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: {} }),
  ...block(2, { type: "tool_use", id: "toolu_1", name: "read", input: {} }),
  { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { output_tokens: 10 } },
  { type: "message_stop" },
];
const gemini = (parts: object[], finishReason?: string) => ({ candidates: [{ content: { parts }, finishReason }] });
const chat = (delta: object, finish_reason?: string) => ({ choices: [{ delta, finish_reason }] });

const foreign: Message[] = [
  ...after("compatible/other", {
    parts: [
      { type: "reasoning", text: "private", meta: { anthropic: { signature: "private" } } },
      { type: "text", text: "" },
      {
        type: "call",
        id: "functions.read:0",
        name: "read",
        input: '{"pa',
        meta: { google: { thoughtSignature: "private" } },
      },
    ],
  }),
  { role: "assistant", model: "compatible/other", parts: [] },
  task,
];

test("Anthropic: signatures return, the prompt is cached, and cached tokens are priced", async () => {
  const { model, requests } = await served("anthropic/claude-sonnet-4-6", () => sse(...claude));
  const reply = await ask(model, { tools: [tool("read")] });
  expect(reply.parts.filter((part) => part.type === "call")).toMatchObject([{ id: "toolu_1", input: "{}" }]);
  expect(reply).toMatchObject({ usage: { input: 1300, cachedInput: 1000, output: 10 }, window: 1_000_000 });
  expect(reply.usd).toBeCloseTo((100 * 3 + 1000 * 0.3 + 200 * 3.75 + 10 * 15) / 1e6, 9);

  await ask(model, { messages: after(model.name, reply) });
  const { system, messages } = requests[1];
  expect(messages[1].content[0]).toEqual({ type: "thinking", thinking: "Hmm", signature: "signed" });
  for (const part of [system[0], messages[2].content[0]]) expect(part.cache_control).toEqual({ type: "ephemeral" });
});

test("Anthropic takes another model's history, without its reasoning", async () => {
  const { model, requests } = await served("anthropic/any", () => sse(...claude));
  await ask(model, { messages: foreign });
  const [, call, result] = requests[0].messages;
  expect(call.content).toEqual([{ type: "tool_use", id: expect.stringMatching(/^\w{9}$/), name: "read", input: {} }]);
  expect(result.content).toMatchObject([{ tool_use_id: call.content[0].id }, { text: "Fix it" }]);
});

test("Gemini gets whole schemas, its own signatures, and a stand-in for another model's", async () => {
  const call = { functionCall: { name: "read", args: { a: 1 } }, thoughtSignature: "signed" };
  const { model, requests } = await served("google/gemini-3.8-flash", () => sse(gemini([call], "STOP")));
  const schema = {
    type: "object",
    properties: { self: { $ref: "#" }, map: { type: "object", additionalProperties: {} } },
  };
  const reply = await ask(model, { tools: [tool("read", { $schema: "x", ...schema })] });
  expect(requests[0].tools[0].functionDeclarations[0].parametersJsonSchema).toEqual(schema);
  await ask(model, { messages: after(model.name, reply) });
  expect(requests[1].contents[1].parts).toMatchObject([call]);
  await ask(model, { messages: foreign });
  expect(requests[2].contents[1].parts).toMatchObject([{ thoughtSignature: "skip_thought_signature_validator" }]);
});

test("OpenAI's own service is called statelessly, and gets its encrypted reasoning back", async () => {
  const reasoning = { type: "reasoning", id: "rs_1", encrypted_content: "sealed" };
  const call = {
    type: "function_call",
    id: "fc_1",
    call_id: "call_1",
    name: "read",
    arguments: "{}",
    status: "completed",
  };
  const events = [reasoning, call].flatMap((item, output_index) =>
    ["added", "done"].map((stage) => ({ type: `response.output_item.${stage}`, output_index, item })),
  );
  const end = { type: "response.completed", response: { usage: { input_tokens: 9, output_tokens: 4 } } };
  const { url, requests } = await startModelServer<Body>((_, { index }) => sse(...events, ...(index ? [] : [end])));
  const http = createHttp({});
  onTestFinished(http.close);
  const model = createModel({ ...resolveEndpoint("openai/gpt-6.1-sol", { OPENAI_API_KEY: KEY }, {}), url }, http);

  const reply = await ask(model, { tools: [tool("read")] });
  expect(requests[0]).toMatchObject({
    store: false,
    include: ["reasoning.encrypted_content"],
    tools: [{ strict: false }],
  });
  await expect(ask(model, { messages: after(model.name, reply) })).rejects.toMatchObject({ kind: "transient" });
  expect(requests[1].input.slice(2)).toMatchObject([
    reasoning,
    { call_id: "call_1" },
    { call_id: "call_1", output: "done" },
  ]);
});

test("a chat server gets its reasoning back in the fields that it used", async () => {
  const detail = { type: "reasoning.text", index: 0 };
  const extra_content = { google: { thought_signature: "signed" } };
  const { model, requests } = await served("compatible/org/model:free", () =>
    sse(
      chat({ reasoning: "Hm", reasoning_details: [{ ...detail, text: "Hm" }] }),
      chat({ reasoning: "m", reasoning_details: [{ ...detail, text: "m", signature: "s" }] }),
      chat({ tool_calls: [{ id: "c", function: { name: "read", arguments: "" }, extra_content }] }, "tool_calls"),
    ),
  );
  const reply = await ask(model);
  expect(reply.usage.input).toBeGreaterThan(10);
  await ask(model, { messages: after(model.name, reply) });
  expect(requests[1].model).toBe("org/model:free");
  expect(requests[1].messages[2]).toEqual({
    role: "assistant",
    content: null,
    reasoning: "Hmm",
    reasoning_details: [{ ...detail, text: "Hmm", signature: "s" }],
    tool_calls: [{ id: "c", type: "function", function: { name: "read", arguments: "{}" }, extra_content }],
  });
});

test("any tool name becomes a distinct valid one, and comes back", async () => {
  const names = ["a.b", "a_b", "9", `${"x".repeat(69)}1`, `${"x".repeat(69)}2`];
  const { model, requests } = await served("compatible/m", ({ tools }) => ({
    calls: tools.map((offered: Body) => ({ name: offered.function.name, args: {}, id: "same" })),
  }));
  const { parts } = await ask(model, { tools: names.map((name) => tool(name)), messages: [task, task] });
  expect(parts).toMatchObject(names.map((name) => ({ name })));
  expect(new Set(parts.map((part) => part.type === "call" && part.id)).size).toBe(5);
  for (const { function: offered } of requests[0].tools) {
    expect(offered.name).toMatch(/^[a-zA-Z_][\w-]{0,63}$/);
    expect(offered.parameters).toEqual({ type: "object", properties: {} });
  }
  expect(requests[0].messages.slice(1)).toEqual([{ role: "user", content: "Fix it\n\nFix it" }]);
});

test.each([
  ["anthropic/m", sse(...claude.slice(0, -2))],
  ["google/m", sse(gemini([{ text: "Half" }]))],
  ["google/m", sse(gemini([], "MALFORMED_FUNCTION_CALL"))],
  ["compatible/m", sse(chat({ content: "Half" }))],
  ["compatible/m", sse(chat({ content: "Half" }, "abort"))],
])("%s: a reply with no known ending is no answer", async (name, answer) => {
  await expect(ask((await served(name, () => answer)).model)).rejects.toMatchObject({ kind: "transient" });
});

test.each([
  ["openai/m", sse(chat({ refusal: "No." }, "stop")), "No."],
  ["google/m", sse({ promptFeedback: { blockReason: "SAFETY" } }), "The provider declined to answer (SAFETY)."],
])("%s: a refusal says why", async (name, answer, text) => {
  expect(await ask((await served(name, () => answer)).model)).toMatchObject({ finish: "refusal", parts: [{ text }] });
});

test("Claude's reasoning is left out once what came before it has changed, and later reasoning is kept", async () => {
  const prefixOf = ({ tools, messages }: Body, end: number) =>
    JSON.stringify([tools, messages.slice(0, end)], (key, value) => (key === "cache_control" ? undefined : value));
  const thoughts = ({ messages }: Body) =>
    messages.flatMap(({ content }: Body, at: number) =>
      content[0].type === "thinking" ? [{ at, signature: content[0].signature }] : [],
    );
  const message =
    "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.";
  const { model, requests } = await served("anthropic/claude-sonnet-5-5", (body) => {
    if (thoughts(body).some(({ at, signature }: Body) => signature !== prefixOf(body, at)))
      return { status: 400, body: { type: "error", error: { type: "invalid_request_error", message } } };
    const signature = JSON.stringify(prefixOf(body, body.messages.length));
    return sse(...JSON.parse(JSON.stringify(claude).replace('"signed"', () => signature)));
  });
  const messages = [task];
  const [one, two] = [[tool("read")], [tool("read"), tool("more")]];
  for (const tools of [one, one, two, two, two])
    messages.push(...after(model.name, await ask(model, { messages, tools })).slice(1));
  expect(requests.map((body) => thoughts(body).length)).toEqual([0, 1, 2, 0, 1, 2]);
  expect(requests.at(-1).messages).toHaveLength(9);
});

test("a signature that Gemini refuses gives way to the stand-in, and a refusal of that is final", async () => {
  const call = { functionCall: { name: "read", args: {} }, thoughtSignature: "signed" };
  const { model, requests } = await served("google/gemini-3.8-flash", (_, { index }) =>
    index ? { status: 400, body: { error: { message: "Corrupted thought signature." } } } : sse(gemini([call], "STOP")),
  );
  const messages = after(model.name, await ask(model));
  await expect(ask(model, { messages })).rejects.toMatchObject({ kind: "rejected" });
  const sent = requests.slice(1).map(({ contents }) => contents[1].parts[0].thoughtSignature);
  expect(sent).toEqual(["signed", "skip_thought_signature_validator"]);
});

test.each([
  [{ cost: 0.25, cost_details: { upstream_inference_cost: 0.25 } }, 0.25],
  [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 5 } }, 5.25],
])("OpenRouter is told to cache and to drop nothing, and its charge is the cost: %j", async (charge, usd) => {
  const usage = { prompt_tokens: 9, completion_tokens: 1, ...charge };
  const { url, requests } = await startModelServer<Body>(() => sse({ ...chat({ content: "Hi" }, "stop"), usage }));
  const http = createHttp({});
  onTestFinished(http.close);
  const send = await http.fetchFor(url);
  const toLoopback = {
    ...http,
    fetchFor: async () => (_: unknown, init?: RequestInit) => send(`${url}/chat/completions`, init),
  };
  const providers = { compatible: { url: "https://openrouter.ai/api/v1" } };
  const model = createModel(resolveEndpoint("compatible/anthropic/unlisted", {}, providers), toLoopback);
  expect((await ask(model)).usd).toBe(usd);
  expect(requests[0]).toMatchObject({
    cache_control: { type: "ephemeral" },
    plugins: [{ id: "context-compression", enabled: false }],
  });
});

test("writing to the cache is priced over chat completions too", async () => {
  const usage = { prompt_tokens: 1000, completion_tokens: 0, prompt_tokens_details: { cache_write_tokens: 1000 } };
  const { model } = await served("openai/gpt-6.1-sol", () => sse({ ...chat({ content: "Hi" }, "stop"), usage }));
  expect((await ask(model)).usd).toBeCloseTo((1000 * 2.5) / 1e6, 9);
});
