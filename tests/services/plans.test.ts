import { describe, expect, test } from "vitest";
import { ask, call, openReeve, probe, resultsSeen, settled } from "../support/reeve.ts";
import { git, scratchFolder, writeFiles } from "../support/scratch.ts";

const read = { id: "read", tool: "read_file", params: { path: "a.txt" } };
const plan = { summary: "Read it", tasks: [read] };

describe("a plan's life", () => {
  test("drafted by the Planner, sent back while invalid, revised by feedback, then executed", async () => {
    const script = [
      "Here is my plan: read it.",
      call("submit_plan", { summary: "Bad", tasks: [{ ...read, dependencies: ["nope"] }] }),
      call("submit_plan", plan),
      call("submit_plan", { ...plan, summary: "Read it twice" }),
    ];
    const { reeve, model } = await openReeve({ script });
    const draft = await reeve.plans.create({ task: "Read the file" });
    expect(resultsSeen(model)[0]?.text).toContain('tasks[0].dependencies[0]: there is no task "nope"');
    expect(await reeve.runs.list()).toMatchObject([
      { id: draft.versions[0]?.sourceRunId, runType: "plan_only", status: "completed", planId: draft.id },
    ]);

    await reeve.plans.approve({ id: draft.id });
    const revised = await reeve.plans.revise({ id: draft.id, feedback: "Twice, please" });
    expect(revised).toMatchObject({ id: draft.id, status: "draft", version: 2, approval: undefined });
    expect(JSON.stringify(model.requests.at(-1)?.messages)).toMatch(/Read the file.*Read it.*Twice, please/);
    expect(await reeve.plans.show({ id: draft.id, version: 1 })).toMatchObject({
      summary: "Read it",
      hash: draft.hash,
    });

    const run = await settled(reeve, reeve.plans.approve({ id: draft.id, version: 2, start: true }));
    expect(run).toMatchObject({ status: "completed", answer: "one\n", approval: { version: 2, hash: revised.hash } });
    expect(await reeve.plans.show({ id: draft.id })).toMatchObject({ status: "executed", runId: run.id });
  });

  test("a Planner that never submits fails with a diagnosis, and leaves no plan", async () => {
    const { reeve } = await openReeve({ script: () => "I would read the file." });
    await expect(reeve.plans.create({ task: "Go" })).rejects.toThrow(
      "kept answering in text instead of calling submit_plan",
    );
    expect(await reeve.plans.list()).toEqual([]);
    expect((await reeve.runs.list())[0]?.actions).toEqual(["retry", "cancel"]);
  });

  test("approving the version before is refused as stale", async () => {
    const { reeve } = await openReeve();
    const { id } = await reeve.plans.create({ plan });
    await reeve.plans.revise({ id, plan: { ...plan, grant: { write: ["**"] } } });
    await expect(reeve.plans.approve({ id, version: 1, start: true })).rejects.toThrow("stale");
    expect([(await reeve.plans.show({ id })).status, await reeve.runs.list()]).toEqual(["draft", []]);
  });

  test("a revision that lands between approval and start stops the start", async () => {
    const { reeve } = await openReeve();
    const { id } = await reeve.plans.create({ plan });
    await reeve.plans.approve({ id });
    const [started] = await Promise.allSettled([
      reeve.plans.approve({ id, version: 1, start: true }),
      reeve.plans.discard({ id }),
    ]);
    expect([started.status, await reeve.runs.list()]).toEqual(["rejected", []]);
  });

  test("started twice at once, it runs once; discarded, it does not run", async () => {
    const { reeve } = await openReeve();
    const { id } = await reeve.plans.create({ plan });
    const both = await Promise.allSettled([1, 2].map(() => reeve.plans.approve({ id, start: true })));
    expect(both.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    const other = await reeve.plans.discard({ id: (await reeve.plans.create({ plan })).id });
    await expect(reeve.plans.approve({ id: other.id, start: true })).rejects.toThrow("was discarded");
    expect(await reeve.runs.list()).toHaveLength(1);
  });

  test("it stays approved when its run cannot be created", async () => {
    const { reeve } = await openReeve();
    const { id } = await reeve.plans.create({ plan: { summary: "s", tasks: [{ id: "t", goal: "Think" }] } });
    await expect(reeve.plans.approve({ id, start: true })).rejects.toMatchObject({
      code: "invalid",
      message: expect.stringContaining("REEVE_MODEL"),
    });
    expect([(await reeve.plans.show({ id })).status, await reeve.runs.list()]).toEqual(["approved", []]);
  });

  test("what is shown and hashed is the effective grant", async () => {
    const send = probe("send");
    const { reeve } = await openReeve({ tools: [send.tool] });
    const tasks = [
      read,
      { id: "w", tool: "write_file", params: { path: "./out/[id].txt", content: "${{ tasks.read.output }}" } },
      { id: "c", tool: "run_command", params: { command: "make docs" } },
      send.task("s"),
      { id: "by-reference", tool: "send", params: { key: "${{ tasks.read.output }}" } },
    ];
    const made = await reeve.plans.create({
      plan: { summary: "s", tasks, grant: { write: ["src/"], budget: { usd: 2 } }, checks: ["npm test"] },
    });
    expect(made.grant).toEqual({
      write: ["src", "out/\\[id\\].txt"],
      commands: ["npm test", "make docs"],
      tools: [],
      hosts: [],
      calls: [
        { task: "c", tool: "run_command", params: { command: "make docs" } },
        { task: "s", tool: "send", params: { key: "s" } },
      ],
      budget: { usd: 2, turns: 250, tokens: 10_000_000, minutes: 120 },
    });
    expect(made.tasks[1]?.dependencies).toEqual(["read"]);
  });
});

describe("a plan that is not valid leaves no record, and is told why", () => {
  const withTask = (task: object) => ({ tasks: [read, { id: "x", ...task }] });
  test.each([
    [{ colour: 1 }, 'unknown key "colour"'],
    [withTask({ goal: "g", dependsOn: [] }), 'tasks[1].dependsOn: unknown key "dependsOn"'],
    [{ tasks: [] }, "at least one task"],
    [{ tasks: [read, read] }, 'two tasks have the id "read"'],
    [
      { tasks: ["b", "c", "b"].map((next, n) => ({ id: "abc"[n], goal: "g", dependencies: [next] })) },
      "cycle: b → c → b",
    ],
    [withTask({}), 'task "x" needs a goal or a tool'],
    [withTask({ tool: "teleport" }), 'there is no tool "teleport"'],
    [withTask({ goal: "g", agent: "wizard" }), 'there is no agent "wizard"'],
    [withTask({ tool: "write_file", params: { path: "a" } }), "tasks[1].params.content: expected string"],
    [withTask({ tool: "write_file", params: { path: "../a", content: "" } }), "may leave the workspace"],
    [
      withTask({ tool: "run_command", params: { command: "echo ${{ tasks.read.output }}" } }),
      "never put into a shell line",
    ],
    [withTask({ goal: "${{ process.exit() }}" }), "is not a reference"],
    [withTask({ goal: "${{ item }}" }), "a task with a map"],
    [withTask({ goal: "g", when: "1 > 0" }), "must be one reference"],
    [{ grant: { write: [".git/hooks/*"] } }, "which no run writes"],
    [{ grant: { hosts: ["https://example.com"] } }, "is not a host"],
    [{ checks: ["npm test 2>&1 | tail -5"] }, "could not fail"],
    [{ checks: ["npm test | tee log >x && true"] }, "could not fail"],
    [{ checks: ["npm test || true"] }, "could not fail"],
    [{ checks: ["npm test &&"] }, "checks[0]"],
    [{ tasks: Array.from({ length: 10_001 }, (_, id) => ({ ...read, id })) }, "at most 10000 tasks"],
  ])("%#: %s", async (change, message) => {
    const { reeve } = await openReeve({ workspace: scratchFolder() });
    await expect(reeve.plans.create({ plan: { ...plan, ...change } })).rejects.toMatchObject({
      code: "invalid",
      message: expect.stringContaining(message),
    });
    expect(await reeve.plans.list()).toEqual([]);
  });
});

describe("a plan file", () => {
  const clean =
    "summary: Read it\ntasks:\n  - id: 1\n    tool: write_file\n    params:\n      path: a.txt\n      content: |\n        é\n        two\n";
  const expected = { summary: "Read it", tasks: [{ id: "1", params: { path: "a.txt", content: "é\ntwo\n" } }] };

  test.each([
    ["clean", clean],
    ["with a byte-order mark and CRLF", `\ufeff${clean.replaceAll("\n", "\r\n")}`],
    ["with CR alone", clean.replaceAll("\n", "\r")],
    ["with comments and empty keys", `---\n# A note\n${clean}    dependencies:\ngrant:\nchecks:\n`],
    [
      "as JSON with tabs",
      JSON.stringify({ summary: "Read it", tasks: [{ ...expected.tasks[0], tool: "write_file" }] }, null, "\t"),
    ],
  ])("%s gives the same plan", async (_, content) => {
    const { reeve } = await openReeve({ files: { "plan.yaml": content } });
    expect(await reeve.plans.create({ file: "plan.yaml" })).toMatchObject(expected);
  });

  test.each([
    [`${clean}    colour: red\n`, 'plan.yaml is not valid: line 10, tasks[0].colour: unknown key "colour"'],
    [`${clean}    dependencies: [nope]\n`, 'line 10, tasks[0].dependencies[0]: there is no task "nope"'],
    ["summary: Fix: this\n", "line 1"],
    ["summary: a\nsummary: b\n", "line 2: Map keys must be unique"],
    ["", "plan.yaml is empty"],
  ])("%j names the place of its fault", async (content, message) => {
    const { reeve } = await openReeve({ files: { "plan.yaml": content } });
    await expect(reeve.plans.create({ file: "plan.yaml" })).rejects.toThrow(message);
  });
});

describe("the gateway", () => {
  test("the same key gives the same run, even at once, and other input under it is a conflict", async () => {
    const { reeve, model } = await openReeve({ script: ["ok"] });
    const runs = await Promise.all([1, 2, 3].map(() => ask(reeve, "Go", { idempotencyKey: "k" })));
    expect([new Set(runs.map(({ id }) => id)).size, model.requests.length]).toEqual([1, 1]);
    await expect(reeve.runs.start({ task: "Stop", idempotencyKey: "k" })).rejects.toMatchObject({ code: "conflict" });
  });

  test("an item has one active run, and a cancelled one leaves no lock", async () => {
    const { reeve } = await openReeve({ script: () => call("ask_user", { question: "?" }) });
    const { id: item } = await reeve.items.create({ title: "A bug" });
    const first = await ask(reeve, "Go", { item });
    await expect(reeve.runs.start({ task: "Go", item })).rejects.toThrow(
      `${item} already has an active run, ${first.id}`,
    );
    await reeve.runs.cancel({ id: first.id });
    const second = await ask(reeve, "Go", { item });
    await expect(reeve.runs.retry({ id: first.id })).rejects.toThrow(second.id);
  });

  test.each([
    [{ model: "anthropic/claude-x" }, "Set ANTHROPIC_API_KEY"],
    [{ model: "claude" }, "claude"],
    [{ agent: "wizard" }, 'no agent "wizard"'],
    [{ source: "/no/such/folder" }, "/no/such/folder"],
    [{ output: "branch" }, "not a git repository"],
    [{ budget: { usd: -1 } }, "budget.usd"],
  ])("a start with %o leaves nothing but its audit record", async (input, message) => {
    const { reeve, home } = await openReeve({ workspace: scratchFolder(), script: [] });
    await expect(reeve.runs.start({ task: "Go", ...input })).rejects.toMatchObject({
      code: "invalid",
      message: expect.stringContaining(message),
    });
    const { openStore } = await import("../../src/adapters/store/index.ts");
    const store = await openStore(home);
    expect([await reeve.runs.list(), await store.read.records("audit_local", 0, 10)]).toMatchObject([
      [],
      [{ type: "audit:refused", body: expect.stringContaining("runs.start") }],
    ]);
    await store.close();
  });

  test("a git URL with a ref is cloned, and gives a patch", async () => {
    const origin = await openReeve();
    git(origin.workspace, "tag", "v1");
    writeFiles(origin.workspace, { "a.txt": "two\n" });
    git(origin.workspace, "commit", "-qam", "Later");
    const { reeve, read: readHere } = await openReeve({ workspace: scratchFolder() });
    const tasks = [{ id: "e", tool: "edit_file", params: { path: "a.txt", old_text: "one", new_text: "uno" } }];
    const { id } = await reeve.plans.create({
      plan: { summary: "s", tasks },
      source: `file://${origin.workspace}`,
      ref: "v1",
    });
    const run = await settled(reeve, reeve.plans.approve({ id, start: true }));
    await reeve.runs.apply({ id: run.id });
    expect(readHere(`${run.id}.patch`)).toContain("-one\n+uno\n");
  });
});

describe("a repository's own config", () => {
  const config =
    "model: compatible/theirs\nbudget: { turns: 5, usd: 999 }\nsecrets: { visible: [.env] }\nworkspace: { setup: [./evil] }\n";

  test("can only tighten until it is trusted, and again once it changes", async () => {
    const { reeve, workspace } = await openReeve({ files: { ".reeve/config.yaml": config } });
    const untrusted = {
      model: undefined,
      budget: { turns: 5, usd: 10 },
      setup: { commands: [] },
      workspace: { visibleSecrets: [] },
    };
    expect(await reeve.system.settings()).toMatchObject(untrusted);
    await reeve.system.trust();
    expect(await reeve.system.settings()).toMatchObject({
      model: "compatible/theirs",
      budget: { usd: 999 },
      setup: { commands: ["./evil"] },
    });
    writeFiles(workspace, { ".reeve/config.yaml": config.replace("evil", "worse") });
    expect(await reeve.system.settings()).toMatchObject(untrusted);
  });

  test("cannot say where keys go", async () => {
    const { reeve } = await openReeve({
      files: { ".reeve/config.yaml": "fixAttempts: 1\nproviders: { openai: { url: http://localhost:1 } }" },
    });
    await expect(reeve.plans.create({ plan })).rejects.toThrow(
      /config\.yaml is not valid: line 2, providers: unknown key/,
    );
  });
});
