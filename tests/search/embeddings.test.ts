import { describe, expect, test } from "vitest";
import type { Reeve } from "../../src/index.ts";
import { startModelServer } from "../support/model-server.ts";
import { openReeve } from "../support/reeve.ts";

const TOPICS = [/car|automobile/i, /invoice|bill/i, /garden|flower/i];

/** A model that knows three subjects. */
const vectorOf = (text: string) => [...TOPICS.map((topic) => Number(topic.test(text))), 0.2];

interface Body {
  input?: string[];
  content?: { parts: { text: string }[] };
  requests?: { content: { parts: { text: string }[] } }[];
}

async function provider(name = "compatible") {
  const texts: string[] = [];
  const paths = new Set<string | undefined>();
  const state = { down: false };
  const { url } = await startModelServer<Body>(({ input, content, requests }, { request }) => {
    if (state.down) return { status: 500, body: { error: { message: "out of order" } } };
    const given = input ?? (requests ?? [{ content }]).map((each) => each.content?.parts[0]?.text ?? "");
    texts.push(...given);
    paths.add(request.url);
    const vectors = given.map(vectorOf);
    if (input) return { status: 200, body: { data: vectors.map((embedding) => ({ embedding })) } };
    const embeddings = vectors.map((values) => ({ values }));
    return { status: 200, body: requests ? { embeddings } : { embedding: embeddings[0] } };
  });
  const env = { REEVE_EMBEDDINGS: `${name}/small`, MOCK_KEY: "key-of-the-mock" };
  return { texts, paths, state, setup: { env, config: { providers: { [name]: { url, keyVariable: "MOCK_KEY" } } } } };
}

const find = async (reeve: Reeve, query: string) =>
  (await reeve.memory.search({ query })).filter(({ relevance }) => relevance >= 0.3).map(({ text }) => text);

describe("search with embeddings", () => {
  test.each([
    ["compatible", "/v1/embeddings"],
    ["openai", "/v1/embeddings"],
    ["ollama", "/v1/embeddings"],
    ["google", "/v1/models/small:batchEmbedContents"],
  ])("%s finds by meaning, and says when nothing fits", async (name, path) => {
    const { setup, paths } = await provider(name);
    const { reeve } = await openReeve(setup);
    await reeve.memory.add({ text: "The car is red" });
    await reeve.memory.add({ text: "Invoices go out monthly" });
    expect(await find(reeve, "automobile")).toEqual(["The car is red"]);
    expect(await find(reeve, "flowers")).toEqual([]);
    expect(paths).toContain(path);
  });

  test("notices what another instance adds and forgets, and embeds each text once", async () => {
    const { setup, texts } = await provider();
    const { reeve, home, workspace } = await openReeve(setup);
    const other = (await openReeve({ ...setup, home, workspace })).reeve;
    const { id } = await reeve.memory.add({ text: "The car is red" });
    expect(await find(reeve, "automobile")).toEqual(["The car is red"]);
    await other.memory.add({ text: "The car is blue" });
    expect(await find(other, "automobile")).toHaveLength(2);
    await other.memory.forget({ id });
    expect((await reeve.memory.search({ query: "red automobile", limit: 1 }))[0]?.text).toBe("The car is blue");
    expect(texts.filter((text) => text.startsWith("The car"))).toEqual(["The car is red", "The car is blue"]);
  });

  test("sends nothing for an empty collection, and never a sensitive entry", async () => {
    const { setup, texts } = await provider();
    const { reeve } = await openReeve(setup);
    await reeve.memory.add({ text: "Salaries are reviewed in March", partition: "sensitive" });
    expect(await find(reeve, "salary")).toEqual(["Salaries are reviewed in March"]);
    expect(texts).toEqual([]);
    await reeve.memory.add({ text: "The car is red" });
    await find(reeve, "automobile");
    expect(texts.join()).not.toContain("March");
  });

  test("a failing provider is reported once, and words still find", async () => {
    const { setup, state } = await provider();
    const errors: unknown[] = [];
    const { reeve } = await openReeve({ ...setup, onError: (error) => errors.push(error) });
    await reeve.memory.add({ text: "The car is red" });
    state.down = true;
    expect(await find(reeve, "car")).toEqual(["The car is red"]);
    expect(await find(reeve, "red")).toEqual(["The car is red"]);
    expect(errors.map(String)).toEqual([expect.stringMatching(/words alone.*out of order/)]);
  });

  test("local without its package says how to install it", async () => {
    const errors: unknown[] = [];
    const { reeve, home } = await openReeve({
      env: { REEVE_EMBEDDINGS: "local" },
      onError: (error) => errors.push(error),
    });
    await reeve.memory.add({ text: "The car is red" });
    expect(await find(reeve, "car")).toEqual(["The car is red"]);
    expect(String(errors[0])).toContain(`npm install --prefix "${home}/embeddings" @huggingface/transformers@`);
  });

  test("a name that is no embedding model is refused", async () => {
    await expect(openReeve({ env: { REEVE_EMBEDDINGS: "anthropic/x" } })).rejects.toThrow(
      "must be local, or PROVIDER/ID",
    );
  });
});
