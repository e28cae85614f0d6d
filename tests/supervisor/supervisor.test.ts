import { createRequire } from "node:module";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { defineTool, type ModelRequest } from "../../src/index.ts";
import { openCli } from "../support/cli.ts";
import { startModelServer } from "../support/model-server.ts";
import { hasSandbox } from "../support/programs.ts";
import { ask, call, execute, openReeve, resultsSeen, settled } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";

const put = (path: string) => call("write_file", { path, content: "new\n" });
const offered = ({ tools }: ModelRequest) => tools.map(({ name }) => name);
const turnOf = ({ messages }: ModelRequest) => messages.filter(({ role }) => role === "assistant").length;

test("a research item is ADOPTed, and the next agent's item goes through its own plan and run", async () => {
  const verdict = {
    summary: "A cache fits.",
    verdict: "ADOPT",
    rationale: "The notes show repeated lookups.",
    sources: ["notes.md"],
    next: { agent: "engineer", title: "Add the cache", description: "Put it in src/cache.js" },
  };
  const script = (request: ModelRequest) => {
    const aboutCache = JSON.stringify(request.messages[0]).includes("Put it in src/cache.js");
    const plan = aboutCache
      ? { summary: "Add it", tasks: [{ id: "add", goal: "Add the cache" }], grant: { write: ["src/**"] } }
      : { summary: "Look into it", tasks: [{ id: "study", goal: "Research whether we should use a cache" }] };
    if (offered(request).includes("submit_plan")) return call("submit_plan", plan);
    const turns = aboutCache
      ? [put("src/cache.js"), "Added."]
      : [call("read_file", { path: "notes.md" }), call("submit_result", verdict)];
    return turns[turnOf(request)];
  };
  const { reeve, read, model } = await openReeve({ files: { "notes.md": "Many repeated lookups." }, script });
  const work = async (id: string) => {
    const { planId } = await settled(reeve, reeve.items.plan({ id }));
    return settled(reeve, reeve.plans.approve({ id: planId, start: true }));
  };

  const research = await reeve.items.create({ title: "Should we use a cache?" });
  const study = await work(research.id);
  expect(study).toMatchObject({
    answer: "A cache fits.",
    agents: [{ agent: "researcher" }],
    handoffs: [{ verdict: "ADOPT", outcome: "created" }],
  });

  const next = await reeve.items.show({ id: study.handoffs[0].itemId });
  expect(next).toMatchObject({
    title: "Add the cache",
    assignee: { name: "engineer" },
    label: { trust: "untrusted" },
    runs: [],
  });
  const built = await work(next.id);
  expect(JSON.stringify(model.requests.at(-1)?.messages[0])).toContain("The notes show repeated lookups.");
  expect([built.tasks[0]?.trust, (await reeve.items.show({ id: next.id })).status]).toEqual(["untrusted", "in_review"]);
  await reeve.runs.apply({ id: built.id });
  expect([read("src/cache.js"), (await reeve.items.list()).map(({ status }) => status)]).toEqual([
    "new\n",
    ["done", "done"],
  ]);
});

