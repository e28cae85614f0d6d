import { expect, test } from "vitest";
import { ask, type Body, served, sse, tool } from "./support.ts";

const shown = (capabilities: string[]) => ({
  status: 200,
  body: { capabilities, model_info: { "general.architecture": "llama", "llama.context_length": 40_000 } },
});
const message = { content: "Hi", tool_calls: [{ function: { name: "read", arguments: { a: 1 } } }] };
const done = { status: 200, body: { message, done: true, done_reason: "stop", prompt_eval_count: 9, eval_count: 2 } };
const tooLong = { status: 400, body: { error: "the input length exceeds the context length" } };

async function ollama(answer: (numCtx: number) => typeof done | typeof tooLong, capabilities = ["tools"]) {
  const server = await served("ollama/m", (body) =>
    body.messages ? answer(body.options.num_ctx) : shown(capabilities),
  );
  return { ...server, windows: () => server.requests.flatMap((body: Body) => body.options?.num_ctx ?? []) };
}

test("the window grows on overflow and stays, and nothing may be dropped", async () => {
  const { model, requests, windows } = await ollama((numCtx) => (numCtx < 30_000 ? tooLong : done));
  expect(await ask(model, { tools: [tool("read")] })).toMatchObject({
    parts: [{ text: "Hi" }, { id: expect.stringMatching(/.+/), name: "read", input: '{"a":1}' }],
    usage: { input: 9, output: 2 },
    usd: null,
    window: 40_000,
  });
  await ask(model);
  expect(windows()).toEqual([16_384, 32_768, 32_768]);
  expect(requests[1]).toMatchObject({ truncate: false, shift: false });
});

test("past the model's window it is a context error", async () => {
  const { model, windows } = await ollama(() => tooLong);
  await expect(ask(model)).rejects.toMatchObject({ kind: "context" });
  expect(windows()).toEqual([16_384, 32_768, 40_000]);
});

test("a window that the machine cannot hold is a context error too", async () => {
  const noMemory = { status: 500, body: { error: "model requires more system memory" } };
  let small = done as typeof done | typeof tooLong;
  const { model } = await ollama((numCtx) => (numCtx > 16_384 ? noMemory : small));
  await ask(model);
  small = tooLong;
  await expect(ask(model)).rejects.toMatchObject({ kind: "context" });
});

test("a model without tools is named as such", async () => {
  const { model } = await ollama(() => done, ["completion"]);
  await expect(ask(model, { tools: [tool("read")] })).rejects.toThrow("ollama/m does not take tools");
});

test("a compatible server that is Ollama is asked again through the API that drops nothing", async () => {
  const paths: unknown[] = [];
  const { model } = await served("compatible/m", (_, { request: { url } }) => {
    paths.push(url);
    if (url === "/api/show") return shown(["tools"]);
    if (url === "/api/chat") return done;
    return sse({ system_fingerprint: "fp_ollama", choices: [{ delta: { content: "Lost" }, finish_reason: "stop" }] });
  });
  expect((await ask(model, { system: "word ".repeat(5000) })).parts[0]).toEqual({ type: "text", text: "Hi" });
  await ask(model);
  expect(paths).toEqual(["/v1/chat/completions", "/api/show", "/api/chat", "/api/chat"]);
});

test("tokens that Ollama had cached are counted as such", async () => {
  const cached = { ...done, body: { ...done.body, prompt_eval_cached_count: 7 } };
  expect((await ask((await ollama(() => cached)).model)).usage).toEqual({ input: 9, cachedInput: 7, output: 2 });
});

test("a reply that makes one call over and over is given up, and one with many different calls is not", async () => {
  const calling = (values: number[]) => {
    const calls = values.map((a) => ({ function: { name: "read", arguments: { a } } }));
    return ollama(() => ({ ...done, body: { ...done.body, message: { content: "", tool_calls: calls } } }));
  };
  expect((await ask((await calling([1, 2, 3, 4, 1])).model)).parts).toHaveLength(5);
  await expect(ask((await calling([1, 2, 1, 2, 1, 2, 1])).model)).rejects.toMatchObject({
    kind: "transient",
    message: "ollama/m kept writing the same call of read in one reply.",
  });
});
