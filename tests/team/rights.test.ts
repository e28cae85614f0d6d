import { expect, test } from "vitest";
import { createRedactor } from "../../src/policy/redact.ts";
import { nextPage } from "../../src/surfaces/http/answers.ts";
import { findRoute } from "../../src/surfaces/http/routes.ts";
import type { Script } from "../../src/testing.ts";
import { byTurn, call, probe } from "../support/reeve.ts";
import { openTeam, refused, rowsIn } from "./team.ts";

const HELPER = { name: "helper", description: "Helps", prompt: "Help." };
const never = () => new Promise<never>(() => {});

/** Unless the script says otherwise, a run with no plan stops to ask. */
async function openShop({ approvers = 1, script = byTurn(call("post", { key: "asked" })) as Script } = {}) {
  const { tool, task } = probe("post");
  const team = await openTeam({ tools: [tool], script });
  const { host, workspace, withToken } = team;
  await host.projects.create({ name: "shop", folder: workspace, approvers });
  const member = await team.join("member", "member");
  const token = async (name: string) => withToken(await member.tokens.create({ name }));
  const stopped = async (input = {}) =>
    (await host.runs.wait({ id: (await member.runs.start({ task: "Post it", ...input })).id })).id;
  const plan = { summary: "Post it", tasks: [task("planned")], grant: { budget: { usd: 1 } } };
  return { ...team, member, token, agent: await token("agent"), stopped, plan };
}

test("only a person raises a limit, and not one that two people approved", async () => {
  const { host, member, agent, plan, stopped } = await openShop();
  await refused(agent.runs.start({ task: "Post it", budget: { usd: 11 } }), "denied", /from 10 to 11/);
  await agent.runs.start({ task: "Post it", budget: { usd: 9 } });
  const { id: item } = await member.items.create({ title: "Post it" });
  const { id } = await member.plans.create({ plan, item });
  await member.plans.approve({ id });
  await refused(agent.items.execute({ id: item, plan: id, budget: { usd: 2 } }), "denied", /decide/);
  await member.items.execute({ id: item, plan: id, budget: { usd: 2 } });

  const run = await stopped();
  await agent.runs.cancel({ id: run });
  await refused(agent.runs.retry({ id: run, budget: { turns: 999 } }), "denied", /turns/);

  await host.projects.update({ approvers: 2 });
  const second = await member.plans.create({ plan });
  await member.plans.approve({ id: second.id });
  await refused(host.plans.approve({ id: second.id, start: true, budget: { usd: 2 } }), "denied", /two people/);
  expect(await host.plans.show({ id: second.id })).toMatchObject({ status: "draft" });
});

test("an agent undoes only its own token's cancel, and gets no fresh budget by it", async () => {
  const { host, member, agent, token, stopped } = await openShop();
  const id = await stopped({ budget: { turns: 5 } });
  await agent.runs.cancel({ id });
  await refused((await token("other")).runs.retry({ id }), "denied");
  await agent.runs.retry({ id });
  await host.runs.wait({ id });
  await member.runs.cancel({ id });
  await refused(agent.runs.retry({ id }), "denied", /cancelled by member/);
  await member.runs.retry({ id });
  await host.runs.wait({ id });
  const retries = (await host.runs.events({ id })).filter(({ type }) => type === "run:retry");
  expect(retries).toMatchObject([{ budget: { turns: 4 } }, { budget: { turns: 5 } }]);
});

test("an agent cannot end a person's pause, even by way of its own cancel", async () => {
  const { host, member, agent } = await openShop({ script: never });
  const { id } = await member.runs.start({ task: "Think" });
  await agent.runs.pause({ id });
  await host.runs.wait({ id });
  await agent.runs.resume({ id });
  await member.runs.pause({ id });
  await host.runs.wait({ id });
  await refused(agent.runs.resume({ id }), "denied", /paused by member/);
  await agent.runs.cancel({ id });
  await host.runs.wait({ id });
  await refused(agent.runs.retry({ id }), "denied", /paused by member/);
});

test("an agent may retry the model's failure, but not a spent budget", async () => {
  const broken = await openShop({ script: [] });
  await broken.agent.runs.retry({ id: await broken.stopped() });
  const { agent, stopped } = await openShop({ script: () => call("read_file", { path: "a.txt" }) });
  await refused(agent.runs.retry({ id: await stopped({ budget: { turns: 1 } }) }), "denied", /budget/);
});

test("a secret that Reeve issued is stored nowhere, wherever it is pasted", async () => {
  const { member, home, plan } = await openShop({ script: () => "Done." });
  const { token } = await member.tokens.create({ name: "pasted" });
  expect(await member.items.create({ title: `Use ${token}` })).toMatchObject({ title: "Use [redacted REEVE_SECRET]" });
  await member.chat.send({ text: `What is ${token}?` });
  await member.tokens.create({ name: token });
  await refused(member.runs.cancel({ id: token }), "not_found");
  await refused(member.plans.create({ plan: { ...plan, summary: token } }), "invalid", /secret/);
  expect(rowsIn(home).filter((row) => row.includes(token))).toEqual([]);

  let shown = "";
  const stream = createRedactor({}, []).stream((piece) => (shown += piece));
  for (const letter of `a ${token} reeve_`) stream.write(letter);
  stream.end();
  expect(shown).toBe("a [redacted REEVE_SECRET] reeve_");
});

