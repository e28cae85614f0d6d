import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { defineTool, type Model, ModelError, type ModelRequest, z } from "../../src/index.ts";
import { type Script, scriptedModel } from "../../src/testing.ts";
import { hasSandbox } from "../support/programs.ts";
import { ask, call, execute, openReeve, resultsSeen, settled } from "../support/reeve.ts";

const told = ({ messages }: ModelRequest) => JSON.stringify(messages.at(-1));

/** Sends each of `inputs` as the arguments of one call, and gives what the tool got or why it got nothing. */
async function send(inputs: unknown[], effect: "read" | "write" = "read") {
  const tool = defineTool({
    name: "file_report",
    description: "Files a report",
    input: z.strictObject({
      title: z.string().min(1),
      dueDays: z.int().optional(),
      urgent: z.boolean().optional(),
      level: z.enum(["LOW", "HIGH"]).optional(),
      owner: z.string().min(1).optional(),
      to: z.array(z.string()).optional(),
      steps: z.array(z.strictObject({ id: z.string() })).optional(),
    }),
    effect,
    run: (input) => input,
  });
  const calls = inputs.map((input) => ({ tool: tool.name, input }));
  const { reeve, model } = await openReeve({ tools: [tool], script: [{ calls }, "ok"] });
  const run = await execute(reeve, [{ id: "t", goal: "File it" }], { grant: { tools: [tool.name] } });
  const results = resultsSeen(model).map(({ ok, text }) => (ok ? JSON.parse(text) : text));
  return { reeve, run, results };
}

describe("loose arguments", () => {
  test("are mended where they have one meaning, and the journal keeps what was sent", async () => {
    const cases: [unknown, object][] = [
      [{ title: "t", to: '["a", "b"]' }, { to: ["a", "b"] }],
      [{ title: "t", to: "['a', 'it\\'s']" }, { to: ["a", "it's"] }],
      [{ title: "t", to: "npm test" }, { to: ["npm test"] }],
      [{ title: "t", steps: '[{"id": 1}]' }, { steps: [{ id: "1" }] }],
      [{ title: "t", steps: { id: "a" } }, { steps: [{ id: "a" }] }],
      [{ title: "t", steps: ['{"id": "a"}'] }, { steps: [{ id: "a" }] }],
      [
        { title: "t", dueDays: "3", urgent: "false" },
        { dueDays: 3, urgent: false },
      ],
      [
        { Title: "t", due_days: 3, level: "high" },
        { dueDays: 3, level: "HIGH" },
      ],
      [{ title: "t", dueDays: null, owner: "", steps: {} }, {}],
      [{ name: "file_report", arguments: { title: "t" } }, {}],
      [{ report: '{"title": "t"}' }, {}],
      [JSON.stringify('{"title": "t"}'), {}],
      ['```json\n{"title": "t", "to": ["a",],}\n```', { to: ["a"] }],
      ["{'title': 't', 'urgent': True, 'owner': None}", { urgent: true }],
      ['{"title": "t", "owner": "one,]\nTrue"}', { owner: "one,]\nTrue" }],
    ];
    const { reeve, run, results } = await send(cases.map(([input]) => input));
    expect(results).toEqual(cases.map(([, meant]) => ({ title: "t", ...meant })));
    const reply = (await reeve.runs.events({ id: run.id })).find(({ type }) => type === "model:reply");
    expect(reply.content[2]).toMatchObject({
      sent: '{"title":"t","to":"npm test"}',
      input: '{"title":"t","to":["npm test"]}',
    });
  });

  test("go back with the names that are wanted where mending would take a guess", async () => {
    const { results } = await send([
      '{"title": "half of a rep',
      '{"title": "t"',
      { title: "t", to: "a, b" },
      { title: "t", to: '["a", "b' },
      { title: "t", dueDays: "12345678901234567890" },
      { title: "t", dueDays: "soon" },
      { title: "t", dueDays: 1, due_days: 2 },
      { heading: "t" },
      { title: 1.1 },
      { title: "t", arguments: { title: "u" } },
    ]);
    expect(results).toEqual(
      Array(10).fill(expect.stringContaining("Call it again. It needs title. Leave out any of these")),
    );
  });

  test("get less benefit of the doubt from a write", async () => {
    const { results } = await send(
      [
        { title: "t", to: "one two" },
        { title: "t", owner: "" },
        { title: "t", to: "one" },
      ],
      "write",
    );
    expect(results).toEqual([
      expect.stringContaining("to: "),
      expect.stringContaining("owner: "),
      { title: "t", to: ["one"] },
    ]);
  });

  test("never change a text, whatever it holds", async () => {
    const piece = fc.constantFrom("'", '"', "\\", ",]", ",}", "True", "```", "\n", "[1]", "{}", " ", "é", "null");
    const titles = fc.sample(fc.string({ unit: piece, minLength: 1 }), { seed: 1, numRuns: 60 });
    const { results } = await send(titles.map((title) => `{"title": ${JSON.stringify(title)}, "dueDays": "1",}`));
    expect(results).toEqual(titles.map((title) => ({ title, dueDays: 1 })));
  });

  test("pass the gate as mended", async () => {
    const { reeve, read } = await openReeve({
      script: [call("write_file", { arguments: { Path: "b.txt", content: "x" } })],
    });
    const [entry] = (await ask(reeve)).waitingFor;
    expect([entry.call.args, read("b.txt")]).toEqual([{ path: "b.txt", content: "x" }, null]);
  });
});

