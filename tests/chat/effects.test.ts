import { expect, test } from "vitest";
import type { ChatUpdate } from "../../src/domain/chat.ts";
import { testServer } from "../mcp/support.ts";
import { byTurn, call, until } from "../support/reeve.ts";
import { openChat, PNG, runOf, speaker } from "./support.ts";

const PLAN = {
  summary: "Write b",
  tasks: [{ id: "b", tool: "write_file", params: { path: "b.txt", content: "two\n" } }],
};

test("a question is answered from the records, streamed, redacted and priced", async () => {
  const secret = "sk-0123456789abcdef";
  const script = [{ text: `SHOP-1 is open. ${secret}`, usd: 0.02, usage: { input: 900, cachedInput: 0, output: 9 } }];
  const { reeve, room, say, prompts } = await openChat({ script, env: { SOME_TOKEN: secret } });
  await reeve.items.create({ title: "Round refunds", description: "Half to even" });
  await reeve.memory.add({ text: "Refunds are paid on Fridays" });
  await reeve.memory.add({ text: "Refunds come from account 4471", partition: "sensitive" });
  const updates = await reeve.chat.watch({ id: room.id, after: room.seq });
  const heard: ChatUpdate[] = [];
  const listening = (async () => {
    for await (const update of updates) heard.push(update);
  })();

  const reply = await say(`When are refunds paid for SHOP-1? ${secret}`);
  expect(reply).toMatchObject({
    text: "SHOP-1 is open. [redacted SOME_TOKEN]",
    usage: { usd: 0.02, inputTokens: 900 },
  });
  expect(reply.structured_payload).toMatchObject({
    card_kind: "work_item",
    control: { state: "idle", actions: ["start"] },
  });
  expect(prompts()).toMatch(/Half to even.*Fridays/);
  expect(prompts()).not.toMatch(/4471|sk-0123/);
  await until(() => heard.some((update) => "seq" in update && update.seq === reply.seq));
  expect(heard.flatMap((update) => ("note" in update ? update.note.text : [])).join("")).toBe(reply.text);
  await updates.return(undefined);
  await listening;
});

test("with no model a question gets a listing, and a failing model a reply that says why", async () => {
  const { reeve, say } = await openChat();
  await reeve.items.create({ title: "Round refunds" });
  expect((await say("/ask what is open?")).text).toMatch(/SHOP-1 \(backlog, medium\): Round refunds.*REEVE_MODEL/s);
  const broken = await openChat({ script: [new Error("no credit")] });
  expect(await broken.say("/ask anything?")).toMatchObject({
    error: "failed",
    text: expect.stringContaining("no credit"),
  });
});

test("work items are made, changed and commented on, and their cards are live", async () => {
  const { reeve, room, say, confirm } = await openChat();
  const made = await say("Please create a high priority bug for the broken checkout button");
  for (const text of [
    "assign SHOP-1 to the reviewer agent",
    "/work-item move it to in progress",
    "comment on SHOP-1: do not close this yet",
  ])
    expect(await say(text)).not.toHaveProperty("error");
  expect(await reeve.items.show({ id: "SHOP-1" })).toMatchObject({
    title: "the broken checkout button",
    priority: "high",
    labels: ["bug"],
    status: "in_progress",
    assignee: { kind: "agent", name: "reviewer" },
    comments: [{ text: "do not close this yet" }],
  });
  const card = async () => (await reeve.chat.messages({ id: room.id, after: made.seq - 1 }))[0]?.structured_payload;
  expect(await card()).toMatchObject({ card_kind: "work_item", item: { status: "in_progress" } });
  await confirm("/work-item delete SHOP-1");
  expect(await card()).toEqual({ withheld: true });
});

test("projects, boards and orgs are made", async () => {
  const { reeve, say, confirm } = await openChat();
  await say("/work-item create a project called billing");
  await say("/work-item add a board named Launch");
  const { result, replies } = await confirm("/work-item create an org called Second");
  expect((await reeve.projects.list()).map(({ name }) => name)).toContain("billing");
  expect((await reeve.projects.show({ id: "shop" })).boards).toEqual(["main", "Launch"]);
  expect(replies[0]?.text).toContain("Created the org Second");
  expect(JSON.stringify(result)).toContain("reeve_");
});

test("an agent is created, changed, published, assigned, archived and deleted", async () => {
  const { reeve, say, confirm } = await openChat();
  await say("create an agent called migrator that writes SQL migrations");
  await confirm("/agent revoke run_command from migrator");
  await confirm("/agent policy migrator deny fetch_url");
  await confirm("/agent policy migrator ask write_file(db/**)");
  await confirm("publish the migrator agent");
  expect((await speaker(reeve).say("/agent assign migrator to vault")).text).toBe("vault may now use migrator.");
  expect(await reeve.agents.show({ id: "migrator", project: "vault" })).toMatchObject({
    status: "published",
    description: "writes SQL migrations",
    deniedTools: ["run_command"],
  });
  expect(await reeve.policy.list()).toMatchObject([{ layer: "agent", target: "migrator", rules: 2 }]);
  expect((await say("/agent list")).text).toContain("- migrator (published)");
  await confirm("/agent archive migrator");
  await confirm("/agent delete migrator");
  await expect(reeve.agents.show({ id: "migrator" })).rejects.toMatchObject({ code: "not_found" });
});

