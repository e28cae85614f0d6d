import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import { describe, expect, inject, onTestFinished, test, vi } from "vitest";
import { openStore } from "../../src/adapters/store/index.ts";
import type { Transaction } from "../../src/domain/ports/store.ts";
import { appendTo } from "../../src/engine/journal.ts";
import { query, startPostgres, withDatabase } from "../support/postgres.ts";
import { execute, openReeve, probe, start, until } from "../support/reeve.ts";
import { claim, createRun, flush, freshUrl, leaseOf, open, scope } from "./support.ts";

const add = (tx: Transaction, stream = "s") => appendTo(tx, stream, scope, [{ at: 1, event: { type: "note" } }]);

/** Stands before the database, and can cut a connection at its next commit. */
async function relayTo(url: string, commitMark = "; commit") {
  const relay = { url, loses: undefined as "the commit" | "its answer" | undefined };
  const server = createServer((client) => {
    const upstream = connect(Number(new URL(url).port), "127.0.0.1");
    for (const socket of [client, upstream]) socket.on("error", () => {});
    upstream.pipe(client);
    client.on("close", () => upstream.end());
    client.on("data", (bytes) => {
      const loses = bytes.includes(commitMark) ? relay.loses : undefined;
      if (loses !== "the commit") upstream.write(bytes);
      if (!loses) return;
      relay.loses = undefined;
      client.destroy();
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  relay.url = Object.assign(new URL(url), { port: (server.address() as AddressInfo).port }).href;
  return relay;
}

async function emptyDatabase(name: string, options = "") {
  await query(inject("cluster"), `create database ${name} template template0 ${options}`);
  return withDatabase(inject("cluster"), name);
}

describe("opening", () => {
  test("many may migrate at once, and a locale does not change the order of text", async () => {
    const url = await emptyDatabase("raced", "locale_provider icu icu_locale 'en'");
    const [store] = await Promise.all(Array.from({ length: 5 }, () => open("", url)));
    expect(await query(url, "select version from reeve.migrations where version = 1")).toHaveLength(1);
    for (const id of ["a", "B"]) await store.transaction((tx) => createRun(tx, id), flush);
    expect((await store.read.runs({ orgId: "org", limit: 2 })).map(({ id }) => id)).toEqual(["a", "B"]);
  });

  test("a database from a newer Reeve, or in another encoding, is refused and unchanged", async () => {
    const newer = await emptyDatabase("newer");
    await query(newer, "create schema reeve; create table reeve.migrations as select 99 as version");
    const latin = await emptyDatabase("latin", "encoding LATIN1");
    await expect(openStore("", newer)).rejects.toThrow("has format 99");
    await expect(openStore("", latin)).rejects.toThrow("has the encoding LATIN1");
    const tables = "select tablename from pg_tables where schemaname like 'reeve%'";
    expect([await query(newer, tables), await query(latin, tables)]).toEqual([[{ tablename: "migrations" }], []]);
  });

  test("the password is in no refusal, and in no tool's output", async () => {
    const password = "s3cret/Pass@word";
    const signedIn = (url: string) => Object.assign(new URL(url), { password: encodeURIComponent(password) }).href;
    for (const [url, message] of [
      [signedIn(withDatabase(inject("cluster"), "absent")), 'cannot be reached: database "absent" does not exist'],
      [signedIn(inject("cluster")).replace("postgres:", "mysql:"), "is not of the form"],
    ]) {
      const error = await openStore("", url).catch((refusal) => refusal);
      expect(error).toMatchObject({ name: "ReeveError", message: expect.stringContaining(message) });
      expect(error.message).not.toContain("s3cret");
    }
    const url = signedIn(freshUrl());
    const { reeve } = await openReeve({ env: { REEVE_DATABASE_URL: url }, files: { "a.txt": `${url} ${password}` } });
    const { answer } = await execute(reeve, [{ id: "r", tool: "read_file", params: { path: "a.txt" } }]);
    expect(answer).toMatch(/reeve:\[redacted REEVE_DATABASE_URL\]@.* \[redacted REEVE_DATABASE_URL\]$/);
  });
});

test.each([
  ["the commit", 2],
  ["its answer", 1],
] as const)("when the network loses %s, the change is made once and reported as made", async (loss, tries) => {
  const relay = await relayTo(freshUrl());
  const store = await open("", relay.url);
  const work = vi.fn(add);
  relay.loses = loss;
  expect(await store.transaction(work, flush)).toMatchObject({ seq: 1 });
  expect([relay.loses, work.mock.calls.length, (await store.read.head("s"))?.seq]).toEqual([undefined, tries, 1]);
});

test.each(["the commit", "its answer"] as const)(
  "when the network loses %s of a step, the call is made once",
  async (loss) => {
    const relay = await relayTo(freshUrl(), "call:start");
    const step = probe("step");
    const { reeve } = await openReeve({ env: { REEVE_DATABASE_URL: relay.url }, tools: [step.tool] });
    relay.loses = loss;
    const { id, status } = await execute(reeve, [step.task("a"), step.task("b", "a")]);
    expect([relay.loses, status, step.calls]).toEqual([undefined, "completed", ["a", "b"]]);
    expect((await reeve.runs.events({ id })).filter(({ type }) => type === "run:resume")).toHaveLength(1);
  },
);

test("a process frozen in a transaction holds up no run's step or heartbeat, and others only for a while", async () => {
  const url = freshUrl();
  const [frozen, live] = [await open("", url), await open("", url)];
  await live.transaction((tx) => createRun(tx, "r", leaseOf("live")), flush);
  let thaw: (() => void) | undefined;
  const late = frozen.transaction(async (tx) => {
    await tx.addSignal("r", { type: "run:pause", by: "me" });
    const head = await add(tx);
    if (!thaw) await new Promise<void>((resolve) => (thaw = resolve));
    return head;
  }, flush);
  await until(() => thaw);
  const order: string[] = [];
  await Promise.all([
    live.transaction(add, flush).then(() => order.push("serial")),
    live.transaction((tx) => add(tx, "r"), { ...flush, only: "r" }).then(() => order.push("step")),
    live
      .transaction((tx) => tx.renewLeases(["r"], leaseOf("live")), { ...flush, only: "live" })
      .then((held) => order.push(...held)),
  ]);
  thaw?.();
  expect([order.slice(0, 2).sort(), (await late).seq]).toEqual([["r", "step"], 2]);
  expect(await live.read.signalsFor("r")).toHaveLength(1);
});

test("a run whose changes cannot be stored for a while waits, and then completes", async () => {
  const url = freshUrl();
  const { reeve } = await openReeve({ env: { REEVE_DATABASE_URL: url } });
  // The file's content is refused after its edit, and then twice at the run's end.
  await query(
    url,
    `create sequence reeve.tries;
    create function reeve.refuse() returns trigger language plpgsql as
      $$ begin if nextval('reeve.tries') <= 3 then raise disk_full; end if; return new; end $$;
    create trigger refuse before insert on reeve.blobs for each row
      when (new.hash = encode(sha256('fresh'), 'hex')) execute function reeve.refuse()`,
  );
  const write = { id: "w", tool: "write_file", params: { path: "b.txt", content: "fresh" } };
  const { id, status } = await execute(reeve, [write]);
  expect([status, (await reeve.runs.diff({ id })).diff]).toEqual(["completed", expect.stringContaining("+fresh")]);
  expect(await query(url, "select last_value > 3 as outlasted from reeve.tries")).toEqual([{ outlasted: true }]);
});

test("both sides of a deadlock are committed once", async () => {
  const store = await open();
  await store.transaction(async (tx) => [await createRun(tx, "a"), await createRun(tx, "b")], flush);
  let holding = 0;
  const cross = (first: string, second: string) =>
    store.transaction(
      async (tx) => {
        await tx.addSignal(first, { type: "run:pause", by: "me" });
        holding++;
        await until(() => holding >= 2);
        await tx.addSignal(second, { type: "run:pause", by: "me" });
      },
      { ...flush, only: first },
    );
  await Promise.all([cross("a", "b"), cross("b", "a")]);
  expect([holding, (await store.read.signalsFor("a")).length, (await store.read.signalsFor("b")).length]).toEqual([
    3, 2, 2,
  ]);
});

test("a lease holds however far apart the machines' clocks are", async () => {
  const store = await open();
  const now = Date.now;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => now() - 3_600_000);
  onTestFinished(() => clock.mockRestore());
  await store.transaction((tx) => createRun(tx, "r", leaseOf("behind")), flush);
  clock.mockImplementation(() => now() + 3_600_000);
  expect(await claim(store, "r", "ahead")).toBeUndefined();
  expect((await store.read.run("r"))?.leaseUntil).toBeGreaterThan(Date.now());
});

describe("when Postgres goes away", () => {
  async function ownCluster() {
    const cluster = await startPostgres();
    onTestFinished(cluster.remove);
    return cluster;
  }

  test("a crash fails no task, repeats no call, and the queue delivers again", async () => {
    const cluster = await ownCluster();
    const step = probe("step", "write", ["a"]);
    const env = { REEVE_DATABASE_URL: cluster.url };
    const { reeve } = await openReeve({ env, dispatch: "queue", tools: [step.tool] });
    const { id } = await start(reeve, [step.task("a"), step.task("b", "a")]);
    await step.reached("a");
    cluster.stop("immediate");
    step.release("a");
    const ended = reeve.runs.wait({ id });
    await setTimeout(1500);
    cluster.start();
    expect((await ended).status).toBe("completed");
    expect((await execute(reeve, [step.task("c")])).status).toBe("completed");
    expect(step.calls).toEqual(["a", "b", "c"]);
  });

  test("a call that is being judged in a long outage waits, and is neither refused nor failed", async () => {
    const cluster = await ownCluster();
    const step = probe("step");
    let now = performance.now();
    let inspections = 0;
    const clock = vi.spyOn(performance, "now");
    onTestFinished(() => clock.mockRestore());
    const tool = {
      ...step.tool,
      async inspect() {
        if (++inspections === 1) {
          cluster.stop();
          clock.mockImplementation(() => (now += 5000));
        } else if (inspections === 3) {
          clock.mockRestore();
          cluster.start();
        }
        return { kind: "external" as const };
      },
    };
    const { reeve } = await openReeve({ env: { REEVE_DATABASE_URL: cluster.url }, dispatch: "queue", tools: [tool] });
    const { id } = await start(reeve, [step.task("a")]);
    await until(() => inspections >= 3);
    expect([(await reeve.runs.wait({ id })).status, step.calls]).toEqual(["completed", ["a"]]);
  });

  test("a long outage is a clear error, and leases outlast it", async () => {
    const cluster = await ownCluster();
    const store = await open("", cluster.url);
    await store.transaction((tx) => createRun(tx, "r", leaseOf("live", -10_000)), flush);
    cluster.stop();
    await expect(openStore("", cluster.url)).rejects.toThrow("ECONNREFUSED");
    let now = performance.now();
    const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 5000));
    const error = await store.transaction(add, flush).catch((refusal) => refusal);
    clock.mockRestore();
    expect(error).toMatchObject({ code: "failed", message: expect.stringContaining("cannot be reached") });
    cluster.start();
    expect([await claim(store, "r", "other"), await store.read.head("s")]).toEqual([undefined, undefined]);
  });
});
