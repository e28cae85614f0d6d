import { describe, expect, test } from "vitest";
import { actions } from "../../src/services/catalogue.ts";
import { byTurn, call as calls, probe } from "../support/reeve.ts";
import { overHttp, serveProject, WRITE_PLAN } from "./support.ts";

describe.each(["auto", "legacy"] as const)("with %s negotiation", (mode) => {
  test("an agent plans an item, a person approves, and the agent starts and follows it", async () => {
    const server = await serveProject({ script: byTurn(calls("submit_plan", WRITE_PLAN)) });
    const { call } = await overHttp(server, "", mode);
    const { id } = await call("items_create", { title: "Add b.txt" });
    const planning = await call("items_execute", { id, intent: "plan_only" });
    const { planId: plan, next } = await call("runs_wait", { id: planning.run_id });
    expect(next).toContain(`reeve plans approve ${plan}`);
    expect((await call("items_execute", { id, plan })).error.message).toMatch(/approv/);

    await server.reeve.plans.approve({ id: plan });
    expect((await call("plans_show", { id: plan })).next).toContain("items_execute");
    const { run_id } = await call("items_execute", { id, plan });
    const done = await call("runs_wait", { id: run_id });
    expect(done).toMatchObject({ status: "completed", tasks: { completed: 1 }, changes: [{ path: "b.txt" }] });
    expect(done.next).toContain(`reeve runs apply ${run_id}`);
    expect((await call("runs_diff", { id: run_id })).diff).toContain("+two");
  });

  test("a wait is bounded, reports progress, and can be given up without stopping the run", async () => {
    const slow = probe("slow", "read", ["a"]);
    const server = await serveProject({ tools: [slow.tool], script: byTurn(calls("slow", { key: "a" }), "Found it.") });
    const { call } = await overHttp(server, "", mode);
    const { id } = await call("runs_start", { task: "Look it up" });
    await slow.reached("a");
    expect(await call("runs_wait", { id, seconds: 0.05 })).toMatchObject({ status: "running" });

    const leaving = new AbortController();
    const steps: number[] = [];
    const onprogress = ({ progress }: { progress: number }) => steps.push(progress) === 2 && leaving.abort();
    await expect(call("runs_wait", { id }, { signal: leaving.signal, onprogress })).rejects.toThrow();
    expect(steps.slice(0, 2)).toEqual([1, 2]);
    slow.release("a");
    expect(await call("runs_wait", { id })).toMatchObject({ status: "completed", answer: "Found it." });
  });
});

test("the default tools are few, and all tools have valid names, schemas and annotations", async () => {
  const server = await serveProject();
  expect(await (await overHttp(server)).names()).toHaveLength(12);
  const { tools } = await (await overHttp(server, "?tools=all")).client.listTools();
  for (const { name, inputSchema, annotations } of tools) {
    const [group = "", verb = ""] = name.split("_");
    expect(name).toMatch(/^[a-zA-Z0-9_-]{1,64}$/);
    expect(annotations?.readOnlyHint).toBe(actions[group]?.[verb]?.scope === "read");
    for (const key of ["file", "source", "folder", "mode"]) expect(inputSchema.properties).not.toHaveProperty(key);
  }
  expect(tools.map(({ name }) => name)).not.toContain("items_delete");
  expect(tools.find(({ name }) => name === "attachments_delete")?.annotations?.destructiveHint).toBe(true);
  expect((await server.api("/mcp?tools=some", { json: {} })).status).toBe(400);
});

test("an owner's token decides nothing: each such action is unlisted, refused and audited", async () => {
  const server = await serveProject({ script: byTurn(calls("write_file", { path: "b.txt", content: "two" })) });
  const { call, names } = await overHttp(server, "?tools=all");
  const run = await call("runs_wait", { id: (await call("runs_start", { task: "Write b.txt" })).id });
  const { id } = run.waitingFor[0];
  expect(run.next).toContain(`reeve inbox approve ${id}`);

  const listed = await names();
  const forPeople = Object.entries(actions).flatMap(([group, verbs]) =>
    Object.entries(verbs).flatMap(([verb, { scope }]) => (["read", "work"].includes(scope) ? [] : `${group}_${verb}`)),
  );
  expect(forPeople).toEqual(expect.arrayContaining(["plans_approve", "inbox_answer", "runs_apply", "policy_set"]));
  for (const name of [...forPeople, "invites_accept"]) {
    expect(listed).not.toContain(name);
    expect((await call(name, { id })).error.code).toBe("denied");
  }
  expect(await server.reeve.inbox.list()).toMatchObject([{ id, status: "open" }]);
  expect(JSON.stringify(await server.reeve.audit.list({ type: "audit:refused" }))).toContain("inbox.approve");
});

test("a read-only token is offered only reads", async () => {
  const server = await serveProject();
  const { token } = await server.reeve.tokens.create({ name: "reader", scopes: ["read"] });
  const { call, names } = await overHttp({ url: server.url, token });
  expect(await names()).not.toContain("items_create");
  expect((await call("items_create", { title: "No" })).error.message).toContain("needs the work scope");
  expect(await call("items_list")).toEqual({ results: [] });
});

test("errors name their cause", async () => {
  const { client, call } = await overHttp(await serveProject());
  expect(await client.callTool({ name: "runs_wait", arguments: { id: "run_none" } })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/^not_found: .*run_none/) }],
  });
  expect((await call("runs_start", { task: "x", source: "elsewhere" })).error.message).toContain("source");
  expect((await call("runs_wait", { id: "run_none", seconds: 999 })).error.message).toContain("seconds");
  expect((await call("agents_list")).error.message).toContain("--all");
  await expect(call("nothing")).rejects.toThrow("Unknown tool: nothing");
});

test("a long answer and a long list are cut, and say so", async () => {
  const server = await serveProject({ script: byTurn("word ".repeat(20_000)) });
  const { call } = await overHttp(server, "?tools=all");
  const run = await call("runs_wait", { id: (await call("runs_start", { task: "Talk" })).id });
  expect(run.answer.length).toBeLessThan(31_000);
  expect(run.truncated).toEqual(["answer: the middle is left out"]);
  expect((await call("runs_events", { id: run.id })).truncated).toContainEqual(
    expect.stringMatching(/^results: the first/),
  );
});