describe("a plan", () => {
  test("whose lists come as text is taken", async () => {
    const input = {
      summary: "s",
      tasks: '[{"id": 1, "goal": "Fix it"}]',
      grant: '{"write": "src/**"}',
      checks: "npm test",
    };
    const { reeve } = await openReeve({ script: [call("submit_plan", input)] });
    expect(await reeve.plans.create({ task: "Fix it" })).toMatchObject({
      tasks: [{ id: "1", goal: "Fix it" }],
      grant: { write: ["src/**"] },
      checks: ["npm test"],
    });
  });

  test("keeps a grant and checks that ended up inside its only task, and keys that the model was not shown", async () => {
    const task = { id: "fix", goal: "Fix ${{ item }}", map: { over: ["a", "b"] } };
    const extras = { grant: { write: ["src/**"] }, checks: ["npm test"] };
    const two = [task, { id: "more", goal: "More", ...extras }];
    const script = [two, [{ ...task, ...extras }]].map((tasks) => call("submit_plan", { summary: "s", tasks }));
    const { reeve, model } = await openReeve({ script });
    expect(await reeve.plans.create({ task: "Fix it" })).toMatchObject({ tasks: [task], ...extras });
    expect(resultsSeen(model)[0].text).toContain('tasks[1].grant: unknown key "grant"');
    expect(model.requests[0].messages[0].text).toMatch(/^Fix it\n\n.*call submit_plan/);
  });

  test("with the prompt's placeholders, or a check that cannot fail, goes back", async () => {
    const tasks = [{ id: "fix", goal: "Fix it" }];
    const hollow = { summary: "<one line>", tasks, grant: { write: ["<glob>"] }, checks: ["echo 'Tests pass'"] };
    const sound = { summary: "s", tasks, checks: ["echo 1 | node check.js"] };
    const { reeve, model } = await openReeve({ script: [call("submit_plan", hollow), call("submit_plan", sound)] });
    expect((await reeve.plans.create({ task: "Fix it" })).checks).toEqual(sound.checks);
    expect(resultsSeen(model)[0].text).toMatch(/summary: <one line> is a placeholder.*write\[0\].*cannot fail/s);
  });

  test("can name a write tool's params, since the Planner is told them", async () => {
    const input = z.object({ text: z.string(), channel: z.string().optional() });
    const tools = [defineTool({ name: "notify", description: "Posts a message", input, run: () => "sent" })];
    const script = [call("submit_plan", { summary: "s", tasks: [{ id: "a", goal: "g" }] })];
    const { reeve, model } = await openReeve({ tools, script });
    await reeve.plans.create({ task: "Tell the team" });
    expect(model.requests[0].system).toContain("- notify {text: string, channel?: string}: Posts a message");
  });
});

