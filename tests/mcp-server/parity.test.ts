import { expect, test } from "vitest";
import { actions } from "../../src/services/catalogue.ts";
import { openCli } from "../support/cli.ts";
import { overHttp, serveProject } from "./support.ts";

const TASK = "Count the lines of a.txt";

/** Each surface's way to start work, on one server and as one person. */
async function surfaces() {
  const server = await serveProject({ script: () => "One line." });
  const mcp = await overHttp(server);
  const cli = openCli(undefined, { REEVE_URL: server.url, REEVE_TOKEN: server.token });
  const rest = async (path: string, json: object) => (await server.api(`/v1/${path}`, { json })).body;

  async function chat(text: string) {
    const { id } = await rest("chat/open", { kind: "project", project: "Shop" });
    const [reply] = (await rest("chat/send", { id, text })).replies;
    const approval = reply.structured_payload?.approval;
    return approval ? rest("chat/decide", { id: approval.id, decision: "approve" }) : reply;
  }

  /** The request of the one run that `start` makes, once that run has stopped. */
  async function requestOf(start: () => Promise<unknown>) {
    const before = (await server.reeve.runs.list()).map(({ id }) => id);
    const answer = await start();
    const made = (await server.reeve.runs.list()).filter(({ id }) => !before.includes(id));
    expect(made, JSON.stringify(answer)).toHaveLength(1);
    const id = made[0]?.id ?? "";
    const { workItemId } = await server.reeve.runs.wait({ id });
    if (workItemId) await server.reeve.items.move({ id: workItemId, status: "todo" });
    const created = (await server.reeve.runs.events({ id })).find((event) => event.type === "run:create");
    return JSON.parse(JSON.stringify(created)).request;
  }
  return { server, mcp, cli, rest, chat, requestOf };
}

type Surfaces = Awaited<ReturnType<typeof surfaces>>;
type Starts = Record<"rest" | "mcp" | "cli" | "chat", () => Promise<unknown>>;

async function expectParity({ requestOf }: Surfaces, starts: Starts, expected: object) {
  const { surface: _, planId: firstPlan, ...base } = await requestOf(starts.rest);
  expect(base).toMatchObject(expected);
  for (const name of ["mcp", "cli", "chat"] as const) {
    const { surface, chat, planId, ...request } = await requestOf(starts[name]);
    expect(surface).toBe(name);
    expect(typeof planId).toBe(typeof firstPlan);
    expect(chat).toEqual(
      name === "chat" ? { conversationId: expect.any(String), messageId: expect.any(String) } : undefined,
    );
    const narrowed = name === "mcp" && { scopes: ["read", "work"], trust: "untrusted", onHost: false };
    expect(request, name).toEqual({ ...base, principal: { ...base.principal, ...narrowed } });
  }
}

test("a task becomes the same request on every surface", async () => {
  const all = await surfaces();
  const starts = {
    rest: () => all.rest("runs/start", { task: TASK, project: "Shop" }),
    mcp: () => all.mcp.call("runs_start", { task: TASK, project: "Shop" }),
    cli: () => all.cli.json("runs", "start", TASK, "--project", "Shop"),
    chat: () => all.chat(`/run ${TASK}`),
  };
  await expectParity(all, starts, { task: TASK, intent: "execute", mode: "isolated" });
});

test("so does planning", async () => {
  const all = await surfaces();
  const starts = {
    rest: () => all.rest("plans/draft", { task: TASK, project: "Shop" }),
    mcp: () => all.mcp.call("plans_draft", { task: TASK, project: "Shop" }),
    cli: () => all.cli.json("plans", "draft", TASK, "--project", "Shop"),
    chat: () => all.chat(`/plan ${TASK}`),
  };
  await expectParity(all, starts, { task: TASK, intent: "plan_only" });
});

test("and so does a work item", async () => {
  const all = await surfaces();
  const { id } = await all.server.reeve.items.create({ title: TASK, project: "Shop" });
  const starts = {
    rest: () => all.rest("items/execute", { id }),
    mcp: () => all.mcp.call("items_execute", { id }),
    cli: () => all.cli.json("items", "execute", id),
    chat: () => all.chat(`/execute ${id}`),
  };
  await expectParity(all, starts, { workItemId: id, intent: "execute" });
});

test("an action that shows a secret is no tool, and none takes a path", async () => {
  const { client, call } = await overHttp(await serveProject(), "?tools=all");
  const tools = new Map((await client.listTools()).tools.map((tool) => [tool.name, tool]));
  for (const [group, verbs] of Object.entries(actions)) {
    for (const [verb, { secret, local = [] }] of Object.entries(verbs)) {
      const name = `${group}_${verb}`;
      const inputs = Object.keys(tools.get(name)?.inputSchema.properties ?? {});
      if (secret || local === true) expect(tools.has(name), name).toBe(false);
      else
        expect(
          inputs.filter((key) => local.includes(key)),
          name,
        ).toEqual([]);
      if (secret) expect(await call(name, { task: TASK }), name).toMatchObject({ error: { code: "denied" } });
    }
  }
  expect([...tools.keys()]).toEqual(
    expect.arrayContaining(["schedules_create", "triggers_list", "webhooks_list", "github_import"]),
  );
});
