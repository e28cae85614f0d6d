import { describe, expect, test } from "vitest";
import { ModelError, type ModelRequest } from "../../src/index.ts";
import { startModelServer } from "../support/model-server.ts";
import { ask, byTurn, call, execute, openReeve, probe, resultsSeen, settled, until } from "../support/reeve.ts";

const sizeOf = ({ messages }: ModelRequest) => JSON.stringify(messages).length;

function expectPaired({ messages }: ModelRequest) {
  messages.forEach((message, index) => {
    const next = messages[index + 1];
    const calls =
      message.role === "assistant" ? message.parts.flatMap((part) => (part.type === "call" ? [part.id] : [])) : [];
    expect(next?.role === "tool" ? next.results.map(({ id }) => id) : []).toEqual(calls);
  });
}

test("the five agents pass a run along by the named events, with no extra model call", async () => {
  const { reeve, model } = await openReeve({ script: [call("read_file", { path: "a.txt" }), "It says one."] });
  const run = await ask(reeve, "What does ${{ a.txt }} say?");
  expect(run).toMatchObject({ status: "completed", answer: "It says one." });
  expect(model.requests.map(({ messages }) => messages[0])).toEqual(
    Array(2).fill({ role: "user", text: "What does ${{ a.txt }} say?" }),
  );
  const events = await reeve.runs.events({ id: run.id });
  expect(
    events.map(({ type }) => type).filter((type) => /^(guardian|core|planner|executor|memory):/.test(type)),
  ).toEqual([
    "guardian:assess",
    "core:guardian_result",
    "planner:decompose",
    "executor:execute",
    "memory:store",
    "core:aggregate",
  ]);
  expect(events.flatMap((event) => (event.type === "model:reply" ? [event.trust] : []))).toEqual([
    "operator",
    "untrusted",
  ]);
  expect(events.find(({ type }) => type === "memory:store")).toMatchObject({
    sources: expect.arrayContaining(["file:a.txt"]),
  });
  expect(run.phases.map(({ phase }) => phase)).toEqual(["executing", "verifying", "completed"]);
});

test("a later run recalls facts and results, as untrusted, and only in the same project", async () => {
  const first = await openReeve({
    script: [
      call("read_file", { path: "a.txt" }),
      call("remember", { text: "Deploys go through staging" }),
      "The port is 8123.",
    ],
  });
  await ask(first.reeve, "Find the port");
  const script = [call("recall", { query: 'deploy" OR port' }), "ok"];
  const second = await openReeve({ home: first.home, workspace: first.workspace, script });
  expect((await ask(second.reeve)).tasks[0]?.trust).toBe("untrusted");
  expect(resultsSeen(second.model)[0]?.text).toMatch(/(?=.*through staging)(?=.*8123)/);
  const elsewhere = await openReeve({ home: first.home, script });
  await ask(elsewhere.reeve);
  expect(resultsSeen(elsewhere.model)[0]?.text).toBe("(nothing)");
});