test("the org's log is for admins, and holds no private words", async () => {
  const { host, member, join, stopped } = await openShop();
  const run = await stopped();
  await member.agents.create({ ...HELPER, name: "job-hunter", visibility: "private" });
  await member.chat.send({ text: "/run polish my resignation" });
  await member.chat.send({ text: "/agent archive job-hunter" });
  await refused(member.agents.publish({ id: "job-hunter", version: 9 }), "not_found");
  const log = await host.audit.list({ stream: "audit_local" });
  expect(log.map(({ type }) => type)).toEqual(["audit:refused", "chat:propose", "chat:propose"]);
  expect(JSON.stringify(log)).not.toMatch(/resignation|job-hunter/);

  const { audit } = await join("viewer", "viewer");
  for (const asked of [audit.list(), audit.export(), audit.list({ run: "audit_local" })].map((one) =>
    refused(one, "denied", /admin/),
  ))
    await asked;
  expect(await audit.list({ run, type: "run:create" })).toHaveLength(1);
});

test("policy binds actions outside chat, and never locks the owner out of it", async () => {
  const { host, member, agent } = await openShop();
  await member.agents.create(HELPER);
  const { id } = await member.items.create({ title: "Keep" });
  await refused(agent.items.delete({ id }), "denied", /decide/);
  await host.policy.set({ layer: "project", text: "deny: [agents.publish, items.delete]\nask: [items.move]" });
  await host.policy.set({ layer: "org", text: 'deny: ["reeve:policy.*"]' });
  await refused(member.agents.publish({ id: "helper" }), "denied", /Policy denies agents.publish/);
  await refused(member.items.delete({ id }), "denied", /Policy denies/);
  await refused(agent.items.move({ id, status: "done" }), "denied", /chat/);
  const { replies } = await member.chat.send({ text: `Move ${id} to done` });
  await member.chat.decide({ id: replies[0]?.structured_payload.approval?.id ?? "", decision: "approve" });
  expect(await member.items.show({ id })).toMatchObject({ status: "done" });
  await host.policy.delete({ layer: "project" });
  await member.items.delete({ id });
});

test("where two people are needed, so they are for an agent, and global chat says where to ask", async () => {
  const { host, member } = await openShop({ approvers: 2 });
  await refused(member.agents.create(HELPER), "waiting", /second person/);
  await refused(member.agents.create(HELPER), "waiting");
  await refused(host.agents.create({ ...HELPER, prompt: "Something else." }), "waiting");
  expect(await host.agents.create(HELPER)).toMatchObject({ status: "draft" });
  await refused(member.agents.create({ ...HELPER, name: "own", visibility: "private" }), "denied");

  const [alone] = (await member.chat.send({ text: "/agent delete helper" })).replies;
  expect(alone).toMatchObject({ error: "denied", text: expect.stringContaining("project's conversation") });
  const { id } = await member.chat.open({ project: "shop" });
  const [asked] = (await member.chat.send({ id, text: "/agent publish helper" })).replies;
  await host.chat.decide({ id: asked?.structured_payload.approval?.id ?? "", decision: "approve" });
  expect(await member.agents.show({ id: "helper" })).toMatchObject({ status: "published" });
  expect(await host.audit.verify()).toMatchObject({ ok: true });
});

test("an idempotency key is one person's", async () => {
  const { host, member } = await openShop();
  const own = await host.runs.start({ task: "One", idempotencyKey: "k" });
  const other = await member.runs.start({ task: "Two", idempotencyKey: "k" });
  expect(other.id).not.toBe(own.id);
  await refused(member.runs.start({ task: "Three", idempotencyKey: "k" }), "conflict", new RegExp(other.id));
});

test("a plan that is being drafted is said to be", async () => {
  const { member } = await openShop({ script: never });
  const { planId = "" } = await member.plans.draft({ task: "Think" });
  await refused(member.plans.approve({ id: planId, start: true }), "conflict", /still at work/);
  expect((await member.chat.send({ text: `/run ${planId}` })).replies[0]?.text).toContain("still at work");
});

test("lists come in pages", async () => {
  const { member, stopped } = await openShop();
  const [id = ""] = [await stopped(), await stopped()];
  await refused(member.runs.list({ after: "run_unknown" }), "not_found");
  await refused(member.plans.list({ after: "plan_unknown" }), "not_found");
  const [first, second] = await member.inbox.list();
  expect(await member.inbox.list({ limit: 1 })).toEqual([first]);
  expect(await member.inbox.list({ after: first?.id })).toEqual([second]);
  expect(await member.runs.events({ id, after: 1, limit: 2 })).toMatchObject([{ seq: 2 }, { seq: 3 }]);

  const next = (path: string, input: Record<string, unknown>) =>
    nextPage(findRoute("GET", path).route, input, [{ seq: 5 }, { seq: 6 }]);
  expect(next("/v1/chat/messages", { limit: 2 })).toBe("/v1/chat/messages?limit=2&before=5");
  expect(next("/v1/chat/messages", { limit: 2, after: 4 })).toBe("/v1/chat/messages?limit=2&after=6");
  expect(next("/v1/runs/events", {})).toBeUndefined();
});
