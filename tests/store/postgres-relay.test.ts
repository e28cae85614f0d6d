import { expect, test } from "vitest";
import type { LiveNote } from "../../src/domain/events.ts";
import type { Reeve } from "../../src/index.ts";
import { databaseEnv, query } from "../support/postgres.ts";
import { openReeve, until } from "../support/reeve.ts";
import { freshUrl, open } from "./support.ts";

const LISTENERS = "from pg_stat_activity where datname = current_database() and query like 'set tcp_user_timeout%'";
const listeners = (url: string) => query(url, `select pid ${LISTENERS} and state = 'idle'`);

test("a model's text reaches a watcher on another server once, before its reply, and after a lost connection", async () => {
  const pieces = ["Hello ", "a".repeat(5000), "\u0001".repeat(3000), "😀\0\uffff".repeat(2000), " end."];
  const text = pieces.join("");
  let mayAnswer = false;
  const { reeve, home, workspace } = await openReeve({
    model: {
      name: "test/streaming",
      async respond(_, { onText }) {
        await until(() => mayAnswer);
        for (const piece of pieces) onText(piece);
        const usage = { input: 1, cachedInput: 0, output: 1 };
        return { parts: [{ type: "text", text }], finish: "complete", usage, usd: 0 };
      },
    },
  });
  const other = await openReeve({ home, workspace, takeUpRuns: false });
  const url = databaseEnv(home).REEVE_DATABASE_URL ?? "";
  const { id } = await reeve.runs.start({ task: "Say hello" });
  async function streamedTo(watcher: Reeve) {
    let streamed = "";
    for await (const update of await watcher.runs.watch({ id })) {
      if ("note" in update) streamed += update.note.text;
      else if (update.event.type === "model:reply") break;
    }
    return streamed;
  }
  const watching = Promise.all([reeve, other.reeve].map(streamedTo));
  await until(async () => (await listeners(url)).length === 2);
  await query(url, `select pg_terminate_backend(pid, 5000) ${LISTENERS}`);
  await until(async () => (await listeners(url)).length === 2);
  await query(url, "select pg_notify(name, 'not JSON') from reeve.relay_channel");
  mayAnswer = true;
  expect(await watching).toEqual([text, text]);
  await until(async () => (await listeners(url)).length === 0);
});

test("text past the limit is dropped, and later text is sent", async () => {
  const url = freshUrl();
  const [from, to] = [(await open("", url)).sharing?.relay, (await open("", url)).sharing?.relay];
  let heard = "";
  await to?.listen((_: string, { text }: LiveNote) => (heard += text));
  for (let piece = 0; piece < 100; piece++) from?.send("run", "thread", "x".repeat(1000));
  await until(() => heard);
  from?.send("run", "thread", "!");
  await until(() => heard.endsWith("!"));
  expect(heard).toBe(`${"x".repeat(64_000)}!`);
});

test("another role that can connect cannot learn the channel's name", async () => {
  const url = freshUrl();
  await (await open("", url)).sharing?.relay.listen(() => {});
  await query(url, "create role bystander login");
  const other = Object.assign(new URL(url), { username: "bystander" }).href;
  await expect(query(other, "select name from reeve.relay_channel")).rejects.toThrow("permission denied");
  const [{ name }] = await query(url, "select name from reeve.relay_channel");
  expect(JSON.stringify(await query(other, "select query from pg_stat_activity"))).not.toContain(name);
});
