import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { seeded } from "../../chaos/jobs.ts";
import type { SearchDocument, SearchQuery } from "../../src/domain/ports/search-store.ts";
import { search } from "../../src/services/search.ts";
import { asLocal, openPorts, startInstance } from "../../src/wiring.ts";
import { backupFile } from "../operations/support.ts";
import { pgvectorPrograms, query, startPostgres, withDatabase } from "../support/postgres.ts";
import { bareEnv, until } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";

const programs = pgvectorPrograms();
if (!programs && process.env.CI) throw new Error("pgvector is missing, and CI must run its tests");
if (!programs) console.warn("Skipped the tests that need pgvector: install it, or set REEVE_TEST_PGVECTOR.");

const random = seeded(3);
const WORDS = Array.from({ length: 120 }, (_, index) => `word${index}x`);
const phrase = (length: number) => Array.from({ length }, () => WORDS[Math.floor(random() ** 2 * 120)]).join(" ");

/** A model in which a text is the sum of its words, and each word points its own way. */
function vectorOf(text: string) {
  const vector = new Float32Array(24).fill(0.3);
  for (const word of text.split(" ")) {
    const next = seeded([...word].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) | 0, 0));
    for (let at = 0; at < vector.length; at++) vector[at] += next() - 0.5;
  }
  return vector;
}

const shelf = { collection: "behaviors", orgId: "local" } as const;
const documents: SearchDocument[] = Array.from({ length: 600 }, (_, index) => ({
  ...shelf,
  orgId: index % 50 === 49 ? "other" : "local",
  id: `d${index}`,
  projectId: [null, "a", "b"][index % 3],
  name: phrase(2),
  text: phrase(8),
  examples: index % 4 === 0 ? [phrase(3), phrase(5)] : [],
}));
const queries: SearchQuery[] = Array.from({ length: 30 }, (_, index) => ({
  ...shelf,
  text: index % 5 === 0 ? `unheard${index}` : phrase(3),
  projectIds: [undefined, ["a"], []][index % 3],
  limit: [5, 20][index % 2],
}));

async function open(url: string) {
  const errors: unknown[] = [];
  const env = { ...bareEnv, REEVE_DATABASE_URL: url, REEVE_SECRET: "0123456789abcdef".repeat(4) };
  const options = { home: scratchFolder(), env, takeUpRuns: false, onError: (error: unknown) => errors.push(error) };
  const embedder = { name: "sums", embed: async (texts: readonly string[]) => texts.map(vectorOf) };
  const ports = await openPorts(options);
  const instance = await startInstance({ ...ports, embeddings: { ...ports.embeddings, embedder } }, options);
  onTestFinished(async () => {
    await instance.close();
    expect(errors).toEqual([]);
  });
  const { services } = instance;
  return {
    reeve: asLocal(instance, "library"),
    put: (some: SearchDocument[]) =>
      services.store.transaction(
        async (tx) => {
          for (const document of some) await tx.search.put(document);
        },
        { flush: false },
      ),
    remove: (id: string) =>
      services.store.transaction((tx) => tx.search.remove(shelf.collection, shelf.orgId, id), { flush: false }),
    search: (one: SearchQuery) => search(services, one),
    answers: () => Promise.all(queries.map((each) => search(services, each))),
  };
}

type Answers = Awaited<ReturnType<typeof search>>[];

function expectAlike(found: Answers, wanted: Answers) {
  expect(wanted.map((hits) => hits.length)).toEqual(queries.map(({ limit }) => limit));
  expect(found).toEqual(wanted.map((hits) => hits.map((hit) => ({ ...hit, score: expect.closeTo(hit.score, 4) }))));
}

describe.runIf(programs)("with pgvector installed", () => {
  let cluster: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    cluster = await startPostgres({ programs });
    await query(cluster.url, "create role plain login");
  });
  afterAll(() => cluster.remove());

  /** `plain` owns it, and may not create the extension. */
  async function database(name: string) {
    await query(cluster.url, `create database ${name} owner plain`);
    const asAdmin = withDatabase(cluster.url, name);
    return { asAdmin, asPlain: Object.assign(new URL(asAdmin), { username: "plain" }).href };
  }
  const indexed = async (url: string) =>
    (await query(url, "select count(*)::int from reeve.search_embeddings"))[0].count;

  test("rankings are those of a process that may not use it, before and after changes", async () => {
    const { asAdmin, asPlain } = await database("compared");
    const without = await open(asPlain);
    await without.put(documents);
    const wanted = await without.answers();
    await expect(indexed(asAdmin)).rejects.toThrow("does not exist");

    await query(
      asAdmin,
      "create schema tools; create extension vector schema tools; grant usage on schema tools to plain",
    );
    const [one, two] = [await open(asPlain), await open(asPlain)];
    for (const found of await Promise.all([one.answers(), two.answers()])) expectAlike(found, wanted);
    expect(await indexed(asAdmin)).toBe(588);

    await without.remove(wanted[0][0].id);
    expect(await indexed(asAdmin)).toBe(587);
    await without.put(documents.slice(0, 40).map((each) => ({ ...each, text: phrase(6) })));
    const changed = await without.answers();
    for (const reader of [await open(asPlain), one]) expectAlike(await reader.answers(), changed);
  });

  test("a process that searches again takes the vectors into memory, where searching is faster", async () => {
    const { asAdmin } = await database("held");
    const reader = await open(asAdmin);
    await reader.put(documents);
    const unheard = queries[0];
    const wanted = (await reader.search(unheard)).map(({ id }) => id);
    // With the index emptied, only memory can answer.
    await query(asAdmin, "delete from reeve.search_embeddings");
    expect(await reader.search(unheard)).toEqual([]);
    await until(async () => (await reader.search(unheard)).length > 0);
    expect((await reader.search(unheard)).map(({ id }) => id)).toEqual(wanted);
  });

  test("a user who may creates it, and a backup restores where it cannot be used", async () => {
    const { asAdmin } = await database("created");
    const source = await open(asAdmin);
    await source.put(documents);
    const wanted = await source.answers();
    expect(await indexed(asAdmin)).toBe(588);

    const file = backupFile();
    await source.reeve.system.backup({ file });
    const target = await open((await database("restored")).asPlain);
    await target.reeve.system.restore({ file });
    expectAlike(await target.answers(), wanted);
  });
});
