import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { hasSandbox } from "../support/programs.ts";
import { call, execute, openReeve, resultsSeen, settled, until } from "../support/reeve.ts";
import { git, scratchFolder, writeFiles } from "../support/scratch.ts";

const agent = [{ id: "work", goal: "Do it" }];
const put = (path: string, content: string) => call("write_file", { path, content });
const putTask = (path: string, content: string) => ({
  id: path.replace(/\W/g, "-"),
  tool: "write_file",
  params: { path, content },
});
const shellTask = (command: string) => ({ id: "shell", tool: "run_command", params: { command } });

describe.runIf(hasSandbox)("checks", () => {
  const files = {
    "value.txt": "wrong\n",
    "check.sh": 'grep -q right value.txt || { echo "got $(cat value.txt)"; exit 1; }',
  };
  const rest = { grant: { write: ["**"] }, checks: ["sh check.sh"] };

  test("a failure goes back to the agent, and the run completes once it passes", async () => {
    const { reeve, model } = await openReeve({
      files,
      script: [put("value.txt", "nearly\n"), "Done", put("value.txt", "right\n"), "Now done"],
    });
    const run = await execute(reeve, agent, rest);
    expect(run).toMatchObject({
      status: "completed",
      verified: true,
      answer: "Now done",
      checks: [{ status: "passed", attempts: 2, failedBefore: true }],
    });
    expect(model.requests[2]?.messages.at(-1)).toMatchObject({ text: expect.stringContaining("got nearly") });
    expect(run.phases.map(({ phase }) => phase)).toEqual([
      "executing",
      "testing",
      "fixing",
      "testing",
      "verifying",
      "completed",
    ]);
  });

  test("an agent that only claims success fails after a bounded number of fixes, and its diff can still be applied", async () => {
    const script = [put("value.txt", "still not\n"), ...Array(4).fill("All tests pass!")];
    const { reeve, read } = await openReeve({ files, script });
    const run = await execute(reeve, agent, rest);
    expect(run).toMatchObject({
      status: "failed",
      verified: false,
      answer: null,
      failure: { kind: "checks" },
      checks: [{ status: "failed", attempts: 4 }],
    });
    expect((await reeve.runs.diff({ id: run.id })).diff).toContain("+still not");
    await reeve.runs.apply({ id: run.id });
    expect(read("value.txt")).toBe("still not\n");
  });

  test("a check that the run broke is told from one that failed before", async () => {
    const { reeve } = await openReeve({ files: { ...files, "value.txt": "right\n" } });
    const run = await execute(reeve, [putTask("value.txt", "broken\n")], { checks: ["sh check.sh", "false"] });
    expect(run.checks).toMatchObject([{ failedBefore: false }, { failedBefore: true }]);
  });

  test("the diff points out changed tests, scripts and runner settings", async () => {
    const before = { ...files, "test/a.test.js": "", "package.json": "{}", "src/a.js": "" };
    const { reeve } = await openReeve({ files: before });
    const paths = ["check.sh", "package.json", "src/a.js", "test/a.test.js", "test/new.test.js", "vitest.config.ts"];
    const run = await execute(
      reeve,
      paths.map((path) => putTask(path, "true\n")),
      rest,
    );
    expect(run.changes?.map(({ affectsChecks }) => affectsChecks)).toEqual([
      "script",
      "script",
      undefined,
      "test",
      undefined,
      "runner settings",
    ]);
  });

  test("trusted setup commands run first, and the user's uncommitted files are there", async () => {
    const config = {
      ".reeve/config.yaml": "workspace: { setup: [cp draft.txt built.txt] }",
      ".gitignore": "built.txt\n",
    };
    const { reeve, workspace } = await openReeve({ files: config });
    writeFiles(workspace, { "draft.txt": "untracked\n" });
    await reeve.system.trust();
    expect(await execute(reeve, [shellTask("cat built.txt")])).toMatchObject({
      answer: "Exit code 0\nuntracked",
      changes: [],
    });
  });
});