describe("text", () => {
  test.each([
    'I will read it. <tool_call>[{"name": "open", "arguments": {}}]</tool_call>',
    "<tool_response>The file says two.</tool_response>",
    '[read_file(path="a.txt")]',
    '```python\nwrite_file("a.txt", "two")\n```',
    'read_file {"path": "a.txt"}',
    '{"arguments": {"path": "a.txt"}, "name": "read_file"}',
    '{"type": "function", "function": {"name": "read_file", "parameters": {"path": "a.txt"}}}',
    'Next:\n{"action": "read_file", "action_input": "a.txt"}',
  ])("that looks like a call is neither run nor the answer: %s", async (text) => {
    const { reeve } = await openReeve({ script: [text, "The answer"] });
    const run = await ask(reeve);
    expect(run.answer).toBe("The answer");
    expect((await reeve.runs.events({ id: run.id })).filter(({ type }) => type.startsWith("call:"))).toEqual([]);
  });

  test.each([
    "The helper is called like this:\n```python\nread_file(path)\n```",
    'The template wraps calls as `<tool_call>{"name": "x"}`.',
    '{"name": "reeve", "args": ["--help"]}',
    "read_file is what I used (twice).",
  ])("that only mentions one is the answer: %s", async (text) => {
    const { reeve } = await openReeve({ script: [text] });
    expect((await ask(reeve)).answer).toBe(text);
  });

  test("that goes round in circles is cut short, and a long answer is not", async () => {
    let pieces = 0;
    const streaming = (line: (index: number) => string): Model => ({
      name: "local/small",
      async respond(request, options) {
        for (let index = 0; index < 1000; index++) {
          for (const word of line(index).split(/(?<= )/)) options.onText(word);
          pieces++;
          options.signal.throwIfAborted();
        }
        return scriptedModel(["The end"]).respond(request, options);
      },
    });
    const long = await openReeve({ model: streaming((index) => `Step ${index} is to read the file again. `) });
    expect((await ask(long.reeve)).answer).toBe("The end");

    pieces = 0;
    const { reeve } = await openReeve({ model: streaming(() => "Now I will read the file again. ") });
    const { id } = await reeve.runs.start({ task: "Go" });
    for await (const update of await reeve.runs.watch({ id })) {
      if (update.event?.type !== "agent:error") continue;
      expect(update.event.error).toMatchObject({
        kind: "transient",
        message: "local/small kept writing the same passage.",
      });
      break;
    }
    await reeve.runs.cancel({ id });
    expect(pieces).toBeGreaterThan(0);
    expect(pieces).toBeLessThan(1000);
  });
});

test("a call that the server dropped is told apart from silence", async () => {
  const { reeve, model } = await openReeve({ script: () => ({ usage: { input: 900, cachedInput: 0, output: 40 } }) });
  expect((await ask(reeve)).failure.message).toContain("replies that its server dropped");
  expect(told(model.requests[1])).toContain("exact name of a tool. Your tools include read_file, list_files");
});

test("a model that makes a new mistake every turn is stopped with the last one", async () => {
  let turn = 0;
  const { reeve } = await openReeve({ script: () => call("read_file", { path: `/home/user/guess${turn++}.js` }) });
  expect(await ask(reeve)).toMatchObject({
    status: "failed",
    usage: { turns: 8 },
    failure: { message: expect.stringMatching(/no call that worked in 8 turns.*guess7.js is outside the workspace/) },
  });
});

describe("an agent that was to change files, and says that it has", () => {
  const work = [{ id: "fix", agent: "engineer", goal: "Make a.txt say two" }];
  const look = call("read_file", { path: "a.txt" });
  const edit = (from: string) => call("edit_file", { path: "a.txt", old_text: from, new_text: "two" });
  async function attempt(script: Script, checks = hasSandbox ? ["test -f a.txt"] : []) {
    const opened = await openReeve({ script });
    return { ...opened, run: await execute(opened.reeve, work, { grant: { write: ["a.txt"] }, checks }) };
  }

  test("is told that nothing changed, and can then do the work", async () => {
    const { run, model } = await attempt(["I fixed it.", edit("one"), "Now I have."]);
    expect(told(model.requests[1])).toContain("No file has changed");
    expect(run).toMatchObject({ status: "completed", verified: hasSandbox, changes: [{ path: "a.txt" }] });
  });

  test("fails if it never used a tool, though the checks pass, and a retry gives it another go", async () => {
    const { reeve, run } = await attempt(["I fixed it.", "It is fixed.", edit("one"), "Done."]);
    expect(run).toMatchObject({ status: "failed", verified: false, answer: null });
    expect(run.failure.message).toMatch(/changed none. It used no tool.\nIt said: It is fixed./);
    expect((await settled(reeve, reeve.runs.retry({ id: run.id }))).changes).toHaveLength(1);
  });

  test("fails if its edit did not land", async () => {
    const { run, model } = await attempt([look, edit("uno"), "Done.", "Done."]);
    expect(told(model.requests[3])).toContain("Your last edit_file failed: old_text has 0 matches");
    expect(run.failure.message).toContain("Its last edit_file failed: old_text has 0 matches");
  });

  test("is never shown as verified if it looked and left things, and its item waits for a person", async () => {
    const { reeve } = await openReeve({ script: [look, "Done.", "It needs no change."] });
    const item = await reeve.items.create({ title: "Make a.txt say two" });
    const plan = {
      summary: "s",
      tasks: work,
      grant: { write: ["a.txt"] },
      checks: hasSandbox ? ["test -f a.txt"] : [],
    };
    const { id } = await reeve.plans.create({ plan, item: item.id });
    expect(await settled(reeve, reeve.plans.approve({ id, start: true }))).toMatchObject({
      status: "completed",
      label: "Completed, nothing changed",
      verified: false,
      answer: "It needs no change.",
    });
    expect((await reeve.items.show({ id: item.id })).status).toBe("in_review");
  });

  test("is shown to have changed nothing even with no grant, once it has tried", async () => {
    const script = [call("write_file", { path: "/home/user/a.txt", content: "two" }), "I fixed it."];
    expect((await ask((await openReeve({ script })).reeve)).label).toBe("Completed, nothing changed");
  });

  test.runIf(hasSandbox)("hears with a failed check that it has only talked", async () => {
    const { run, model } = await attempt(["Here is the fix: two", edit("one"), "Done."], ["grep -q two a.txt"]);
    expect(told(model.requests[1])).toMatch(/failed.*No file has changed/);
    expect(run.verified).toBe(true);
  });
});

