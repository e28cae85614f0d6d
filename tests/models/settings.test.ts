import { expect, test } from "vitest";
import { resolveEndpoint } from "../../src/adapters/models/endpoint.ts";
import { defaultModelName } from "../../src/adapters/models/index.ts";
import { loadTariff } from "../../src/adapters/models/prices.ts";
import { ask, KEY, openModels, served } from "./support.ts";

test.each([
  ["gpt", {}, "PROVIDER/ID"],
  ["anthropic/m", {}, "Set ANTHROPIC_API_KEY"],
  ["compatible/m", {}, "needs a URL"],
  ["compatible/m", { compatible: { url: "localhost:8080" } }, "http or https URL"],
  ["openai/m", { openai: { key: "a\nb" } }, "line break"],
])("%s with %j names the fix", (name, providers, words) => {
  expect(() => openModels({ providers }).get(name)).toThrow(words);
});

test.each(["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"])("%s gives a priced default", async (variable) => {
  const env = { [variable]: KEY };
  const tariff = await loadTariff(resolveEndpoint(defaultModelName(env) ?? "", env, {}));
  expect(tariff.window).toBeGreaterThan(100_000);
  expect(tariff.usd({ parts: [], finish: "complete", usage: { input: 9, cachedInput: 0, output: 9 } })).toBeGreaterThan(
    0,
  );
});

test("a server of one's own borrows no key", () => {
  const env = { OPENAI_API_KEY: KEY, OLLAMA_API_KEY: KEY, OLLAMA_HOST: "box" };
  expect(resolveEndpoint("compatible/m", env, { compatible: { url: "http://box/v1" } }).key).toBeUndefined();
  expect(resolveEndpoint("ollama/m", env, {})).toMatchObject({ key: undefined, url: "http://box:11434" });
});

test("a local model is unpriced unless the settings price it", async () => {
  const answer = () => ({ text: "Hi", usage: { input: 1000, output: 100 } });
  expect((await ask((await served("compatible/gpt-4o", answer)).model)).usd).toBeNull();
  const override = { contextWindow: 4096, maxOutputTokens: 64, usdPerMillionInput: 1000, usdPerMillionOutput: 5000 };
  const { model, requests } = await served("compatible/m", answer, { overrides: { "compatible/m": override } });
  expect(await ask(model)).toMatchObject({ usd: 1.5, window: 4096 });
  expect(requests[0].max_tokens).toBe(64);
});

test("the usual key goes to no other machine that Reeve is pointed at, unless it is named for it", () => {
  const env = { OPENAI_API_KEY: KEY };
  const keyAt = (url: string, key?: string) => resolveEndpoint("openai/m", env, { openai: { url, key } }).key;
  expect(keyAt("http://box/v1")).toBeUndefined();
  expect(keyAt("http://box/v1", KEY)).toBe(KEY);
  expect(keyAt("http://127.0.0.1:4000/v1")).toBe(KEY);
});

test.each([
  ["anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://box/claude/", "https://box/claude/v1"],
  ["anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://box/v1", "https://box/v1"],
  ["openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "https://box/api/v1", "https://box/api/v1"],
  ["google", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "https://box", "https://box/v1beta"],
])("%s: %s goes to the gateway in %s, and no other key does", (provider, keyVariable, urlVariable, given, url) => {
  const env = { [keyVariable]: KEY, [urlVariable]: given };
  expect(resolveEndpoint(`${provider}/m`, env, {})).toMatchObject({ url, key: KEY, hosted: false });
  expect(resolveEndpoint(`${provider}/m`, env, { [provider]: { key: "own" } })).toMatchObject({
    key: "own",
    hosted: true,
  });
});

test("half a price is refused, since the other half would count as free", async () => {
  const overrides = { "compatible/m": { usdPerMillionInput: 1 } };
  const { model, requests } = await served("compatible/m", () => ({ text: "Hi" }), { overrides });
  await expect(ask(model)).rejects.toThrow("give both usdPerMillionInput and usdPerMillionOutput");
  expect(requests).toEqual([]);
});

test("a Gemini model is priced under the name that Google lists", async () => {
  const endpoint = resolveEndpoint("google/models/gemini-3.8-flash", { GEMINI_API_KEY: KEY }, {});
  expect((await loadTariff(endpoint)).window).toBeGreaterThan(100_000);
});