describe("applying", () => {
  const lines = (first: string, last: string) => `${first}\n2\n3\n4\n5\n6\n${last}\n`;
  async function changedFirstLine(options = {}) {
    const opened = await openReeve({ files: { "a.txt": lines("1", "7") }, ...options });
    const { id } = await execute(opened.reeve, [putTask("a.txt", lines("run", "7")), putTask("new/b.txt", "b\n")]);
    return { ...opened, id };
  }

  test("nothing changes before it, the copy is gone after the run, and undo puts things back", async () => {
    const { reeve, id, read, workspace, home } = await changedFirstLine();
    expect(git(workspace, "status", "--porcelain")).toBe("");
    await until(() => !existsSync(join(home, "copies", id)));
    expect((await reeve.runs.apply({ id })).actions).toEqual(["undo"]);
    expect([read("a.txt"), read("new/b.txt")]).toEqual([lines("run", "7"), "b\n"]);
    await expect(reeve.runs.apply({ id })).rejects.toThrow("already been applied");
    await reeve.runs.undo({ id });
    expect([git(workspace, "status", "--porcelain"), readdirSync(workspace).sort()]).toEqual(["", [".git", "a.txt"]]);
  });

  test("the user's own edit is merged, and outlives an undo", async () => {
    const { reeve, id, read, workspace } = await changedFirstLine();
    writeFiles(workspace, { "a.txt": lines("1", "user") });
    await reeve.runs.apply({ id });
    expect(read("a.txt")).toBe(lines("run", "user"));
    await reeve.runs.undo({ id });
    expect(read("a.txt")).toBe(lines("1", "user"));
  });

  test("a conflict is named, and neither version is lost", async () => {
    const { reeve, id, read, workspace } = await changedFirstLine();
    writeFiles(workspace, { "a.txt": lines("user", "7") });
    await expect(reeve.runs.apply({ id })).rejects.toMatchObject({
      code: "conflict",
      message: expect.stringContaining("a.txt"),
    });
    expect([read("a.txt"), read("new/b.txt")]).toEqual([lines("user", "7"), null]);
    expect((await reeve.runs.diff({ id })).diff).toContain("+run");
  });

  test("comments send a completed run back for another pass, which builds on the first", async () => {
    const script = [
      put("one.txt", "1\n"),
      "Done",
      call("edit_file", { path: "one.txt", old_text: "1", new_text: "uno" }),
      put("two.txt", "2\n"),
      "Both done",
    ];
    const { reeve, read, model } = await openReeve({ script });
    const { id } = await execute(reeve, agent, { grant: { write: ["*.txt"] } });
    const run = await settled(reeve, reeve.runs.revise({ id, feedback: "In Spanish, and add two" }));
    expect(model.requests[2]?.messages.at(-1)).toMatchObject({ text: expect.stringContaining("In Spanish") });
    expect(run).toMatchObject({ status: "completed", answer: "Both done" });
    expect(Buffer.from((await reeve.runs.patch({ id })).base64, "base64").toString()).toMatch(/\+uno.*\+2/s);
    await reeve.runs.apply({ id });
    expect([read("one.txt"), read("two.txt")]).toEqual(["uno\n", "2\n"]);
    await expect(reeve.runs.revise({ id, feedback: "More" })).rejects.toMatchObject({ code: "conflict" });
  });

  test("twice at once, it happens once", async () => {
    const { reeve, id } = await changedFirstLine();
    const both = await Promise.allSettled([reeve.runs.apply({ id }), reeve.runs.apply({ id })]);
    expect(both.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  });

  test("a branch holds the run's changes, and undo removes it", async () => {
    const { reeve, id, workspace } = await changedFirstLine({ config: { output: "branch" } });
    await reeve.runs.apply({ id });
    expect([
      git(workspace, "diff", "--name-only", "main", `reeve/${id}`),
      git(workspace, "status", "--porcelain"),
    ]).toEqual(["a.txt\nnew/b.txt\n", ""]);
    await reeve.runs.undo({ id });
    expect(git(workspace, "branch")).toBe("* main\n");
  });

  test("a patch applies with git, and replaces no file", async () => {
    const { reeve, id, workspace, read } = await changedFirstLine();
    await expect(reeve.runs.apply({ id, file: "a.txt" })).rejects.toThrow("already exists");
    await reeve.runs.apply({ id, file: "out.patch" });
    git(workspace, "apply", "out.patch");
    expect(read("a.txt")).toBe(lines("run", "7"));
  });

  test.runIf(hasSandbox)("changes outside the grant are listed apart, and applied only on request", async () => {
    const { reeve, read } = await openReeve({ files: { ".gitignore": "*.log\n" } });
    const { id } = await execute(reeve, [shellTask("echo a | tee in.txt lock.json run.log")], {
      grant: { write: ["in.txt"] },
    });
    expect(await reeve.runs.diff({ id })).toMatchObject({
      diff: expect.not.stringContaining("lock.json"),
      outsideDiff: expect.stringContaining("lock.json"),
    });
    await reeve.runs.apply({ id });
    expect(["in.txt", "lock.json", "run.log"].map(read)).toEqual(["a\n", null, null]);
    await reeve.runs.undo({ id });
    await reeve.runs.apply({ id, all: true });
    expect(["in.txt", "lock.json", "run.log"].map(read)).toEqual(["a\n", "a\n", null]);
  });

  test("a run in place writes at once, in a plain folder too, and can be undone", async () => {
    const { reeve, read } = await openReeve({ workspace: scratchFolder({ "a.txt": "one\n" }) });
    const plan = await reeve.plans.create({ plan: { summary: "s", tasks: [putTask("a.txt", "two\n")] } });
    const run = await settled(reeve, reeve.plans.approve({ id: plan.id, start: true, mode: "direct" }));
    expect([read("a.txt"), run.actions]).toEqual(["two\n", ["undo"]]);
    await reeve.runs.undo({ id: run.id });
    expect(read("a.txt")).toBe("one\n");
  });

  test.runIf(hasSandbox)(
    "undoing a run in place leaves what the user did meanwhile, and ends its retries",
    async () => {
      const { reeve, read, workspace } = await openReeve({ workspace: scratchFolder({ "a.txt": lines("1", "7") }) });
      const tasks = [
        putTask("a.txt", lines("run", "7")),
        { id: "ask", tool: "ask_user", params: { question: "Go on?" }, dependencies: ["a-txt"] },
        { ...shellTask("touch made.txt; false"), dependencies: ["ask"] },
      ];
      const plan = await reeve.plans.create({ plan: { summary: "s", tasks } });
      const { id, waitingFor } = await settled(
        reeve,
        reeve.plans.approve({ id: plan.id, start: true, mode: "direct" }),
      );
      writeFiles(workspace, { "during.txt": "mine" });
      await settled(reeve, reeve.inbox.answer({ id: waitingFor[0].id, text: "yes" }));
      writeFiles(workspace, { "after.txt": "mine", "a.txt": lines("run", "user") });
      expect((await reeve.runs.undo({ id })).actions).toEqual(["cancel", "apply"]);
      expect([read("a.txt"), readdirSync(workspace).sort()]).toEqual([
        lines("1", "user"),
        ["a.txt", "after.txt", "during.txt"],
      ]);
    },
  );

  test("cleaning a failed run's copy keeps its diff and ends its retries", async () => {
    const { reeve, home } = await openReeve();
    const { id } = await execute(reeve, [
      putTask("b.txt", "b\n"),
      { id: "bad", tool: "read_file", params: { path: "missing" } },
    ]);
    expect([await reeve.runs.clean({ days: 1 }), await reeve.runs.clean()]).toEqual([
      { removed: [] },
      { removed: [id] },
    ]);
    expect([existsSync(join(home, "copies", id)), (await reeve.runs.diff({ id })).files.length]).toEqual([false, 1]);
    await expect(reeve.runs.retry({ id })).rejects.toMatchObject({ code: "conflict" });
  });
});

describe("with no sandbox", () => {
  /** A PATH with the usual programs and no bubblewrap. */
  function withoutSandbox() {
    const bin = join(scratchFolder(), "bin");
    mkdirSync(bin);
    for (const name of ["bash", "sh", "cat", "touch", "sleep"]) {
      const folder = process.env.PATH?.split(":").find((candidate) => existsSync(join(candidate, name)));
      symlinkSync(join(folder ?? dirname(process.execPath), name), join(bin, name));
    }
    return { PATH: bin };
  }

  test("the Planner has no shell, approval needs consent, and consent covers exactly the listed commands", async () => {
    const plan = { summary: "s", tasks: agent, grant: { commands: ["touch a"] } };
    const commands = ["touch a", "touch a b"].map((command) => ({ tool: "run_command", input: { command } }));
    const script = [{ calls: commands }, call("submit_plan", plan), { calls: commands }];
    const { reeve, model, read } = await openReeve({ env: withoutSandbox(), script });
    const draft = await reeve.plans.create({ task: "Go" });
    expect(model.requests[0]?.tools.map(({ name }) => name)).not.toContain("run_command");
    expect([resultsSeen(model).map(({ ok }) => ok), read("a")]).toEqual([[false, false], null]);
    expect(draft.unprotected).toContain("could read and change all your files");

    await expect(reeve.plans.approve({ id: draft.id, start: true })).rejects.toMatchObject({
      code: "denied",
      message: expect.stringContaining("--unsandboxed"),
    });
    const run = await settled(reeve, reeve.plans.approve({ id: draft.id, start: true, unsandboxed: true }));
    expect(run).toMatchObject({
      sandboxed: false,
      approval: { unsandboxed: true },
      waitingFor: [{ call: { args: { command: "touch a b" } } }],
    });
    expect((await reeve.runs.diff({ id: run.id })).files).toMatchObject([{ path: "a" }]);
  });

  test("a run's own process can decide nothing", async () => {
    const first = await openReeve({ script: [put("b.txt", "")] });
    const run = await settled(first.reeve, first.reeve.runs.start({ task: "Go" }));
    const { reeve } = await openReeve({ home: first.home, workspace: first.workspace, env: { REEVE_RUN_ID: run.id } });
    await expect(reeve.inbox.approve({ id: run.waitingFor[0].id })).rejects.toMatchObject({ code: "denied" });
    expect(await reeve.inbox.list()).toHaveLength(1);
  });
});
