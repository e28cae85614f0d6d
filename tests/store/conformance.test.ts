import { describe, expect, test } from "vitest";
import type { Signal } from "../../src/domain/events.ts";
import { sha256 } from "../../src/domain/json.ts";
import type { Transaction } from "../../src/domain/ports/store.ts";
import { appendTo, emptyHead, hashOf, seal } from "../../src/engine/journal.ts";
import { scratchFolder } from "../support/scratch.ts";
import { claim, createRun, flush, leaseOf, open, scope } from "./support.ts";

// What the engine relies on in a store. It runs once for each database.

const note = (content: unknown) => ({ at: 2 ** 50, event: { type: "note", content } });
const pause = { type: "run:pause", by: "me" } as Signal;
const AWKWARD = ["a\0b", "\ud800 \udc00", "\uffff0000 \uffff", "😀 é e\u0301", "'\"\\ {a,b} $1 ?", "NULL"];

async function openTwo() {
  const home = scratchFolder();
  return [await open(home), await open(home)] as const;
}

describe("the journal", () => {
  test("gives back any number of records exactly, so that their hashes hold", async () => {
    const store = await open();
    const events = [...AWKWARD, "\0large".repeat(2000), ...Array(40).keys()].map(note);
    const head = await store.transaction((tx) => appendTo(tx, "s", scope, events), flush);
    const records = await store.read.records("s", 0, 100);
    expect(records).toEqual(seal(emptyHead("s"), events).records);
    expect(records.reduce((previous, record) => hashOf("s", previous, record), "")).toBe(head.hash);
    expect(await store.read.head("s")).toEqual(head);
  });

  test.each([{ epoch: 2 }, { seq: 0 }, { hash: "another history" }])(
    "refuses an append from %j, and no other",
    async (stale) => {
      const store = await open();
      const head = await store.transaction((tx) => appendTo(tx, "s", scope, [note(1)]), flush);
      const other = await store.transaction((tx) => appendTo(tx, "t", scope, [note(1)]), flush);
      const appends = [{ ...head, ...stale }, other].map((from) => ({ from, records: seal(from, [note(2)]).records }));
      expect(await store.transaction((tx) => tx.append(appends), { ...flush, appendOnly: true })).toEqual([
        false,
        true,
      ]);
      expect(await store.read.records("s", 0, 10)).toHaveLength(1);
      expect(await store.read.records("t", 1, 10)).toEqual(appends[1]?.records);
    },
  );

  test("keeps every byte of a blob", async () => {
    const store = await open();
    for (const bytes of [Buffer.alloc(0), Buffer.from([...Array(256).keys()])]) {
      await store.transaction((tx) => tx.putBlob(sha256(bytes), bytes), flush);
      expect(await store.read.blob(sha256(bytes))).toEqual(bytes);
    }
  });
});

describe("text", () => {
  test("keys that differ only in case, or in an awkward character, stay apart", async () => {
    const store = await open();
    const keys = ["key", "KEY", "key ", "a", ...AWKWARD];
    for (const [index, key] of keys.entries()) {
      const idempotency = { key, fingerprint: `f\0${index}` };
      await store.transaction((tx) => createRun(tx, `run_${index}`, undefined, { idempotency }), flush);
    }
    for (const [index, key] of keys.entries())
      expect(await store.read.runByKey("org", key)).toEqual({ id: `run_${index}`, fingerprint: `f\0${index}` });
  });

  test("sorts by its bytes, and lists of it may be empty or awkward", async () => {
    const store = await open();
    for (const id of ["a", "B", "_c", "é", 'a,"}']) await store.transaction((tx) => createRun(tx, id), flush);
    const ids = async (after?: string) =>
      (await store.read.runs({ orgId: "org", limit: 3, after })).map(({ id }) => id);
    expect([await ids(), await ids("a")]).toEqual([
      ["é", 'a,"}', "a"],
      ["_c", "B"],
    ]);
    expect(await store.read.heads([])).toEqual([]);
    expect(await store.read.heads([...AWKWARD, 'a,"}'])).toEqual([{ stream: 'a,"}', seq: 0 }]);
  });
});

