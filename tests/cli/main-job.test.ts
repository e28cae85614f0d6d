import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openCli } from "../support/cli.ts";
import { type ChatAnswer, type ChatRequest, startModelServer } from "../support/model-server.ts";
import { hasSandbox, hasTerminal } from "../support/programs.ts";
import { until } from "../support/reeve.ts";
import { git } from "../support/scratch.ts";

const TASK = "Make the failing test pass";
const BROKEN = "exports.sum = (a, b) => a - b;\n";
const FIXED = "exports.sum = (a, b) => a + b;\n";
const FILES = {
  "package.json": '{ "scripts": { "test": "node test.js" } }',
  "src/sum.js": BROKEN,
  "test.js": 'require("node:assert").equal(require("./src/sum.js").sum(1, 2), 3);\n',
};
const PLAN = {
  summary: "Fix sum",
  tasks: [{ id: "fix", goal: "Make sum add" }],
  grant: { write: ["src/**"] },
  checks: ["npm test"],
};

const calling = (name: string, args: object): ChatAnswer => ({ calls: [{ name, args }] });
const EDIT = calling("edit_file", { path: "src/sum.js", old_text: "a - b", new_text: "a + b" });

async function withModel(
  executing: (ChatAnswer | (() => ChatAnswer | undefined))[] = [EDIT, { text: "It subtracted. Now it adds." }],
) {
  const server = await startModelServer(({ messages, tools }: ChatRequest) => {
    const turn = messages.filter(({ role }) => role === "assistant").length;
    const summary = JSON.stringify(messages).includes("say why") ? "Fix sum, which subtracts" : PLAN.summary;
    const planning = [calling("run_command", { command: "npm test" }), calling("submit_plan", { ...PLAN, summary })];
    const answer = (tools?.some((tool) => tool.function.name === "submit_plan") ? planning : executing)[turn];
    return typeof answer === "function" ? answer() : answer;
  });
  return { server, ...openCli(FILES, { REEVE_MODEL: "compatible/loopback", REEVE_MODEL_URL: server.url }) };
}