test("a planning run's card becomes a plan card, and only a decision starts the plan", async () => {
  const { reeve, room, say, approve } = await openChat({ script: byTurn(call("submit_plan", PLAN)) });
  const reply = await say("/plan add a second file");
  await until(
    async () =>
      (await reeve.plans.list()).length === 1 && (await reeve.runs.list({ status: "completed" })).length === 1,
  );
  expect((await reeve.chat.messages({ id: room.id })).at(-1)?.structured_payload).toMatchObject({
    card_kind: "plan",
    plan: { status: "draft", task: "add a second file", messageId: reply.replyTo },
  });

  const proposal = await say("/run the plan");
  expect(await reeve.plans.list()).toMatchObject([{ status: "draft" }]);
  const run = await reeve.runs.wait({ id: runOf((await approve(proposal)).replies[0]).id });
  expect(run).toMatchObject({ status: "completed", surface: "chat", changes: [{ path: "b.txt" }] });
});

test("a start is proposed and confirmed, and a parked run shows a recovery card", async () => {
  const { reeve, room, say, approve } = await openChat({
    script: byTurn(call("write_file", { path: "b.txt", content: "x" })),
  });
  await reeve.items.create({ title: "Add b" });
  const proposal = await say("Execute SHOP-1");
  expect(await reeve.runs.list()).toEqual([]);
  const { id } = runOf((await approve(proposal)).replies[0]);
  expect(await reeve.runs.wait({ id })).toMatchObject({ status: "needs_approval", workItemId: "SHOP-1" });
  expect((await reeve.chat.messages({ id: room.id })).at(-1)?.structured_payload).toMatchObject({
    card_kind: "recovery",
    control: { state: "needs_approval", actions: expect.arrayContaining(["decide"]) },
    waitingFor: [{ call: { tool: "write_file" } }],
  });
  await say("/run cancel the run");
  expect((await reeve.runs.wait({ id })).status).toBe("cancelled");
});

test("an MCP tool is called through a plan of one task", async () => {
  const server = testServer();
  const { reeve, say, approve } = await openChat({ config: { mcpServers: { mail: server.config } } });
  expect((await say("/tool list")).text).toContain("- mail.send: Does send");
  const proposal = await say('/tool call mail.send act="say hello"');
  expect(proposal.structured_payload).toMatchObject({
    card_kind: "plan",
    plan: { tasks: [{ params: { act: "say hello" } }] },
  });
  expect(server.calls()).toEqual([]);
  const run = await reeve.runs.wait({ id: runOf((await approve(proposal)).replies[0]).id });
  expect(run.status).toBe("completed");
  expect(server.calls()).toHaveLength(1);
});

test("a file that comes with a message, or is at this machine, is attached to an item", async () => {
  const { reeve, room, say } = await openChat();
  await reeve.items.create({ title: "Broken button" });
  const { id } = await reeve.attachments.add({ conversation: room.id, name: "screen.png", base64: PNG });
  await say("Attach this screenshot to SHOP-1", { attachments: [id] });
  await say("/attach a.txt to SHOP-1");
  const attached = await reeve.attachments.list({ item: "SHOP-1" });
  expect(attached.map(({ name, image }) => [name, image]).sort()).toEqual([
    ["a.txt", false],
    ["screen.png", true],
  ]);
});

test("an invite's secret goes to its approver and into no conversation, and a project is shared", async () => {
  const { reeve, room, shop, confirm, join, as, audit } = await openChat();
  const { result } = await confirm("Invite tester@example.com as a viewer");
  const { code } = result as { code: string };
  expect(result).toMatchObject({ name: "tester@example.com", role: "viewer", projectIds: [shop.id] });
  expect(JSON.stringify([await reeve.chat.messages({ id: room.id }), await audit()])).not.toContain(code);
  await reeve.invites.accept({ code });

  await join("guest-one", "member", ["vault"]);
  await confirm("share this project with guest-one");
  expect((await (await as("guest-one")).projects.list()).map(({ name }) => name).sort()).toEqual(["shop", "vault"]);
});

test("when the project is unclear it asks, and a choice answers", async () => {
  const { reeve, join } = await openChat();
  const member = await join("member-one");
  const { choices = [] } = (await speaker(member).say("/work-item Rotate the keys")).structured_payload;
  expect(choices.map(({ label }) => label).sort()).toEqual(["shop", "vault"]);
  expect(await reeve.items.list({ all: true })).toEqual([]);
  await member.chat.send({ choice: choices.find(({ label }) => label === "vault")?.id });
  expect(await reeve.items.list({ all: true })).toMatchObject([{ id: "VAULT-1", title: "Rotate the keys" }]);
  await expect(reeve.chat.send({ choice: choices[0]?.id })).rejects.toMatchObject({ code: "not_found" });
});
