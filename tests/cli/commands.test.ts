import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { publishedSchemas } from "../../scripts/published-schemas.ts";
import { openSqlite } from "../../src/adapters/store/sqlite.ts";
import { openCli } from "../support/cli.ts";
import { startModelServer } from "../support/model-server.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

describe("bad input gets one clear message, its exit code and no record", () => {
  test.each([
    [["frobnicate"], "unknown command 'frobnicate'"],
    [["runs", "list", "--colour"], "unknown option '--colour'"],
    [["runs", "list", "--limit", "many"], "must be a number"],
    [["runs", "show"], "missing required argument 'id'"],
    [["runs", "show", "run_nope"], 'There is no run "run_nope"'],
    [["plans", "approve", "plan_nope"], 'There is no plan "plan_nope"'],
    [["inbox", "approve", "ask_nope"], 'There is no inbox entry "ask_nope"'],
    [["run"], "Say what you want done"],
    [["run", "  "], "task: must not be empty"],
    [["run", "Fix it"], "No model is set"],
    [["run", "Fix it", "--model", "openai/gpt-5"], "Set OPENAI_API_KEY"],
    [["run", "Fix it", "--source", "missing"], "missing"],
    [["plan", "--file", "missing.yaml"], "missing.yaml cannot be read: there is no such file"],
    [["plan", "--file", "bad.yaml"], "bad.yaml is not valid: line 4, tasks[0].tool"],
  ])("%j", async (args, message) => {
    const { begin, json } = openCli({ "bad.yaml": "summary: s\ntasks:\n  - id: a\n    tool: nope\n" });
    const { code, stdout, stderr } = await begin(...args, "--json").done;
    expect([code, JSON.parse(stdout).error.message]).toEqual([2, expect.stringContaining(message)]);
    expect(stderr).toMatch(/^reeve: [^\n]+\n(\(Did you mean.*\n)?$/);
    if (args[0] === "run") expect((await json("runs", "list")).value).toEqual([]);
  });

  test("a broken user config names its line", async () => {
    const { run, home } = openCli();
    writeFiles(home, { "config.yaml": "model: ollama/x\nbudget:\n  usd: lots\n" });
    expect(await run("runs", "list")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/config\.yaml is not valid: line 3, budget\.usd: expected number/),
    });
  });

  test("a database that is damaged, or from a newer Reeve, is refused and left as it is", async () => {
    const { run, home } = openCli();
    await run("runs", "list");
    const database = openSqlite(join(home, "reeve.db"));
    await database.transaction((db) => db.insertInto("migrations").values({ version: 99, applied_at: 0 }).execute(), {
      flush: true,
    });
    await database.close();
    const before = readFileSync(join(home, "reeve.db"));
    expect(await run("runs", "list")).toMatchObject({ code: 1, stderr: expect.stringContaining("has format 99") });
    expect(readFileSync(join(home, "reeve.db")).equals(before)).toBe(true);

    writeFiles(home, { "reeve.db": "This is some other file, and long enough to be read as a header." });
    expect(await run("runs", "list")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/reeve\.db cannot be used: file is not a database/),
    });
  });
});

test("several processes can open a new home at once", async () => {
  const { json } = openCli();
  expect(await Promise.all(Array.from({ length: 4 }, () => json("runs", "list")))).toEqual(
    Array(4).fill({ code: 0, value: [] }),
  );
});

test("the published schemas are those that Reeve reads by", () => {
  for (const [name, schema] of Object.entries(publishedSchemas)) {
    expect(
      JSON.parse(readFileSync(join(import.meta.dirname, "../../schemas", name), "utf8")),
      "run `npm run schemas`",
    ).toEqual(schema);
  }
});

test("the inbox: exit 3 while a call waits, one decision only, and exit 4 for a denied task", async () => {
  const tasks = [
    { id: "name", tool: "read_file", params: { path: "name.txt" } },
    { id: "write", tool: "write_file", params: { path: "${{ tasks.name.output }}", content: "x" } },
  ];
  const { json } = openCli({ "name.txt": "out.txt", "plan.json": JSON.stringify({ summary: "s", tasks }) });
  const run = await json("plans", "approve", (await json("plan", "--file", "plan.json")).value.id, "--start");
  expect(run).toMatchObject({ code: 3, value: { status: "needs_approval" } });
  const [entry] = (await json("inbox", "list")).value;
  expect(entry).toMatchObject({ runId: run.value.id, kind: "approval" });
  expect((await json("inbox", "deny", entry.id)).code).toBe(4);
  expect(await json("inbox", "approve", entry.id)).toMatchObject({ code: 1, value: { error: { code: "conflict" } } });
  await json("runs", "retry", run.value.id);
  expect(await json("inbox", "approve", (await json("inbox", "list")).value[0].id)).toMatchObject({
    code: 0,
    value: { status: "completed" },
  });
});

test("terminal escapes in a task, a plan, a file or an answer stay text", async () => {
  const trick = "\x1b]0;title\x07\x1b[2J\x9b31m\rover\u202e";
  const server = await startModelServer(({ messages }) =>
    messages.length > 2
      ? { text: trick }
      : { calls: [{ name: "write_file", args: { path: `f${trick}`, content: trick } }] },
  );
  const plan = { summary: trick, tasks: [{ id: "t", goal: trick }], grant: { write: [`x${trick}`] } };
  const { run, json } = openCli(
    { "plan.json": JSON.stringify(plan) },
    { REEVE_MODEL: "compatible/m", REEVE_MODEL_URL: server.url },
  );
  const outputs = [
    await run("plan", "--file", "plan.json"),
    await run("plans", "list"),
    await run("runs", "start", "Go\x1b[2J"),
  ];
  const [{ id, runId }] = (await json("inbox", "list")).value;
  outputs.push(await run("inbox", "list"), await run("inbox", "approve", id), await run("runs", "list"));
  for (const verb of ["diff", "events"])
    outputs.push(await run("runs", verb, runId), await run("runs", verb, runId, "--json"));
  for (const { stdout, stderr } of outputs)
    expect([...`${stdout}${stderr}`].filter((character) => /[^\P{Cc}\n]|\u202e/u.test(character))).toEqual([]);
  expect(outputs[4]?.stdout).toContain("<U+001B>]0;title");
});

test("doctor names what is missing, and the line that fixes it", async () => {
  const bare = await openCli({}, { PATH: scratchFolder() }).json("doctor");
  expect(bare.code).toBe(1);
  expect(bare.value).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ name: "sandbox", status: "warning", fix: expect.any(String) }),
      expect.objectContaining({
        name: "model",
        status: "missing",
        fix: expect.stringContaining("export ANTHROPIC_API_KEY"),
      }),
    ]),
  );
  const server = await startModelServer(() => ({ text: "Yes" }));
  const ready = await openCli({}, { REEVE_MODEL: "compatible/m", REEVE_MODEL_URL: server.url }).run(
    "doctor",
    "--call-model",
  );
  expect(ready).toMatchObject({ code: 0, stdout: expect.stringContaining("compatible/m answers") });
});
