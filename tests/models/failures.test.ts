import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { resolveEndpoint } from "../../src/adapters/models/endpoint.ts";
import { toModelError } from "../../src/adapters/models/errors.ts";
import { HttpFailure } from "../../src/adapters/models/http.ts";
import { chatEvent } from "../support/model-server.ts";
import { ask, KEY, openModels, served, sse } from "./support.ts";

test.each([
  ["openai/m", 401, { message: `Incorrect API key provided: ${KEY}` }, "rejected", "refused the key in TEAM_KEY"],
  ["google/m", 400, { message: "API key not valid." }, "rejected", "refused the key in TEAM_KEY"],
  ["openai/m", 429, { message: "Pay up", code: "insufficient_quota" }, "rejected", "out of credit"],
  ["google/m", 429, { message: "You exceeded your current quota" }, "transient", "rate limited"],
  [
    "anthropic/m",
    429,
    { message: "Cap", details: { error_code: "enforced_spend_limit_reached" } },
    "rejected",
    "credit",
  ],
  ["openai/m", 429, { message: "Cap", code: "project_spend_limit_exceeded" }, "rejected", "out of credit"],
  ["openai/m", 429, { message: "Empty", code: "credit_balance_exhausted" }, "rejected", "out of credit"],
  ["compatible/m", 400, { message: "Please reduce the length of the messages or completion." }, "context", "too long"],
  ["compatible/m", 400, { message: "prompt token count of 9 exceeds the limit of 8" }, "context", "too long"],
  ["anthropic/m", 529, { message: "Overloaded" }, "transient", "overloaded"],
  ["compatible/m", 502, "Bad gateway", "transient", "HTTP 502"],
  ["anthropic/m", 404, { message: "model: m" }, "rejected", "m was not found"],
  ["anthropic/m", 400, { message: "prompt is too long: 9 tokens > 8 maximum" }, "context", "too long"],
  ["openai/m", 400, { message: "Too much", code: "context_length_exceeded" }, "context", "too long"],
  ["google/m", 400, { message: "The input token count (9) exceeds the maximum" }, "context", "too long"],
  ["compatible/m", 400, { message: "the request exceeds the available context size" }, "context", "too long"],
  ["compatible/m", 400, { message: "This model's maximum context length is 8 tokens" }, "context", "too long"],
  ["ollama/m", 404, "model 'm' not found", "rejected", "ollama pull m"],
  ["anthropic/m", 200, { type: "overloaded_error", message: "Overloaded" }, "transient", "overloaded"],
  ["compatible/m", 200, { code: 400, message: "Context size has been exceeded" }, "context", "too long"],
  ["google/m", 200, { code: 503, message: "Try later" }, "transient", "Try later"],
])("%s answers %i %j", async (name, status, error, kind, words) => {
  const { model } = await served(name, () =>
    status === 200 ? sse({ type: "error", error }) : { status, body: { error } },
  );
  const failure = await ask(model).catch((thrown) => thrown);
  expect(failure).toMatchObject({ kind, message: expect.stringContaining(words) });
  expect(failure.message).not.toContain(KEY);
});

test.each([
  [{ "retry-after": "7" }, "", 7000],
  [{ "retry-after": "7", "retry-after-ms": "250" }, "", 250],
  [{ "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" }, "", 0],
  [{}, { error: { details: [{ retryDelay: "1.5s" }] } }, 1500],
  [{}, { error: { message: "Please try again in 799ms." } }, 799],
  [{}, { error: { message: "Please try again in 1m6.5s." } }, 66_500],
  [{}, { error: { message: "Please retry after 6 seconds." } }, 6000],
  [{}, "", undefined],
])("a rate limit with %j %j", async (headers, body, retryAfterMs) => {
  const { model } = await served("compatible/m", () => ({ status: 429, headers, body }));
  await expect(ask(model)).rejects.toMatchObject({ kind: "transient", retryAfterMs });
});

test("a rate limit in mid-stream is waited out for as long as it says", async () => {
  const error = { code: "rate_limit_exceeded", message: "Rate limit reached. Please try again in 6.2s." };
  const { model } = await served("compatible/m", () => sse({ error }));
  await expect(ask(model)).rejects.toMatchObject({ kind: "transient", retryAfterMs: 6200 });
});

test("four waits outlast a provider's minute when it does not say how long to wait", () => {
  const endpoint = resolveEndpoint("openai/m", { OPENAI_API_KEY: KEY }, {});
  expect(toModelError(new HttpFailure(429, {}, "Slow down"), endpoint).retryAfterMs).toBe(15_000);
});

test("a reply that ends only to say that the window is full is a context error", async () => {
  const choices = [{ delta: {}, finish_reason: "model_context_window_exceeded" }];
  await expect(ask((await served("compatible/m", () => sse({ choices }))).model)).rejects.toMatchObject({
    kind: "context",
  });
});

test("a refused connection names the URL", async () => {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  await once(server.close(), "close");
  const model = openModels({ providers: { compatible: { url } } }).get("compatible/m");
  await expect(ask(model)).rejects.toThrow(`The connection to ${url} for compatible/m was refused`);
});

test("a slow first token is waited for, and a stall after it is not", async () => {
  const { model } = await served(
    "compatible/m",
    async (_, { response }) => {
      response.write(chatEvent({ role: "assistant", content: "" }));
      await setTimeout(150);
      response.write(chatEvent({ content: "Half" }));
    },
    { timeouts: { stallMs: 30 } },
  );
  const shown: string[] = [];
  const asking = ask(model, {}, { onText: (delta) => shown.push(delta) });
  await expect(asking).rejects.toMatchObject({ kind: "transient", message: expect.stringContaining("stalled") });
  expect(shown).toEqual(["Half"]);
});

test("a connection lost in mid-reply is transient", async () => {
  const { model } = await served("compatible/m", (_, { response }) => {
    response.write(chatEvent({ content: "Half" }), () => response.destroy());
  });
  await expect(ask(model)).rejects.toMatchObject({ kind: "transient" });
});

test.each(["compatible/m", "anthropic/m", "google/m", "ollama/m"])(
  "aborting %s closes the connection",
  async (name) => {
    const stop = new AbortController();
    let closed: Promise<unknown> | undefined;
    const { model } = await served(name, (_, { response }) => {
      closed = once(response, "close");
      stop.abort(new Error("Stopped"));
    });
    await expect(ask(model, {}, { signal: stop.signal })).rejects.toThrow("Stopped");
    await closed;
  },
);

test("a remote server is reached through the proxy, and loopback never is", async () => {
  const asked: unknown[] = [];
  const proxy = createServer().on("connect", (request, socket) => {
    asked.push(request.url);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const address = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const env = { HTTPS_PROXY: address, HTTP_PROXY: address };
  const remote = openModels({ env, providers: { compatible: { url: "https://model.invalid/v1" } } });
  await expect(ask(remote.get("compatible/m"))).rejects.toThrow(/proxy/i);
  await ask((await served("compatible/m", () => ({ text: "Hi" }), { env })).model);
  expect(asked).toEqual(["model.invalid:443"]);
});