describe("words in place of a call", () => {
  const verdict = call("submit_result", { summary: "It fits.", verdict: "adopt" });

  test("a verdict hands nothing on until it is submitted", async () => {
    const { reeve } = await openReeve({ script: ["My verdict is ADOPT.", verdict] });
    const run = await ask(reeve, "Evaluate a.txt", { agent: "researcher" });
    expect(run.handoffs).toMatchObject([{ verdict: "ADOPT", outcome: "created" }]);

    const stubborn = await openReeve({ script: () => "My verdict is ADOPT." });
    const unheard = await ask(stubborn.reeve, "Evaluate a.txt", { agent: "researcher" });
    expect(unheard).toMatchObject({ status: "completed", handoffs: [], usage: { turns: 2 } });
    expect(await stubborn.reeve.items.list()).toEqual([]);
  });

  test("a lesson is asked for once more, by an agent that can neither write nor ask", async () => {
    const lesson = { name: "use-tabs", description: "Any edit", instruction: "Indent with tabs.", examples: "Edit it" };
    const script = ["Done.", "I propose that we use tabs.", call("propose_behavior", lesson), "Proposed."];
    const { reeve, model } = await openReeve({ script });
    const { proposals } = await reeve.behaviors.reflect({ run: (await ask(reeve)).id, correction: "Use tabs" });
    expect(proposals).toMatchObject([{ name: "use-tabs", status: "in_review", examples: ["Edit it"] }]);
    const offered = model.requests[1].tools.map(({ name }) => name);
    expect(offered).toEqual(["read_file", "list_files", "search_files", "propose_behavior"]);
  });
});

describe("chat", () => {
  async function answerTo(script: Script, items = 1) {
    const { reeve, model } = await openReeve({ script });
    const made = [];
    for (let count = 0; count < items; count++)
      made.push(await reeve.items.create({ title: `Refund case ${count} ${"of many ".repeat(20)}` }));
    const { replies } = await reeve.chat.send({ text: "/ask what is open?" });
    return { reply: replies[0], model, key: made[0].id.split("-")[0] };
  }

  test("asks again after an empty reply, and then says what is wrong", async () => {
    expect((await answerTo(["", " ", "One item."])).reply).toMatchObject({ text: "One item.", usage: { turns: 3 } });
    expect((await answerTo(() => "")).reply).toMatchObject({
      error: "failed",
      text: expect.stringContaining("kept sending empty replies"),
    });
  });

  test("sends fewer records to a small window, and keeps the question", async () => {
    const { reply } = await answerTo(({ messages: [{ text }] }) => {
      if (text.length > 1500) throw new ModelError("context", "Too long.");
      return text.includes("Refund case") && text.endsWith("what is open?") ? "Refunds." : "Lost.";
    }, 15);
    expect(reply.text).toBe("Refunds.");
  });

  test("points out ids that the model made up", async () => {
    const { reply, key } = await answerTo(({ messages: [{ text }] }) => {
      const [id, project] = /(\w+)-1/.exec(text);
      return `${id} and ${project}-7 are open, run_1234abcd5678 ended, and run_command uses UTF-8.`;
    });
    expect(reply.text).toContain(`\n[Not among the records that the model was given: ${key}-7, run_1234abcd5678]`);
  });
});

test("every first request fits a quarter of an 8,192-token window, at four characters a token", async () => {
  const plan = call("submit_plan", { summary: "s", tasks: [{ id: "a", goal: "Look" }] });
  const { reeve, model } = await openReeve({ script: [plan, "ok", "ok", "ok"] });
  const { id } = await reeve.plans.create({ task: "Look" });
  const run = await settled(reeve, reeve.plans.approve({ id, start: true }));
  await ask(reeve, "Find the cause", { agent: "strategist" });
  await reeve.behaviors.reflect({ run: run.id });
  expect(model.requests).toHaveLength(4);
  for (const request of model.requests) expect(JSON.stringify(request).length / 4).toBeLessThan(2048);
});