describe("transactions", () => {
  test("a write that fails is reported as itself, though nobody waited for its answer", async () => {
    const store = await open();
    const create = (tx: Transaction, id: string) => tx.createStream(emptyHead(id), scope);
    await store.transaction((tx) => create(tx, "taken"), flush);
    await expect(store.transaction((tx) => create(tx, "taken"), flush)).rejects.toThrow(/unique/i);
    await store.transaction(async (tx) => {
      await expect(tx.isolate(() => create(tx, "taken"))).rejects.toThrow(/unique/i);
      await create(tx, "free");
    }, flush);
    expect(await store.read.head("free")).toEqual(emptyHead("free"));
  });

  test("a failure undoes all, or inside `isolate` only its own part, and nothing shows before the commit", async () => {
    const store = await open();
    const twice = async (tx: Transaction) => {
      await createRun(tx, "undone");
      await createRun(tx, "undone");
    };
    await expect(store.transaction(twice, flush)).rejects.toThrow(/unique/i);
    await store.transaction(async (tx) => {
      await createRun(tx, "before");
      await expect(tx.isolate(() => twice(tx))).rejects.toThrow(/unique/i);
      await tx.isolate(() => createRun(tx, "after"));
      expect(await store.read.run("before")).toBeUndefined();
    }, flush);
    expect((await store.read.runs({ orgId: "org", limit: 9 })).map(({ id }) => id)).toEqual(["before", "after"]);
  });

  test("work that reads, checks and writes loses no update", async () => {
    const store = await open();
    const add = (index: number) => store.transaction((tx) => appendTo(tx, "s", scope, [note(index)]), flush);
    const heads = await Promise.all(Array.from({ length: 30 }, (_, index) => add(index)));
    expect(new Set(heads.map(({ seq }) => seq)).size).toBe(30);
  });
});

describe("leases", () => {
  test("one claim wins and raises the epoch, and only the holder renews", async () => {
    const [store, other] = await openTwo();
    await store.transaction((tx) => createRun(tx, "r"), flush);
    const owners = ["a", "b", "c", "d"];
    const claims = await Promise.all(owners.map((owner) => claim(store, "r", owner)));
    expect(claims.filter(Boolean)).toEqual([{ crashed: false }]);
    expect([(await other.read.head("r"))?.epoch, await other.read.unattendedRuns(Date.now())]).toEqual([2, []]);
    for (const [index, owner] of owners.entries())
      expect(await other.transaction((tx) => tx.renewLeases(["r"], leaseOf(owner)), flush)).toEqual(
        claims[index] ? ["r"] : [],
      );
  });

  test("one that has run out can be claimed, and says that its holder crashed", async () => {
    const store = await open();
    await store.transaction((tx) => createRun(tx, "r", leaseOf("dead", -10_000)), flush);
    await expect.poll(() => claim(store, "r", "next"), { timeout: 20_000 }).toEqual({ crashed: true });
  });

  test("a signal that races with a release always leaves the run runnable", async () => {
    const store = await open();
    for (let round = 0; round < 40; round++) {
      const id = `r${round}`;
      await store.transaction((tx) => createRun(tx, id, leaseOf("holder")), flush);
      const racers = [
        () => store.transaction((tx) => tx.addSignal(id, pause), flush),
        () => store.transaction((tx) => tx.releaseRun(id, false), { ...flush, only: id }),
      ];
      await Promise.all((round % 2 ? racers : racers.reverse()).map((race) => race()));
      expect(await store.read.run(id)).toMatchObject({ runnable: true, leaseUntil: 0 });
    }
  });
});

test("the term index counts, puts rare words first, keeps to projects and forgets", async () => {
  const store = await open();
  const shelf = { collection: "memory", orgId: "org" } as const;
  const documents = {
    rare: "zebra",
    one: "milk",
    two: "milk",
    three: "milk",
    hidden: "zebra milk 東",
    a: "x",
    b: "x",
    c: "x",
    d: "x",
  };
  await store.transaction(async (tx) => {
    for (const [id, text] of Object.entries(documents))
      await tx.search.put({ ...shelf, id, projectId: id === "hidden" ? "other" : null, name: "", text, examples: [] });
  }, flush);
  const terms = ["zebra", "milk", "東", "absent"];
  const best = async (projectIds?: string[]) =>
    (await store.read.search.candidates({ ...shelf, anyOf: terms, terms, projectIds, limit: 1 })).map(({ id }) => id);
  expect([await store.read.search.frequencies(shelf, terms), await best(), await best([])]).toEqual([
    [2, 4, 1, 0],
    ["hidden"],
    ["rare"],
  ]);
  await store.transaction((tx) => tx.search.remove("memory", "org", "hidden"), flush);
  expect(await store.read.search.frequencies(shelf, terms)).toEqual([1, 3, 0, 0]);
});