describe("calls", () => {
  test("run in parallel, and their results come back in the order of the calls", async () => {
    const look = probe("look", "read", ["first"]);
    const calls = ["first", "second"].map((key) => ({ tool: "look", input: { key } }));
    const { reeve, model } = await openReeve({ tools: [look.tool], script: [{ calls }, "ok"] });
    const run = ask(reeve);
    await look.reached("second");
    look.release("first");
    await run;
    expect(resultsSeen(model).map(({ text }) => text)).toEqual(["first done", "second done"]);
  });

  test("a read after an edit in the same reply sees the edit", async () => {
    const calls = [
      { tool: "write_file", input: { path: "new.txt", content: "fresh" } },
      { tool: "read_file", input: { path: "new.txt" } },
    ];
    const { reeve, model } = await openReeve({ script: [{ calls }, "ok"] });
    await execute(reeve, [{ id: "t", goal: "Write" }], { grant: { write: ["*.txt"] } });
    expect(resultsSeen(model)[1]?.text).toBe("fresh");
  });

  test("bad arguments, unknown tools and invented paths go back to the model as results", async () => {
    const calls = [
      { tool: "read_file", input: '{"path": "a.t' },
      { tool: "read_file", input: { file: "a.txt" } },
      { tool: "open_file", input: {} },
      { tool: "read_file", input: { path: "/home/user/src/a.js" } },
    ];
    const { reeve, model } = await openReeve({ files: { "src/a.js": "" }, script: [{ calls }, "ok"] });
    expect((await ask(reeve)).status).toBe("completed");
    expect(resultsSeen(model)).toMatchObject([
      { ok: false, text: expect.stringContaining("not valid JSON") },
      { ok: false, text: expect.stringContaining('unknown key "file"') },
      { ok: false, text: expect.stringMatching(/no tool "open_file".*read_file/) },
      { ok: false, text: expect.stringContaining("Did you mean src/a.js?") },
    ]);
  });

  test("a large result is spilled, and the model can page through it", async () => {
    const look = probe("look", "read");
    const value = `${"a".repeat(50_000)}NEEDLE${"b".repeat(50_000)}`;
    const script = [call("look", { key: "k", value }), call("read_artifact", { id: "c1", offset: 49_990 }), "ok"];
    const { reeve, model } = await openReeve({ tools: [look.tool], script });
    await ask(reeve);
    const [spilled, page] = resultsSeen(model);
    expect(spilled?.text).toContain('use read_artifact with id "c1"');
    expect(spilled?.text).not.toContain("NEEDLE");
    expect(page?.text).toMatch(/^a{10}NEEDLEb+\n\[Go on with offset 79990/);
    expect(model.requests.map(({ tools }) => tools.some(({ name }) => name === "read_artifact"))).toEqual([
      false,
      true,
      true,
    ]);
  });
});

describe("a reply that is no reply", () => {
  const write = { tool: "send", input: { key: "k" } };
  const faults = {
    empty: "  ",
    "cut off": { text: "The answer is", calls: [write], finish: "length" as const },
    "a call in markup": '<tool_call>{"name": "send"}</tool_call>',
    "a call in JSON": 'Sure.\n```json\n{"name": "send", "arguments": {"key": "k"}}\n```',
  };

  test.each(Object.entries(faults))("%s is neither run nor taken as the answer", async (_, reply) => {
    const send = probe("send", "read");
    const { reeve } = await openReeve({ tools: [send.tool], script: [reply, "The real answer"] });
    expect((await ask(reeve)).answer).toBe("The real answer");
    expect(send.calls).toEqual([]);
  });

  test("is asked for again only a few times", async () => {
    const { reeve, model } = await openReeve({ script: () => "" });
    expect(await ask(reeve)).toMatchObject({
      status: "failed",
      answer: null,
      failure: { message: "scripted/model kept sending empty replies." },
    });
    expect(model.requests).toHaveLength(4);
  });

  test("a refusal fails the run in the model's words", async () => {
    const { reeve } = await openReeve({ script: [{ text: "I cannot help with that.", finish: "refusal" }] });
    expect((await ask(reeve)).failure?.message).toBe("scripted/model refused: I cannot help with that.");
  });
});

describe("a model that fails", () => {
  const busy = () => new ModelError("transient", "It is overloaded.", { retryAfterMs: 1 });

  test("is retried, with the failure audited on its way to Core", async () => {
    const { reeve } = await openReeve({ script: [busy(), "ok"] });
    const run = await ask(reeve);
    const types = (await reeve.runs.events({ id: run.id })).map(({ type }) => type).join(" ");
    expect(types).toContain("agent:error audit:log core:agent_failure core:recover model:request model:reply");
    expect(run.answer).toBe("ok");
  });

  test("for long gives up its worker's place, and the queue brings the run back", async () => {
    const limited = new ModelError("transient", "It is rate limited.", { retryAfterMs: 5000 });
    const script = [limited, "second", "first"];
    const { reeve, model } = await openReeve({ script, dispatch: "queue", worker: { concurrency: 1 } });
    const first = await reeve.runs.start({ task: "One" });
    await until(() => model.requests.length === 1);
    expect((await ask(reeve, "Two")).answer).toBe("second");
    expect((await reeve.runs.wait({ id: first.id })).answer).toBe("first");
    const events = await reeve.runs.events({ id: first.id });
    const [failed, replied] = ["agent:error", "model:reply"].map(
      (type) => events.find((event) => event.type === type).at,
    );
    expect(replied - failed).toBeGreaterThanOrEqual(5000);
  });

  test("for long can still be cancelled at once", async () => {
    const { reeve, model } = await openReeve({
      script: [new ModelError("transient", "Later.", { retryAfterMs: 200_000 })],
    });
    const { id } = await reeve.runs.start({ task: "One" });
    await until(async () => (await reeve.runs.events({ id })).some(({ type }) => type === "core:recover"));
    expect([(await reeve.runs.cancel({ id })).status, model.requests.length]).toEqual(["cancelled", 1]);
  });

  test("is given up on after a bounded number of tries, and a retry goes on from there", async () => {
    const look = probe("look", "read");
    const script = [call("look", { key: "k" }), ...Array.from({ length: 5 }, busy), "ok"];
    const { reeve } = await openReeve({ tools: [look.tool], script });
    const failed = await ask(reeve);
    expect(failed.failure).toEqual({ kind: "model", message: "It is overloaded. Tried 5 times." });
    expect((await settled(reeve, reeve.runs.retry({ id: failed.id }))).answer).toBe("ok");
    expect(look.calls).toEqual(["k"]);
  });

  test("over HTTP: 429 waits for Retry-After, 5xx falls back, and a wrong key is not retried", async () => {
    const server = await startModelServer(({ model }) => {
      if (model === "spare") return { text: "from the spare" };
      if (model === "locked") return { status: 401, body: { error: { message: "Incorrect API key" } } };
      return { status: server.requests.length === 1 ? 429 : 503, headers: { "retry-after-ms": "7" } };
    });
    const env = { REEVE_MODEL: "compatible/main", REEVE_MODEL_URL: server.url };
    const { reeve } = await openReeve({ env, config: { fallbackModels: ["compatible/spare"] } });
    const run = await ask(reeve);
    expect(run).toMatchObject({ answer: "from the spare", usage: { unpriced: true } });
    expect(await reeve.runs.events({ id: run.id })).toContainEqual(
      expect.objectContaining({ type: "model:request", delayMs: 7 }),
    );

    const before = server.requests.length;
    const locked = await openReeve({ env: { ...env, REEVE_MODEL: "compatible/locked" } });
    expect((await ask(locked.reeve)).failure?.message).toContain("REEVE_MODEL_KEY");
    expect(server.requests.length - before).toBe(1);
  });
});

describe("limits", () => {
  const endless = (extra = {}) => {
    let turn = 0;
    return () => ({ ...call("look", { key: `k${turn++}` }), ...extra });
  };

  test.each([
    [{}, { usd: null }, "The turn budget of 250 turns is used up.", 250],
    [
      { tokens: 1000 },
      { usage: { input: 500, cachedInput: 200, output: 50 } },
      "The token budget of 1000 tokens is used up.",
      3,
    ],
    [{ usd: 1 }, { usd: 0.3 }, "The money budget of $1 is used up.", 4],
  ])("a model that works without end stops at the budget %o", async (budget, extra, message, turns) => {
    const { reeve } = await openReeve({ tools: [probe("look", "read").tool], script: endless(extra) });
    const run = await ask(reeve, "Go", { budget });
    expect(run).toMatchObject({
      status: "failed",
      failure: { kind: "budget", message },
      usage: { turns, unpriced: "usd" in extra && !extra.usd },
    });
    expect((await settled(reeve, reeve.runs.retry({ id: run.id, budget: { turns: 2 } }))).usage.turns).toBe(turns + 2);
  });

  test("the time budget stops a run in the middle of a call", async () => {
    const look = probe("look", "read", ["k"]);
    const { reeve } = await openReeve({ tools: [look.tool], script: [call("look", { key: "k" })] });
    expect((await ask(reeve, "Go", { budget: { minutes: 0.002 } })).failure?.message).toContain("time budget");
  });

  test("a call that repeats is stopped, across compaction and a restart", async () => {
    const tools = [probe("look", "read").tool];
    const again = {
      ...call("look", { key: "k", value: "word ".repeat(500) }),
      window: 5000,
      usage: { input: 4500, cachedInput: 0, output: 0 },
    };
    let turns = 0;
    const first = await openReeve({
      tools,
      script: (_, signal) =>
        ++turns < 4 ? again : new Promise((_, reject) => signal.addEventListener("abort", reject)),
    });
    const { id } = await first.reeve.runs.start({ task: "Go" });
    await until(() => turns === 4);
    await first.reeve.close();
    const { reeve, model } = await openReeve({
      home: first.home,
      workspace: first.workspace,
      tools,
      script: () => again,
    });
    expect(await reeve.runs.wait({ id })).toMatchObject({
      failure: { kind: "repetition", message: expect.stringContaining("(look)") },
      usage: { turns: 6 },
    });
    expect(JSON.stringify(model.requests.at(-1)?.messages)).toContain("You are repeating calls");
    expect((await reeve.runs.events({ id })).map(({ type }) => type)).toContain("thread:compact");
  });

  test("agents that keep handing work to each other are stopped", async () => {
    const { reeve } = await openReeve({ script: () => call("delegate", { goal: "You do it" }) });
    expect((await ask(reeve)).failure).toMatchObject({ kind: "repetition" });
  });
});

describe("compaction", () => {
  const pages = (turns: number) => {
    let turn = 0;
    return () => (turn++ < turns ? call("look", { key: `k${turn}`, value: `page ${turn} ${"x".repeat(1000)}` }) : "ok");
  };

  test("keeps the prompt inside a known window, with the goal, and calls paired with results", async () => {
    const next = pages(60);
    const { reeve, model } = await openReeve({
      tools: [probe("look", "read").tool],
      script(request) {
        const turn = next();
        const facts = { window: 8000, usage: { input: Math.ceil(sizeOf(request) / 4), cachedInput: 0, output: 0 } };
        return typeof turn === "string" ? turn : { ...turn, ...facts };
      },
    });
    expect((await ask(reeve, "The goal")).answer).toBe("ok");
    for (const request of model.requests) {
      expect(sizeOf(request) / 4).toBeLessThan(8000);
      expect(request.messages[0]).toMatchObject({ text: expect.stringMatching(/^The goal/) });
      expectPaired(request);
    }
    expect(resultsSeen(model).at(-1)?.text).toContain("page 60");
  });

  test("follows a provider's refusal when the window is unknown, and learns from it", async () => {
    const next = pages(60);
    let refusals = 0;
    const { reeve } = await openReeve({
      tools: [probe("look", "read").tool],
      script(request) {
        if (sizeOf(request) < 20_000) return next();
        refusals++;
        throw new ModelError("context", "Too long.");
      },
    });
    expect((await ask(reeve)).answer).toBe("ok");
    expect(refusals).toBe(1);
  });

  test("says so when the task itself does not fit", async () => {
    const { reeve } = await openReeve({ script: [new ModelError("context", "Too long.")] });
    expect((await ask(reeve)).failure?.message).toContain("does not fit the context window of scripted/model");
  });
});

describe("people, during a run", () => {
  test("a steering message reaches the agent between turns", async () => {
    const look = probe("look", "read", ["k"]);
    const { reeve, model } = await openReeve({ tools: [look.tool], script: [call("look", { key: "k" }), "ok"] });
    const { id } = await reeve.runs.start({ task: "Go" });
    await look.reached("k");
    await reeve.runs.steer({ id, message: "Use tabs" });
    look.release("k");
    await reeve.runs.wait({ id });
    expect(model.requests[1]?.messages.slice(-2)).toMatchObject([{ role: "tool" }, { role: "user", text: "Use tabs" }]);
  });

  test("a question parks the run until it is answered", async () => {
    const { reeve, model } = await openReeve({ script: [call("ask_user", { question: "Which port?" }), "ok"] });
    const run = await ask(reeve);
    expect(run).toMatchObject({ status: "needs_clarification", phase: "clarifying" });
    const [entry] = await reeve.inbox.list();
    expect(entry).toMatchObject({ runId: run.id, kind: "question", reason: "Which port?" });
    await expect(reeve.inbox.approve({ id: entry.id })).rejects.toMatchObject({ code: "invalid" });
    const done = await settled(reeve, reeve.inbox.answer({ id: entry.id, text: "8080" }));
    expect(resultsSeen(model)[0]?.text).toBe("8080");
    expect(done.phases.map(({ phase }) => phase)).toEqual([
      "executing",
      "clarifying",
      "executing",
      "verifying",
      "completed",
    ]);
  });

  test("a run cancelled in the middle of a call goes on with every call answered", async () => {
    const look = probe("look", "read", ["slow"]);
    const calls = ["quick", "slow"].map((key) => ({ tool: "look", input: { key } }));
    const { reeve, model } = await openReeve({ tools: [look.tool], script: byTurn({ calls }) });
    const { id } = await reeve.runs.start({ task: "Go" });
    await look.reached("slow");
    expect((await settled(reeve, reeve.runs.cancel({ id }))).status).toBe("cancelled");
    look.release("slow");
    expect((await settled(reeve, reeve.runs.retry({ id }))).status).toBe("completed");
    model.requests.forEach(expectPaired);
    expect(resultsSeen(model).map(({ text }) => text)).toEqual(["quick done", "slow done"]);
  });

  test("Stop reaches five runs that stream without end, and their watchers lose no event", async () => {
    let chunks = 0;
    let open = 0;
    const server = await startModelServer((_, { response }) => {
      open++;
      response.writeHead(200, { "content-type": "text/event-stream" });
      const chunk = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: "x" } }] })}\n\n`;
      const timer = setInterval(() => {
        response.write(chunk.repeat(200));
        chunks += 200;
      }, 5);
      response.on("close", () => {
        clearInterval(timer);
        open--;
      });
    });
    const { reeve } = await openReeve({ env: { REEVE_MODEL: "compatible/m", REEVE_MODEL_URL: server.url } });
    const runs = await Promise.all(Array.from({ length: 5 }, () => reeve.runs.start({ task: "Talk" })));
    const stalled = await reeve.runs.watch({ id: runs[0].id });
    const seen = [(await stalled.next()).value];
    await until(() => chunks >= 50_000);
    const stopped = await Promise.all(runs.map(({ id }) => reeve.runs.cancel({ id })));
    expect(stopped.map(({ status }) => status)).toEqual(Array(5).fill("cancelled"));
    await until(() => open === 0);

    for await (const update of stalled) seen.push(update);
    expect(seen.length).toBeLessThan(2100);
    expect(seen.flatMap((update) => update.seq ?? [])).toEqual(
      (await reeve.runs.events({ id: runs[0].id })).map(({ seq }) => seq),
    );
  });
});
