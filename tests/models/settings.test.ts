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
