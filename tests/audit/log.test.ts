import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import type { StoredRecord } from "../../src/domain/ports/audit-store.ts";
import { chainHash } from "../../src/engine/journal.ts";
import { openCli } from "../support/cli.ts";
import { ask, byTurn, call, execute, openReeve, probe, settled, start } from "../support/reeve.ts";
import { openDatabase, withOneRun } from "./support.ts";

const PLAN = { summary: "Read", tasks: [{ id: "read", tool: "read_file", params: { path: "a.txt" } }] };

function rehash(database: Sqlite.Database, id: string) {
  let hash = "";
  for (const record of database
    .prepare("select * from events where stream = ? order by seq")
    .all(id) as StoredRecord[]) {
    hash = chainHash(id, hash, record, record.blob);
    database.prepare("update events set hash = ? where stream = ? and seq = ?").run(hash, id, record.seq);
  }
  database.prepare("update streams set hash = ? where id = ?").run(hash, id);
}

const THIRD = "where stream = ID and seq = 3";
const CUT = "delete from events where stream = ID and seq > 5;";
const PUT_BACK =
  "update streams set seq = 5, hash = (select hash from events where stream = ID and seq = 5) where id = ID;";
const UNSIGN = "delete from signatures where stream = ID;";
const REMOVE = `delete from events where stream = ID; delete from streams where id = ID; ${UNSIGN}`;

describe("audit verify", () => {
  test.each([
    ["a changed body", `update events set body = body || ' ' ${THIRD}`, { kind: "changed", seq: 3 }],
    ["a changed time", `update events set at = at + 1 ${THIRD}`, { kind: "changed", seq: 3 }],
    ["a changed type", `update events set type = 'x' ${THIRD}`, { kind: "changed", seq: 3 }],
    ["a changed trust", `update events set trust = 'hostile' ${THIRD}`, { kind: "changed", seq: 3 }],
    ["a changed hash", `update events set hash = 'x' ${THIRD}`, { kind: "changed", seq: 3 }],
    ["an empty blob name", `update events set blob = '' ${THIRD}`, { kind: "changed", seq: 3 }],
    ["a changed blob", "update blobs set bytes = x'30' where hash in (select blob from events)", { seq: 1 }],
    ["a changed file", "update blobs set bytes = x'30' where length(bytes) = 4", { message: /b\.txt is changed/ }],
    ["a dropped record", `delete from events ${THIRD}`, { kind: "missing", seq: 3 }],
    [
      "two swapped records",
      "update events set seq = -seq where stream = ID and seq in (3, 4); update events set seq = 7 + seq where seq < 0",
      { kind: "changed", seq: 3 },
    ],
    ["a cut-off end", CUT, { kind: "missing", seq: 6 }],
    ["a cut-off end with its head put back", CUT + PUT_BACK, { kind: "missing", seq: 6 }],
    ["a cut-off end with no signature", CUT + PUT_BACK + UNSIGN, { kind: "unsigned", seq: 5 }],
    ["an end passed off as a crash", "update signatures set held = 1 where stream = ID", { kind: "signature" }],
    ["a changed org", "update streams set org_id = 'other' where id = ID", { kind: "signature" }],
    ["a changed project", "update streams set project_id = 'other' where id = ID", { kind: "signature" }],
    ["a run listed elsewhere", "update runs set project_id = 'other'", { kind: "moved" }],
    ["a removed stream", REMOVE, { kind: "missing", seq: null }],
    ["a stream removed with all that names it", `${REMOVE} delete from runs`, { message: /anchors\.jsonl/ }],
  ])("names %s", async (_, statements, fault: { message?: RegExp }) => {
    const { reeve, id, database } = await withOneRun();
    expect(await reeve.audit.verify()).toMatchObject({ ok: true, unsigned: [] });
    database.exec(statements.replaceAll("ID", `'${id}'`));
    const { ok, faults } = await reeve.audit.verify();
    expect(ok).toBe(false);
    expect(faults.find(({ stream }) => stream === id)).toMatchObject({
      ...fault,
      message: expect.stringMatching(fault.message ?? /./),
    });
    await expect(reeve.runs.receipt({ id })).rejects.toThrow(/does not verify|no run/);
  });

  test.each([false, true])(
    "later work does not sign over a re-hashed chain (signature removed: %s)",
    async (unsign) => {
      const { reeve, id, database, home } = await withOneRun();
      database.prepare("update events set at = at + 1 where stream = ? and seq = 3").run(id);
      rehash(database, id);
      if (unsign) database.prepare("delete from signatures where stream = ?").run(id);
      await reeve.runs.apply({ id });
      rmSync(join(home, "anchors.jsonl"));
      expect((await reeve.audit.verify()).faults).toMatchObject([
        { stream: id, kind: unsign ? "unsigned" : "rewritten" },
      ]);
    },
  );

  test("a stream put back to an earlier signed state shows by its anchor", async () => {
    const { reeve, home } = await openReeve();
    const database = openDatabase(home);
    const { id } = await reeve.plans.create({ plan: PLAN });
    const tables = ["events", "streams", "signatures"];
    for (const table of tables) database.exec(`create temp table old_${table} as select * from ${table}`);
    await reeve.plans.discard({ id });
    for (const table of tables) database.exec(`delete from ${table}; insert into ${table} select * from old_${table}`);
    expect((await reeve.audit.verify({ plan: id })).faults).toMatchObject([{ stream: id, seq: 3, kind: "missing" }]);
  });

  test("a running run has an unsigned end, which is no fault, and is signed when it stops", async () => {
    const { tool, task, reached, release } = probe("send", "write", ["a"]);
    const { reeve } = await openReeve({ tools: [tool] });
    const { id } = await start(reeve, [task("a")]);
    await reached("a");
    expect(await reeve.audit.verify()).toMatchObject({ ok: true, unsigned: [{ stream: id, fromSeq: 2 }] });
    await expect(reeve.runs.receipt({ id })).rejects.toThrow("for a run that has ended");
    release("a");
    await reeve.runs.wait({ id });
    expect(await reeve.audit.verify()).toMatchObject({ ok: true, unsigned: [] });
  });

  test("a run longer than a page verifies", async () => {
    const { tool, task } = probe("look", "read");
    const { reeve } = await openReeve({ tools: [tool] });
    const { id } = await execute(
      reeve,
      Array.from({ length: 300 }, (_, index) => task(`t${index}`)),
    );
    const { length } = await reeve.runs.events({ id });
    expect(length).toBeGreaterThan(1000);
    expect(await reeve.audit.verify({ run: id })).toMatchObject({ ok: true, records: length });
  });
});

