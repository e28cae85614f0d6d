import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { databaseEnv, query, startPostgres } from "../support/postgres.ts";
import { openReeve, probe, start } from "../support/reeve.ts";
import { createRun, flush, freshUrl, leaseOf, open } from "./support.ts";

test.each(["fast", "immediate"] as const)("after a %s stop, a lease has what it had, and no more", async (mode) => {
  const cluster = await startPostgres();
  onTestFinished(cluster.remove);
  const store = await open("", cluster.url);
  await store.transaction((tx) => createRun(tx, "r", leaseOf("holder", 1000)), flush);
  const read = async () =>
    (
      await query(
        cluster.url,
        `select lease_until::float8 as until, reeve.reeve_now()::float8 as now,
          (select extract(epoch from max(at))::float8 * 1000 from reeve.last_commits) as committed from reeve.runs`,
      )
    )[0];
  const before = await read();
  cluster.stop(mode);
  cluster.start();
  // As in a long recovery, the server's start is well before Reeve's first connection.
  await setTimeout(1500);
  const earliest = (await read()).now;
  await store.read.run("r");
  const after = await read();
  const resumedAt = after.until - (before.until - before.committed);
  expect([resumedAt >= earliest - 1, resumedAt <= after.now + 1]).toEqual([true, true]);

  await open("", cluster.url);
  expect((await read()).until).toBe(after.until);
});

test("a run that sleeps with no owner is delivered when it wakes, and not before", async () => {
  const step = probe("step");
  const { reeve, home, workspace } = await openReeve({ dispatch: "queue", takeUpRuns: false, tools: [step.tool] });
  await start(reeve, [step.task("a")]);
  const [{ wake }] = await query(
    databaseEnv(home).REEVE_DATABASE_URL ?? "",
    `with dropped as (delete from reeve_queue._private_jobs)
    update reeve.runs set lease_until = reeve.reeve_now() + 2500 returning lease_until::float8 as wake`,
  );
  await openReeve({ home, workspace, tools: [step.tool] });
  await step.reached("a");
  expect(Date.now()).toBeGreaterThanOrEqual(wake);
});

/** Stands before the database, and can hold back all that is sent to it. */
async function wireTo(url: string) {
  const upstreams = new Set<Socket>();
  let silent = false;
  const server = createServer((client) => {
    const upstream = connect(Number(new URL(url).port), "127.0.0.1");
    for (const socket of [client, upstream]) socket.on("error", () => {});
    upstreams.add(upstream);
    if (silent) upstream.cork();
    client.pipe(upstream).pipe(client);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return {
    env: { REEVE_DATABASE_URL: Object.assign(new URL(url), { port: (server.address() as AddressInfo).port }).href },
    async silence(ms: number) {
      silent = true;
      for (const upstream of upstreams) upstream.cork();
      await setTimeout(ms);
      silent = false;
      for (const upstream of upstreams) upstream.uncork();
    },
  };
}

test("a live worker keeps its run when the network is silent for everyone, and it is back a little later", async () => {
  const url = freshUrl();
  const [holderWire, otherWire] = [await wireTo(url), await wireTo(url)];
  const step = probe("step", "read", ["a"]);
  const { reeve, home, workspace } = await openReeve({ env: holderWire.env, dispatch: "queue", tools: [step.tool] });
  const { id } = await start(reeve, [step.task("a")]);
  await step.reached("a");
  await openReeve({ env: otherWire.env, home, workspace, tools: [step.tool] });
  await setTimeout(1500);
  await Promise.all([holderWire.silence(6800), otherWire.silence(6500)]);
  await setTimeout(1500);
  step.release("a");
  expect([(await reeve.runs.wait({ id })).status, step.calls]).toEqual(["completed", ["a"]]);
});

test.each([
  { dispatch: "inline", asks: "waits for it" },
  { dispatch: "queue", asks: "signals it" },
] as const)("a live holder keeps its $dispatch run when another is back first and $asks", async ({ dispatch }) => {
  const url = freshUrl();
  const [holderWire, otherWire] = [await wireTo(url), await wireTo(url)];
  const step = probe("step", "read", ["a"]);
  const { reeve, home, workspace } = await openReeve({ env: holderWire.env, dispatch, tools: [step.tool] });
  const { id } = await start(reeve, [step.task("a"), step.task("b", "a")]);
  await step.reached("a");
  const other = await openReeve({ env: otherWire.env, home, workspace, tools: [step.tool] });
  await setTimeout(1500);
  const asking = otherWire.silence(6500).then(() => {
    const { runs } = other.reeve;
    return dispatch === "inline" ? runs.wait({ id }) : runs.cancel({ id, task: "b" });
  });
  await holderWire.silence(7100);
  await setTimeout(1500);
  step.release("a");
  await Promise.all([asking, reeve.runs.wait({ id })]);
  const resumed = (await reeve.runs.events({ id })).filter(({ type }) => type === "run:resume");
  expect([resumed.length, step.calls.filter((key) => key === "a")]).toEqual([1, ["a"]]);
});

test("a holder whose last steps a crash of Postgres has undone goes on itself, from what is left", async () => {
  const url = freshUrl();
  const step = probe("step", "read", ["a", "b"]);
  const { reeve } = await openReeve({ env: { REEVE_DATABASE_URL: url }, dispatch: "queue", tools: [step.tool] });
  const { id } = await start(reeve, [step.task("a"), step.task("b", "a")]);
  await step.reached("a");
  const head = async () => (await query(url, `select seq, hash, epoch from reeve.streams where id = '${id}'`))[0];
  const { seq, hash, epoch } = await head();
  step.release("a");
  await step.reached("b");
  // The steps of reads are not flushed.
  await query(
    url,
    `delete from reeve.events where stream = '${id}' and seq > ${seq};
    update reeve.streams set seq = ${seq}, hash = '${hash}' where id = '${id}'`,
  );
  step.release("b");
  expect([(await reeve.runs.wait({ id })).status, step.calls]).toEqual(["completed", ["a", "b", "a", "b"]]);
  expect([(await head()).epoch, (await reeve.audit.verify({})).faults]).toEqual([epoch, []]);
});