test("a reviewer's correction becomes an approved behavior, which the next similar task receives and is held to", async () => {
  const proposal = {
    name: "changelog-for-endpoints",
    description: "When adding or changing an API endpoint",
    instruction: "Add a line to CHANGELOG.md.",
    rules: [{ kind: "must_call", call: { paths: ["CHANGELOG.md"], writes: true } }],
  };
  const script = (request: ModelRequest) => {
    if (offered(request).includes("propose_behavior"))
      return [call("propose_behavior", proposal), "Proposed."][turnOf(request)];
    const last = request.messages.at(-1);
    if (last?.role === "user" && last.text.includes("CHANGELOG.md")) return put("CHANGELOG.md");
    return turnOf(request) === 0 ? put("src/api.js") : "Done. [behavior:made-up]";
  };
  const { reeve, model } = await openReeve({ script });
  const add = (what: string) =>
    execute(reeve, [{ id: "add", goal: `Add an API endpoint for ${what}` }], { grant: { write: ["**"] } });

  const first = await add("orders");
  await settled(reeve, reeve.runs.correct({ id: first.id, correction: "Every new endpoint needs a changelog line." }));
  const [proposed] = await reeve.behaviors.list();
  expect(proposed).toMatchObject({ name: proposal.name, status: "in_review" });
  expect((await add("carts")).agents[0]?.behaviors).toEqual([]);

  await reeve.behaviors.approve({ id: proposed.id });
  const next = await add("invoices");
  expect(model.requests.at(-1)?.system).toContain("Add a line to CHANGELOG.md.");
  expect((await reeve.runs.events({ id: next.id })).filter(({ type }) => type === "supervisor:breach")).toHaveLength(1);
  expect(next.changes?.map(({ path }) => path)).toEqual(["CHANGELOG.md", "src/api.js"]);
  expect(next.agents).toMatchObject([
    { role: "student", behaviors: [{ name: proposal.name, verdict: "followed" }], unknownCitations: ["made-up"] },
  ]);
});

describe("adherence", () => {
  const behavior = {
    name: "leave-vendor",
    description: "Any work",
    instruction: "Leave vendor/ alone.",
    conditions: { always: true },
    approve: true,
  };

  test("a breach is fed back once, and stays on the record", async () => {
    const { reeve, model } = await openReeve({
      script: [put("vendor/a.js"), put("b.js"), "I followed [behavior:leave-vendor]."],
    });
    await reeve.behaviors.create({ ...behavior, rules: [{ kind: "must_not_touch", paths: ["vendor/**"] }] });
    const run = await execute(reeve, [{ id: "t", goal: "Fix it" }], { grant: { write: ["**"] } });
    expect(model.requests[2]?.messages.filter(({ role }) => role === "user")).toMatchObject([
      {},
      { text: expect.stringContaining("vendor") },
    ]);
    expect(run.agents[0]?.behaviors).toMatchObject([{ verdict: "breached" }]);
  });

  test("a mention alone is cited, not followed", async () => {
    const { reeve } = await openReeve({ script: ["I followed [behavior:leave-vendor]."] });
    await reeve.behaviors.create(behavior);
    expect((await ask(reeve)).agents[0]?.behaviors).toMatchObject([{ verdict: "cited" }]);
  });
});

test("context keeps to its budget, records what was cut, and gives a long behavior on demand", async () => {
  const files = { "AGENTS.md": "Use tabs, never spaces." };
  const { reeve, model } = await openReeve({
    files,
    config: { contextTokens: 700 },
    script: [call("read_behavior", { name: "long-one" }), "ok"],
  });
  await reeve.behaviors.create({
    name: "long-one",
    description: "Any work",
    instruction: `${"Step. ".repeat(3000)}THE END`,
    conditions: { always: true },
    approve: true,
  });
  await reeve.memory.add({ text: "The billing service listens on port 8123" });
  const { agents } = await ask(reeve, "Fix the billing service port");
  expect(agents[0]?.context.map(({ kind, outcome }) => `${kind} ${outcome}`)).toEqual([
    "role included",
    "instructions included",
    "behavior summarised",
    "memory included",
  ]);
  expect(model.requests[0]).toMatchObject({
    system: expect.stringContaining("Use tabs"),
    messages: [{ text: expect.stringMatching(/^Fix the billing.*8123/s) }],
  });
  expect(model.requests[0]?.system.length).toBeLessThan(700 * 4);
  expect(resultsSeen(model)[0]?.text).toContain("THE END");
});

