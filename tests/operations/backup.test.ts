import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { openCli } from "../support/cli.ts";
import { execute, openReeve, probe, settled, start } from "../support/reeve.ts";
import { startServer } from "../support/server.ts";
import { backupFile, emptyStores, inStore, KINDS, writing } from "./support.ts";

const emptyStore = emptyStores();
const SECRET = { REEVE_SECRET: "0123456789abcdef0123456789abcdef" };
const OTHER = KINDS.at(-1) ?? "sqlite";
const ODD = "nul \0, \uffff and 🙂";
const GRANT = { grant: { write: ["**"] } };

const textOf = (file: string) => gunzipSync(readFileSync(file)).toString();
function rewritten(file: string, change: (text: string) => string) {
  const text = change(textOf(file).replace(/sha256 \w+\n$/, ""));
  return gzipSync(`${text}sha256 ${createHash("sha256").update(text).digest("hex")}\n`);
}

test(`a team moves from SQLite to ${OTHER} and back, with its chains, receipts, tokens and search`, async () => {
  const first = await openReeve(await emptyStore("sqlite", SECRET));
  const { workspace } = first;
  const run = await execute(first.reeve, [writing("b.txt", `${ODD}\n`.repeat(900))], GRANT);
  const receiptFile = backupFile();
  const receipt = await first.reeve.runs.receipt({ id: run.id, file: receiptFile });
  const diff = await first.reeve.runs.diff({ id: run.id });
  const { token } = await first.reeve.tokens.create({ name: "script" });
  const item = await first.reeve.items.create({ title: "Mend the lighthouse" });
  const bytes = Buffer.from([0, 255, 10, 128]).toString("base64");
  const attachment = await first.reeve.attachments.add({ name: "a.bin", base64: bytes, item: item.id });
  await first.reeve.memory.add({ text: "Deploys go through the staging cluster" });
  const key = await first.reeve.audit.key();

  let from = first.reeve;
  for (const [index, kind] of [OTHER, OTHER, "sqlite" as const].entries()) {
    const file = backupFile();
    expect(await from.system.backup({ file })).toMatchObject({ file, key: "sealed" });
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(textOf(file)).not.toContain("PRIVATE KEY");
    const place = await emptyStore(kind, SECRET);
    const { reeve } = await openReeve({ ...place, workspace });
    expect(await reeve.system.restore({ file })).toMatchObject({ ...key, trusted: [], paused: [] });

    expect(await reeve.runs.receipt({ id: run.id })).toEqual(receipt);
    expect((await reeve.system.verify({ file: receiptFile })).status).toBe("sound");
    expect(await reeve.runs.diff({ id: run.id })).toEqual(diff);
    expect(await reeve.attachments.read({ id: attachment.id })).toMatchObject({ base64: bytes });
    expect(JSON.stringify(await reeve.memory.search({ query: "deploy" }))).toContain("staging cluster");
    await reeve.items.create({ title: "Another lighthouse" });
    const server = await startServer({ ...place, workspace });
    const { status, body } = await server.api("/v1/items", { token });
    expect([status, body.length]).toEqual([200, index + 2]);
    await server.close();
    expect(await reeve.audit.verify()).toMatchObject({ ok: true, faults: [] });
    from = reeve;
  }
});

test.each(KINDS)("on %s, runs that had not ended come back paused, and repeat no write", async (kind) => {
  const post = probe("post", "write", ["b"]);
  const first = await openReeve({ ...(await emptyStore(kind)), tools: [post.tool] });
  const tasks = [post.task("a"), post.task("b", "a"), post.task("c", "b")];
  const { id } = await start(first.reeve, tasks);
  await post.reached("b");
  const file = backupFile();
  await first.reeve.system.backup({ file });
  post.release("b");
  expect((await first.reeve.runs.wait({ id })).status).toBe("completed");
  await first.reeve.close();

  // The same home, whose anchors now name records that the backup lacks.
  const place = { ...(await emptyStore(kind)), ...(kind === "postgres" && { home: first.home }) };
  const { reeve } = await openReeve({ ...place, workspace: first.workspace, tools: [post.tool] });
  expect((await reeve.system.restore({ file })).paused).toEqual([id]);
  const run = await reeve.runs.wait({ id });
  expect(run.status).toBe("paused");
  expect(run.failure?.message).toMatch(/restored from a backup.*post was running and may have taken effect/);
  expect(await inStore(place, "select lease_owner, runnable from runs")).toEqual([{ lease_owner: null, runnable: 0 }]);
  expect(await reeve.audit.verify()).toMatchObject({ ok: true, unsigned: [] });
  expect((await settled(reeve, reeve.runs.resume({ id }))).waitingFor).toMatchObject([{ kind: "in_doubt" }]);
  expect(post.calls).toEqual(["a", "b", "c"]);
});

test.each(KINDS)("on %s, a worker leaves a restored queue alone until a person resumes it", async (kind) => {
  const post = probe("post");
  const first = await openReeve({ tools: [post.tool], dispatch: "queue", takeUpRuns: false });
  const [left, resumed] = [await start(first.reeve, [post.task("a")]), await start(first.reeve, [post.task("b")])];
  const file = backupFile();
  await first.reeve.system.backup({ file });
  const { reeve } = await openReeve({ ...(await emptyStore(kind)), workspace: first.workspace, tools: [post.tool] });
  await reeve.system.restore({ file });
  expect((await settled(reeve, reeve.runs.resume({ id: resumed.id }))).status).toBe("completed");
  expect([(await reeve.runs.show({ id: left.id })).status, post.calls]).toEqual(["paused", ["b"]]);
  expect((await reeve.audit.verify()).faults).toEqual([]);
});

