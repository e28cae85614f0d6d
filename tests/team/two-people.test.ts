import { expect, test } from "vitest";
import { byTurn, call, probe } from "../support/reeve.ts";
import { openTeam, refused } from "./team.ts";

async function openPair() {
  const { tool, task, calls } = probe("post");
  const team = await openTeam({ tools: [tool], script: byTurn(call("post", { key: "asked" })) });
  const { host, workspace } = team;
  await host.projects.create({ name: "shop", folder: workspace, approvers: 2 });
  const plan = { summary: "Post it", tasks: [task("planned")] };
  async function asking() {
    const run = await host.runs.wait({ id: (await host.runs.start({ task: "Post it" })).id });
    return { runId: run.id, id: run.waitingFor[0]?.id ?? "" };
  }
  return {
    ...team,
    calls,
    plan,
    asking,
    first: team.services.localPrincipal.id,
    reviewer: await team.join("reviewer", "member"),
    hostByToken: await team.withToken(await host.tokens.create({ name: "console", scopes: ["work", "decide"] })),
  };
}

test("a plan starts only when two different people have approved the same version", async () => {
  const { host, hostByToken, reviewer, plan, calls, first } = await openPair();
  const { id } = await host.plans.create({ plan });
  await refused(host.plans.approve({ id, start: true }), "waiting", /second person/);
  await refused(hostByToken.plans.approve({ id, start: true }), "waiting");
  expect(await host.plans.show({ id })).toMatchObject({
    status: "draft",
    approvals: [{ by: first }],
    approvalsNeeded: 2,
  });

  expect(await host.plans.revise({ id, plan: { ...plan, summary: "Again" } })).toMatchObject({ approvals: [] });
  expect(await reviewer.plans.approve({ id })).toMatchObject({ status: "draft" });
  expect(await host.runs.list()).toEqual([]);

  const run = await host.runs.wait({ id: (await host.plans.approve({ id, start: true })).id });
  expect(run).toMatchObject({ status: "completed", approval: { by: first, approvers: ["reviewer", first] } });
  expect(calls).toEqual(["planned"]);
  const receipt = JSON.stringify(await host.runs.receipt({ id: run.id }));
  expect(receipt).toMatch(new RegExp(`"approvers":\\[{[^}]*"by":"reviewer"[^}]*},{[^}]*"by":"${first}"[^}]*}\\]`));
});

test("one person's approval from before the rule no longer starts a plan, by any route", async () => {
  const { host, reviewer, plan } = await openPair();
  await refused(reviewer.projects.update({ id: "shop", approvers: 1 }), "denied");
  await host.projects.update({ approvers: 1 });
  const item = await host.items.create({ title: "Post it" });
  const { id } = await host.plans.create({ plan, item: item.id });
  await host.plans.approve({ id });
  await host.projects.update({ approvers: 2 });
  await refused(host.items.execute({ id: item.id, plan: id }), "waiting");
  await refused(host.plans.approve({ id, start: true }), "waiting");
  await reviewer.plans.approve({ id });
  const { run_id } = await host.items.execute({ id: item.id, plan: id });
  expect(await host.runs.wait({ id: run_id })).toMatchObject({ status: "completed" });
});

test("a call waits for a second person, and the grant grows only if both say so", async () => {
  const { host, hostByToken, reviewer, asking, calls, first } = await openPair();
  const { id, runId } = await asking();
  expect(await host.inbox.approve({ id })).toMatchObject({ status: "needs_approval" });
  await refused(hostByToken.inbox.approve({ id }), "conflict", /second person/);
  expect(await reviewer.inbox.list()).toMatchObject([{ id, approvals: [{ by: first }], approvalsNeeded: 2 }]);
  expect(calls).toEqual([]);

  await reviewer.inbox.approve({ id, amend: true });
  await host.runs.wait({ id: runId });
  expect(calls).toEqual(["asked"]);
  const decided = (await host.runs.events({ id: runId })).find(({ type }) => type === "inbox:decide");
  expect(decided).toHaveProperty("decision", { verb: "approve", approvers: [first, "reviewer"] });
  expect(await host.audit.verify()).toMatchObject({ ok: true });
});

test("one denial is final", async () => {
  const { host, reviewer, asking, calls } = await openPair();
  const { id, runId } = await asking();
  await host.inbox.approve({ id });
  await reviewer.inbox.deny({ id });
  await refused(reviewer.inbox.approve({ id }), "conflict", /already been decided/);
  await host.runs.wait({ id: runId });
  expect(calls).toEqual([]);
});