describe("the key", () => {
  test("racing processes make one, which only its owner can read", async () => {
    const { json, home } = openCli();
    const keys = await Promise.all([1, 2, 3, 4].map(() => json("audit", "key")));
    expect(keys[0]?.value).toEqual({ fingerprint: expect.stringMatching(/^[0-9a-f]{64}$/) });
    expect(new Set(keys.map(({ value }) => value.fingerprint)).size).toBe(1);
    expect(statSync(join(home, "signing-key.pem")).mode & 0o777).toBe(0o600);
  });

  test("a damaged or lost one is an error, until the user vouches for it", async () => {
    const { reeve, home, workspace } = await openReeve();
    const { id } = await reeve.plans.create({ plan: PLAN });
    const { fingerprint } = await reeve.audit.key();
    const reopen = async (config = {}) => (await openReeve({ home, workspace, config, onError: () => {} })).reeve;
    writeFileSync(join(home, "signing-key.pem"), "");
    await expect((await reopen()).plans.discard({ id })).rejects.toThrow(/signing-key\.pem is damaged/);
    rmSync(join(home, "signing-key.pem"));
    await expect((await reopen()).plans.discard({ id })).rejects.toThrow(new RegExp(`is missing.*${fingerprint}`));

    const vouched = await reopen({ trustedKeys: [fingerprint] });
    expect((await vouched.audit.key()).fingerprint).not.toBe(fingerprint);
    expect((await vouched.audit.verify()).ok).toBe(true);
    expect((await (await reopen()).audit.verify({ plan: id })).faults).toMatchObject([
      { stream: id, kind: "unknown_key" },
    ]);
    await vouched.plans.discard({ id });
    expect((await (await reopen()).audit.verify({ plan: id })).ok).toBe(true);
  });
});