test.runIf(hasSandbox)("a Student whose checks fail twice is escalated, on the record", async () => {
  const { reeve, model } = await openReeve({ script: ["Done", "Done", put("ok.txt"), "Done"] });
  const run = await execute(reeve, [{ id: "t", goal: "Add the file" }], {
    grant: { write: ["**"] },
    checks: ["test -f ok.txt"],
  });
  expect(run).toMatchObject({ status: "completed", agents: [{ role: "student", escalation: { role: "strategist" } }] });
  expect(model.requests.map((request) => offered(request).includes("propose_behavior"))).toEqual([
    false,
    false,
    true,
    true,
  ]);
});

test("an agent's tools and limits bind it and its subagents", async () => {
  let calls = 0;
  const send = defineTool({ name: "send", description: "", input: z.object({}), run: () => calls++ });
  const script = [
    call("delegate", { goal: "Send it", agent: "engineer" }),
    call("send"),
    "I could not",
    call("list_files"),
  ];
  const { reeve, model } = await openReeve({ tools: [send], script });
  await reeve.agents.create({
    name: "lister",
    description: "Lists",
    prompt: "You list files.",
    tools: ["list_files", "delegate"],
    limits: { turns: 2 },
    publish: true,
  });
  const run = await execute(reeve, [{ id: "t", goal: "Go", agent: "lister" }], { grant: { tools: ["send"] } });
  expect([calls, run.failure?.message]).toEqual([0, "The lister agent's limit of 2 turns is used up."]);
  expect(model.requests.slice(0, 2).map((request) => offered(request).sort())).toEqual(
    Array(2).fill(["delegate", "list_files", "submit_result"]),
  );
});

test("where a project wants it, the Strategist reflects after every run, and not on itself", async () => {
  const { reeve, home, workspace } = await openReeve({
    config: { learning: { reflect: "always" } },
    takeUpRuns: false,
    script: () => "ok",
  });
  await ask(reeve);
  await reeve.close();
  expect(await (await openReeve({ home, workspace })).reeve.runs.list()).toMatchObject([
    { status: "completed" },
    { status: "completed" },
  ]);
});

test("`reeve runs show` says why this agent, which behaviors, and what was followed", async () => {
  const server = await startModelServer(() => ({ text: "Looks right. [behavior:check-errors]" }));
  const { json, run } = openCli(undefined, { REEVE_MODEL: "compatible/m", REEVE_MODEL_URL: server.url });
  await json(
    "behaviors",
    "create",
    "check-errors",
    "--description",
    "When reviewing a change",
    "--instruction",
    "Look at error paths.",
    "--approve",
  );
  const { value } = await json("runs", "start", "Review the change to the parser");
  expect((await run("runs", "show", value.id)).stdout).toMatch(
    /task: reviewer v1, as teacher\s+Why .+Behaviors +check-errors v1: cited\s+Context +about \d+ tokens/s,
  );
});

test("with many MCP tools an agent is shown a few, and finds the rest by search", async () => {
  const server = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-filesystem/dist/index.js");
  const entry = { command: process.execPath, args: [server, scratchFolder()] };
  const script = [call("find_tools", { query: "move or rename a file" }), "ok"];
  const { reeve, model } = await openReeve({ config: { mcpServers: { left: entry, right: entry } }, script });
  await ask(reeve, "Add up the directory sizes");
  const [before, after] = model.requests.map((request) => offered(request).filter((name) => name.includes(".")));
  expect(before.length).toBeLessThanOrEqual(8);
  expect([before.includes("left.move_file"), after.includes("left.move_file")]).toEqual([false, true]);
});

test.runIf(hasSandbox)("a verdict stands through a round of fixes", async () => {
  const { reeve } = await openReeve({
    script: [call("submit_result", { summary: "Fits", verdict: "ADOPT" }), put("ok.txt"), "Fixed."],
  });
  const run = await execute(reeve, [{ id: "t", goal: "Try it" }], {
    grant: { write: ["**"] },
    checks: ["test -f ok.txt"],
  });
  expect(run).toMatchObject({ handoffs: [{ verdict: "ADOPT", outcome: "created" }], revisable: false });
});