test.each(KINDS)("on %s, a backup that is taken while runs commit is of one instant", async (kind) => {
  const post = probe("post");
  const first = await openReeve({ ...(await emptyStore(kind)), tools: [post.tool] });
  const chain = Array.from({ length: 100 }, (_, at) => post.task(`t${at}`, ...(at > 0 ? [`t${at - 1}`] : [])));
  const runs = await Promise.all([1, 2, 3].map(() => start(first.reeve, chain)));
  await post.reached("t20");
  const file = backupFile();
  await first.reeve.system.backup({ file });
  await Promise.all(runs.map(({ id }) => first.reeve.runs.wait({ id })));
  const { reeve } = await openReeve(await emptyStore("sqlite"));
  await reeve.system.restore({ file });
  expect(await reeve.audit.verify()).toMatchObject({ ok: true, faults: [], unsigned: [] });
});

test.each(KINDS)("on %s, a new table is backed up unasked, and no counter gives a number twice", async (kind) => {
  const [from, to] = [await emptyStore(kind), await emptyStore(OTHER)];
  const signal = "insert into signals (run_id, body) values ('none', '{}') returning id";
  const table = "create table novelties (name text)";
  for (const text of [table, "insert into novelties values ('new')", signal, signal, "delete from signals"])
    await inStore(from, text);
  const file = backupFile();
  await (await openReeve(from)).reeve.system.backup({ file });
  const { reeve } = await openReeve(to);
  await expect(reeve.system.restore({ file })).rejects.toThrow("the table novelties, which this Reeve lacks");
  await inStore(to, table);
  await reeve.system.restore({ file });
  expect(await inStore(to, "select * from novelties")).toEqual([{ name: "new" }]);
  expect(await inStore(to, signal)).toEqual([{ id: 3 }]);
});

test.each(KINDS)("on %s, a bad backup is refused with its cause, and leaves the store empty", async (kind) => {
  const first = await openReeve(await emptyStore("sqlite", SECRET));
  await execute(first.reeve, [writing("b.txt", "two")], GRANT);
  const file = backupFile();
  await first.reeve.system.backup({ file });
  await expect(first.reeve.system.backup({ file })).rejects.toThrow("already exists");
  await expect(first.reeve.system.backup({ file: join(dirname(file), "no/x") })).rejects.toThrow("no such file");
  await expect(first.reeve.system.restore({ file })).rejects.toThrow("not empty");
  expect(readdirSync(dirname(file))).toEqual(["reeve.backup"]);

  const sound = readFileSync(file);
  const place = await emptyStore(kind);
  const { reeve } = await openReeve(place);
  const cases: [Uint8Array | string, string][] = [
    ["", "is empty"],
    ["some text\n", "is not a Reeve backup"],
    [gzipSync("some text\n"), "is not a Reeve backup"],
    [sound.subarray(0, sound.length / 2), "is cut off"],
    [sound.subarray(0, -3), "is cut off"],
    [gzipSync(textOf(file).replace(/sha256 \w+\n$/, "")), "is cut off"],
    [sound.map((byte, at) => (at === sound.length >> 1 ? byte ^ 1 : byte)), "is damaged"],
    [gzipSync(textOf(file).replace("b.txt", "c.txt")), "checksum does not match"],
    [rewritten(file, (text) => text.replace("backup/1", "backup/2")), "newer Reeve"],
    [rewritten(file, (text) => text.replace(/"version":\d+/, '"version":99')), "format 99"],
    [sound, "REEVE_SECRET is needed"],
  ];
  for (const [content, cause] of cases) {
    const bad = backupFile();
    writeFileSync(bad, content);
    await expect(reeve.system.restore({ file: bad })).rejects.toThrow(cause);
  }
  const late = backupFile();
  writeFileSync(
    late,
    rewritten(file, (text) => text.replace('"table":"streams"', '"table":"brooks"')),
  );
  await expect(reeve.system.restore({ file: late, newKey: true })).rejects.toThrow("brooks");
  await expect(reeve.system.restore({ file: `${file}.not` })).rejects.toThrow("no such file");
  expect(existsSync(join(place.home, "signing-key.pem"))).toBe(false);
  expect((await reeve.system.restore({ file, newKey: true })).trusted).toHaveLength(1);
  expect((await reeve.audit.verify()).ok).toBe(true);
});

test("from the command line, the key is left out unless asked for, and the log verifies either way", async () => {
  const first = openCli();
  await first.run("items", "create", "Mend the lighthouse");
  const { fingerprint } = (await first.json("audit", "key")).value;
  for (const flags of [[], ["--clear-key"]]) {
    const file = backupFile();
    expect((await first.run("backup", file, ...flags)).stdout).toMatch(flags[0] ? "in the clear" : "no signing key");
    expect(textOf(file).includes("PRIVATE KEY")).toBe(flags.length > 0);
    const second = openCli();
    expect((await second.json("restore", file)).value.trusted).toEqual(flags[0] ? [] : [fingerprint]);
    expect((await second.run("audit", "verify")).code).toBe(0);
  }
});