test("audit list shows every attempt, and filters and pages them", async () => {
  const script = byTurn(
    call("read_file", { path: "a.txt" }),
    call("read_file", { nonsense: 1 }),
    call("write_file", { path: "../out.txt", content: "x" }),
    call("write_file", { path: "b.txt", content: "x" }),
  );
  const { reeve } = await openReeve({ script });
  const { id, waitingFor, startedBy } = await ask(reeve);
  await settled(reeve, reeve.inbox.deny({ id: String(waitingFor[0]?.id), reason: "Not that file" }));
  await expect(reeve.plans.discard({ id: "plan_none" })).rejects.toThrow();

  const seen = async (filter: object) =>
    (await reeve.audit.list(filter)).map(({ type, summary }) => `${type} ${summary}`).join("\n");
  expect(await seen({ decision: "invalid" })).toMatch(
    /^audit:refused plans.discard.*\ncall:refuse read_file.*nonsense.*$/,
  );
  expect(await seen({ decision: "deny", tool: "write_file" })).toMatch(/b\.txt.*Not that file.*call:refuse.*out\.txt/s);
  expect(await seen({ run: id, who: startedBy })).toMatch(/^inbox:decide.*\nrun:create Do the work$/);
  expect(await seen({ type: "call", tool: "read_file", decision: "allow" })).toBe(
    'call:start read_file {"path":"a.txt"}',
  );
  expect(await seen({ since: "2999-01-01" })).toBe("");

  const all = await reeve.audit.list({ until: "2999-01-01" });
  const first = await reeve.audit.list({ limit: 7 });
  expect([...first, ...(await reeve.audit.list({ after: first.at(-1)?.cursor }))]).toEqual(all);
  expect(all).toHaveLength((await reeve.audit.verify()).records);
  await expect(reeve.audit.list({ since: "yesterday" })).rejects.toThrow("must be like");
  await expect(reeve.audit.list({ run: "run_none" })).rejects.toThrow('no stream "run_none"');
});

test("an export verifies offline, and any change to it is found", async () => {
  const { reeve, workspace, id, planId } = await withOneRun();
  const file = join(workspace, "log.jsonl");
  await reeve.audit.export({ file });
  await expect(reeve.audit.export({ file })).rejects.toThrow("already exists");
  const lines = readFileSync(file, "utf8").trimEnd().split("\n");
  const { reeve: elsewhere } = await openReeve();
  const { fingerprint: key } = await reeve.audit.key();
  expect((await elsewhere.system.verify({ file })).status).toBe("unknown_signer");
  const check = async (edited: string[]) => {
    writeFileSync(file, `\ufeff${edited.join("\r\n")}`);
    const { status, problems } = await elsewhere.system.verify({ file, key });
    return problems[0]?.field ?? status;
  };

  expect(await check(lines)).toBe("sound");
  expect(await check([JSON.stringify(await reeve.audit.export({ run: id }), null, 2)])).toBe("sound");
  expect(await check(lines.map((line) => line.replace("two", "ten")))).toBe(`${planId}, record 2`);
  expect(await check(lines.filter((line) => !line.includes(`"stream":"${planId}"`)))).toBe("end");
  expect(await check(lines.map((line) => line.replace('"seq":1,', '"seq":9,"seq":1,')))).toBe("line 3, seq");
  for (const index of lines.keys()) expect(await check(lines.toSpliced(index, 1))).not.toBe("sound");
});

test("the export of a damaged log says so, and a line nested too deep is only a bad line", async () => {
  const { reeve, workspace, id, database } = await withOneRun();
  const file = join(workspace, "log.jsonl");
  database.exec(`delete from events where stream = '${id}'; delete from streams where id = '${id}'`);
  expect(await reeve.audit.export({ file })).toMatchObject({ ok: false, faults: [{ stream: id, kind: "missing" }] });
  expect((await reeve.system.verify({ file })).problems).toMatchObject([{ field: "the log, when exported" }]);

  const deep = `{"kind":"record","seq":${"[".repeat(100_000)}${"]".repeat(100_000)}}`;
  writeFileSync(file, readFileSync(file, "utf8").replace("\n", `\n${deep}\n`));
  expect((await reeve.system.verify({ file })).problems[0]?.field).toBe("line 2");
});
