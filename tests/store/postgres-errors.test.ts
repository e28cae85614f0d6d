import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { LOCKS } from "../../src/adapters/store/postgres-transaction.ts";
import { emptyHead } from "../../src/engine/journal.ts";
import { query } from "../support/postgres.ts";
import { execute, openReeve, probe, start, until } from "../support/reeve.ts";
import { flush, freshUrl, open, scope } from "./support.ts";

// Statements are sent without waiting for those before, so one failure is followed by others that say nothing.

test("a transaction that never got its lock says so, also from inside a savepoint", async () => {
  const url = freshUrl();
  const store = await open("", url);
  const holder = new pg.Client(url);
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query(`select pg_advisory_lock(${LOCKS.serial}, 0)`);
  const refused = store.transaction((tx) => tx.isolate(() => tx.head("s")), flush).catch((error) => error);
  const cancel = `select pg_cancel_backend(pid) from pg_stat_activity
    where wait_event = 'advisory' and datname = current_database()`;
  await until(async () => (await query(url, cancel)).length > 0);
  expect(await refused).toMatchObject({ code: "failed", message: expect.stringContaining("canceling statement") });
});

test("a full disk is reported as that, whatever was sent after the write that met it", async () => {
  const url = freshUrl();
  const store = await open("", url);
  await query(
    url,
    `create function reeve.refuse() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
    create trigger refuse before insert on reeve.blobs execute function reeve.refuse()`,
  );
  const writing = store.transaction(async (tx) => {
    const blob = tx.putBlob("hash", Buffer.from("x"));
    await Promise.all([blob, ...["a", "b"].map((id) => tx.createStream(emptyHead(id), scope))]);
  }, flush);
  await expect(writing).rejects.toMatchObject({ code: "failed", message: expect.stringContaining("disk_full") });
  await store.transaction((tx) => tx.createStream(emptyHead("a"), scope), flush);
  await expect(store.transaction((tx) => tx.createStream(emptyHead("a"), scope), flush)).rejects.toThrow(/unique/);
});

test("while policies cannot be read, a start is an error and no denial, and a call waits", async () => {
  const url = freshUrl();
  const step = probe("step", "write", ["a"]);
  const { reeve } = await openReeve({ env: { REEVE_DATABASE_URL: url }, tools: [step.tool] });
  const { id } = await start(reeve, [step.task("a"), step.task("b", "a")]);
  await step.reached("a");
  await query(
    url,
    `create sequence reeve.tries;
    create function reeve.refuse() returns boolean language plpgsql stable as
      $$ begin perform nextval('reeve.tries'); raise io_error; end $$;
    alter table reeve.policies rename to kept;
    create view reeve.policies as select * from reeve.kept where reeve.refuse()`,
  );
  await expect(execute(reeve, [step.task("c")])).rejects.toMatchObject({
    code: "failed",
    message: expect.stringContaining("io_error"),
  });
  step.release("a");
  await until(async () => (await query(url, "select from reeve.tries where last_value > 3")).length > 0);
  await query(url, "drop view reeve.policies; alter table reeve.kept rename to policies");
  expect([(await reeve.runs.wait({ id })).status, step.calls]).toEqual(["completed", ["a", "b"]]);
});