describe.runIf(hasSandbox)("the main job, over HTTP to a loopback model", () => {
  test.runIf(hasTerminal)("in a terminal, it goes from task to applied fix in two decisions", async () => {
    const { inTerminal, read, workspace, server } = await withModel();
    const terminal = inTerminal("run", TASK);
    await terminal.onSeeing("Start this plan?", "y\n");
    await terminal.onSeeing("Apply to your files?", "");
    expect(git(workspace, "status", "--porcelain")).toBe("");
    await terminal.onSeeing("", "y\n");
    expect([await terminal.exit, read("src/sum.js")]).toEqual([0, FIXED]);

    const screen = terminal.screen();
    expect(screen.match(/›/g)).toHaveLength(2);
    expect(screen).toContain("It subtracted. Now it adds.");
    expect(screen).toContain("\x1b[32m+exports.sum = (a, b) => a + b;");
    expect(screen).toContain("2 turns · 30 tokens · unpriced");
    expect(server.requests[1]?.messages.at(-1)?.content).toContain("-1 == 3");
  });

  test.runIf(hasTerminal)(
    "in a terminal, Enter approves nothing, and a plan can be revised and then discarded",
    async () => {
      const { inTerminal, json } = await withModel();
      const terminal = inTerminal("run", TASK);
      await terminal.onSeeing("Start this plan?", "\n");
      await terminal.onSeeing("Start this plan?", "r\n");
      await terminal.onSeeing("What should change?", "say why\n");
      await terminal.onSeeing("Start this plan?", "n\n");
      expect(await terminal.exit).toBe(4);
      expect((await json("plans", "list")).value).toMatchObject([
        { status: "discarded", version: 2, summary: "Fix sum, which subtracts" },
      ]);
    },
  );

  test.runIf(hasTerminal)(
    "in a terminal, Ctrl-C pauses and says how to resume, and a call outside the grant asks",
    async () => {
      let stalled = false;
      const stallOnce = () => {
        if (stalled) return calling("write_file", { path: "NOTES.md", content: "notes" });
        stalled = true;
        return undefined;
      };
      const { inTerminal, read } = await withModel([EDIT, stallOnce, { text: "Done." }]);
      const first = inTerminal("run", TASK);
      await first.onSeeing("Start this plan?", "y\n");
      await until(() => stalled);
      await first.onSeeing("waiting for compatible/loopback", "\x03");
      expect(await first.exit).toBe(3);

      const [, id] = /reeve runs resume (\w+)/.exec(first.screen()) ?? [];
      const second = inTerminal("runs", "resume", id);
      await second.onSeeing("Allow it?", "y\n");
      await second.onSeeing("Apply to your files?", "y\n");
      expect([await second.exit, read("src/sum.js"), read("NOTES.md")]).toEqual([0, FIXED, "notes"]);
    },
  );

  test("without a terminal, each command runs until it needs a person", async () => {
    const { json, run, read } = await withModel();
    const plan = await json("run", TASK);
    expect(plan).toMatchObject({ code: 3, value: { status: "draft", version: 1, grant: { commands: ["npm test"] } } });
    const started = await json("plans", "approve", plan.value.id, "--version", "1", "--start");
    expect(started).toMatchObject({
      code: 0,
      value: { status: "completed", verified: true, answer: "It subtracted. Now it adds." },
    });
    expect([(await run("runs", "diff", started.value.id)).stdout, read("src/sum.js")]).toEqual([
      expect.stringContaining(`+${FIXED}`),
      BROKEN,
    ]);
    expect([(await run("runs", "apply", started.value.id)).code, read("src/sum.js")]).toEqual([0, FIXED]);
    expect([(await run("runs", "undo", started.value.id)).code, read("src/sum.js")]).toEqual([0, BROKEN]);
  });

  test("kill -9 in the middle of a command: it is rolled back and run once more, with nobody asked", async () => {
    const command = "echo line >> count.txt; sleep 1";
    const plan = {
      summary: "Count",
      tasks: [{ id: "count", tool: "run_command", params: { command } }],
      grant: { write: ["count.txt"] },
    };
    const { json, begin, home, read } = openCli({ "plan.json": JSON.stringify(plan) });
    const { child } = begin("plans", "approve", (await json("plan", "--file", "plan.json")).value.id, "--start");
    const copies = join(home, "copies");
    await until(
      () =>
        existsSync(copies) &&
        readdirSync(copies, { recursive: true }).some((path) => String(path).endsWith("count.txt")),
    );
    child.kill("SIGKILL");

    const [{ id }] = (await json("runs", "list")).value;
    expect(await json("runs", "resume", id)).toMatchObject({ code: 0, value: { status: "completed" } });
    expect((await json("runs", "events", id)).value).toContainEqual(expect.objectContaining({ type: "call:redo" }));
    await json("runs", "apply", id);
    expect(read("count.txt")).toBe("line\n");
  });
});

test("the tour needs no key, says that it is scripted, and shows each promise", async () => {
  const { run, json, home } = openCli();
  const [shown, facts] = await Promise.all([run("start"), json("tour")]);
  expect(shown.stdout).toMatch(/SCRIPTED.*Grant.*kill -9.*\+ {2}return Math.round/s);
  expect(shown.stderr).toContain("Refused: Nothing is written while planning");
  expect(facts).toMatchObject({
    code: 0,
    value: { status: "completed", refusedWhilePlanning: 1, messagesSent: 1, untouchedUntilApply: true, applied: true },
  });
  expect([shown.code, (await json("runs", "list")).value, existsSync(join(home, "copies"))]).toEqual([0, [], false]);
});

describe("the examples", () => {
  const examples = join(import.meta.dirname, "../../examples");

  test.runIf(hasSandbox)("the report plan runs with no model", async () => {
    const { json, read, workspace } = openCli({ "src/a.js": "// TODO: name this\n", "b.md": "Nothing to do\n" });
    git(workspace, "commit", "--allow-empty", "-qm", "Second");
    const plan = await json("plan", "--file", join(examples, "project-report.yaml"));
    const run = await json("plans", "approve", plan.value.id, "--start");
    expect(run).toMatchObject({ code: 0, value: { verified: true, usage: { turns: 0 } } });
    await json("runs", "apply", run.value.id);
    expect(read("PROJECT-REPORT.md")).toMatch(/Second.*src\/a\.js:1:\/\/ TODO: name this/s);
  });

  test("the library example posts its message once", async () => {
    const { env, workspace } = openCli();
    cpSync(join(examples, "../package.json"), join(workspace, "package.json"));
    const runExample = () =>
      execFileSync(process.execPath, [join(examples, "library.mjs")], { cwd: workspace, env, encoding: "utf8" });
    expect(runExample()).toMatch(/^posted: reeve \d+\.\d+\.\d+ is ready\ncompleted\n$/);
  });
});
