import { expect, test } from "vitest";
import { scratchFolder, scratchRepository, writeFiles } from "../support/scratch.ts";
import { openTeam } from "../team/team.ts";
import { receiver, silent } from "./support.ts";

const tasks = [{ id: "read", tool: "read_file", params: { path: "a.txt" } }];

/** A team whose members may reach the test's own receiver. */
async function teamWithReceiver() {
  const hook = await receiver();
  const home = scratchFolder();
  const privateHosts = [`127.0.0.1:${hook.port}`, `localhost:${hook.port}`];
  writeFiles(home, { "config.yaml": JSON.stringify({ webhooks: { privateHosts } }) });
  const team = await openTeam({ home });
  for (const name of ["open", "closed"])
    await team.host.projects.create({ name, folder: scratchRepository({ "a.txt": "one\n" }) });
  const draft = (project: string, summary = project) => team.host.plans.create({ project, plan: { summary, tasks } });
  return { ...team, hook, draft, heard: () => hook.bodies().map(({ data }) => data.summary) };
}

test("a member cannot name the host's network, however the address is written", async () => {
  const { port, requests } = await receiver();
  const { join, otherOwner } = await openTeam();
  for (const person of [await join("member", "member"), await join("admin", "admin"), await otherOwner()]) {
    for (const host of ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "a.localhost"])
      for (const scheme of ["http", "https"])
        await expect(person.webhooks.create({ url: `${scheme}://${host}:${port}/` })).rejects.toMatchObject({
          code: "denied",
        });
    expect(await person.webhooks.list()).toEqual([]);
  }
  expect(requests).toEqual([]);
});

test.each(["127.0.0.1", "localhost"])("%s is checked again at each connection", async (name) => {
  const { hook, join, home, workspace, close } = await teamWithReceiver();
  const member = await join("member", "member");
  const { id } = await member.webhooks.create({ url: `http://${name}:${hook.port}/` });
  expect(await member.webhooks.test({ id })).toMatchObject({ status: "delivered" });
  await close();

  writeFiles(home, { "config.yaml": "{}" });
  const { host } = await openTeam({ home, workspace });
  // Not even the owner's asking lends it the owner's reach.
  await host.webhooks.resume({ id });
  expect(await host.webhooks.test({ id })).toMatchObject({
    status: "failed",
    error: expect.stringContaining(`${name} is on a private network`),
  });
  expect(hook.requests).toHaveLength(1);
});

test("a webhook tells only of what its creator may see now", async () => {
  const { hook, host, join, draft, heard, otherOwner, close } = await teamWithReceiver();
  const member = await join("member", "member", ["open"]);
  await expect(member.webhooks.create({ url: hook.url, project: "closed" })).rejects.toMatchObject({
    code: "not_found",
  });
  const { id } = await member.webhooks.create({ url: hook.url });
  await (await otherOwner()).webhooks.create({ url: hook.url });
  await draft("closed");
  await draft("open");
  await hook.got(1);
  const [delivery] = await member.webhooks.deliveries({ id });

  await host.members.update({ id: "member", projects: ["closed"] });
  await draft("open", "no longer shared");
  await expect(host.webhooks.redeliver({ id: delivery?.id ?? "" })).rejects.toThrow(/may no longer see the project/);
  await host.members.remove({ id: "member" });
  await draft("closed", "after leaving");
  expect(await host.webhooks.list()).toMatchObject([{ status: "paused", reason: expect.stringContaining("has left") }]);
  await close();
  expect(heard()).toEqual(["open"]);
});

test("a webhook for one project tells of no other", async () => {
  const { hook, host, draft, heard } = await teamWithReceiver();
  const { id } = await host.webhooks.create({ url: hook.url, project: "open" });
  await draft("closed");
  await draft("open");
  await hook.got(1);
  expect([heard(), (await host.webhooks.deliveries({ id })).length]).toEqual([["open"], 1]);
});

test("it ends with the token that made it, until its creator renews it", async () => {
  const { hook, join, withToken, draft, heard } = await teamWithReceiver();
  const member = await join("member", "member");
  const token = await member.tokens.create({ name: "script", scopes: ["read", "work", "decide"] });
  const { id } = await (await withToken(token)).webhooks.create({ url: hook.url });
  await member.tokens.revoke({ id: token.id });
  await draft("open", "revoked");
  expect(await member.webhooks.list()).toMatchObject([{ status: "paused" }]);
  expect(await member.webhooks.resume({ id })).toMatchObject({ status: "active" });
  await draft("open", "renewed");
  await hook.got(1);
  expect(heard()).toEqual(["renewed"]);
});

test("it is its creator's and the admins', and each change is audited", async () => {
  const { hook, host, join, otherOwner } = await teamWithReceiver();
  const [member, admin] = [await join("member", "member"), await join("admin", "admin")];
  const { id } = await member.webhooks.create({ url: `${hook.url}/private-path` });
  const delivery = await member.webhooks.test({ id });
  for (const stranger of [await join("colleague", "member"), await otherOwner()]) {
    expect(await stranger.webhooks.list()).toEqual([]);
    for (const verb of ["test", "deliveries", "rotate", "pause", "resume", "delete"] as const)
      await expect(stranger.webhooks[verb]({ id })).rejects.toMatchObject({ code: "not_found" });
    await expect(stranger.webhooks.redeliver({ id: delivery.id })).rejects.toMatchObject({ code: "not_found" });
  }
  await expect((await join("viewer", "viewer")).webhooks.create({ url: hook.url })).rejects.toThrow(/"decide"/);
  expect(JSON.stringify(await admin.webhooks.list())).not.toMatch(/private-path|whsec_/);
  await admin.webhooks.delete({ id });
  const log = JSON.stringify(await host.audit.list());
  for (const type of ["create", "test", "delete"]) expect(log).toContain(`webhook:${type}`);
});

test("one org's silent receivers leave places for another org's deliveries", async () => {
  const [dead, live] = [await receiver(silent), await receiver()];
  const privateHosts = [dead, live].map(({ port }) => `127.0.0.1:${port}`);
  const home = scratchFolder({ "config.yaml": JSON.stringify({ webhooks: { privateHosts } }) });
  const { host, otherOwner, as } = await openTeam({ home, onError: () => {} });
  const other = as({ ...(await otherOwner()).principal, onHost: true });
  await other.webhooks.create({ url: live.url });
  for (let made = 0; made < 10; made++) await host.webhooks.create({ url: dead.url });
  for (let made = 0; made < 14; made++) await host.plans.create({ plan: { summary: `Plan ${made}`, tasks } });
  await dead.got(32);

  await other.plans.create({ plan: { summary: "Heard", tasks } });
  expect(await live.got(1)).toMatchObject([{ data: { summary: "Heard" } }]);
  // None of the silent ones had to time out first.
  expect(dead.requests).toHaveLength(32);
});
