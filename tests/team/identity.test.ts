import { expect, test } from "vitest";
import {
  asAgent,
  authenticateSession,
  authenticateToken,
  bootstrapOwner,
  describeCode,
  endSession,
  redeemCode,
} from "../../src/services/identity/authenticate.ts";
import { READER_REFUSALS_A_DAY } from "../../src/services/identity/refusals.ts";
import { scratchRepository } from "../support/scratch.ts";
import { openTeam, refused, rowsIn } from "./team.ts";

test("the first serve gives one code, which signs in the person at the machine once", async () => {
  const { services, host } = await openTeam();
  await host.tokens.create({ name: "made before serving" });
  const { signInCode = "" } = await bootstrapOwner(services);
  expect(await bootstrapOwner(services)).toEqual({});
  expect(await describeCode(services, signInCode)).toMatchObject({ kind: "sign_in", role: "owner" });
  expect(await authenticateSession(services, signInCode)).toBeUndefined();

  const tries = await Promise.allSettled([redeemCode(services, signInCode), redeemCode(services, signInCode)]);
  const won = tries.flatMap((each) => (each.status === "fulfilled" ? each.value : []));
  expect(won).toMatchObject([{ principal: { id: services.localPrincipal.id, onHost: true, trust: "verified" } }]);
  const secret = won[0]?.sessionSecret ?? "";
  expect(await authenticateToken(services, secret)).toBeUndefined();
  expect(await authenticateSession(services, secret)).toMatchObject({ role: "owner" });
  await endSession(services, secret);
  expect(await authenticateSession(services, secret)).toBeUndefined();
});

test("REEVE_TOKEN is the owner's, is renewed by each start, and gives way to a new value", async () => {
  const { services, passDays } = await openTeam();
  for (let start = 0; start < 2; start++) {
    await bootstrapOwner({ ...services, ownerToken: "first-value" });
    passDays(300);
    expect(await authenticateToken(services, "first-value")).toMatchObject({ role: "owner", onHost: true });
  }
  await bootstrapOwner({ ...services, ownerToken: "second-value" });
  expect(await authenticateToken(services, "first-value")).toBeUndefined();
  expect(await authenticateToken(services, "second-value")).toMatchObject({ role: "owner" });
});

test("an invite becomes a token with no browser, and no secret is stored", async () => {
  const { services, host, home, withToken } = await openTeam();
  const { code } = await host.invites.create({ role: "viewer" });
  const guest = await withToken({ token: code });
  await refused(guest.runs.list(), "denied", /invites accept/);
  await refused(guest.invites.accept(), "invalid", /name/);
  const accepted = await guest.invites.accept({ name: "Release Manager" });
  const viewer = await withToken(accepted);
  expect(await viewer.account.me()).toMatchObject({ id: "release-manager", scopes: ["read"], onHost: false });
  expect(await authenticateToken(services, code)).toBeUndefined();

  await refused(host.tokens.revoke({ id: accepted.token }), "not_found");
  const stored = rowsIn(home).join("\n");
  for (const secret of [code, accepted.token]) expect(stored).not.toContain(secret);
  expect((await host.audit.list({ who: "release-manager" })).map(({ type }) => type).sort()).toEqual([
    "invite:use",
    "member:join",
    "token:create",
  ]);
  expect(await host.audit.verify()).toMatchObject({ ok: true });
});

test("a token neither exceeds nor outlives what it was made with", async () => {
  const { services, host, join, withToken, signIn, passDays } = await openTeam();
  const shop = await host.projects.create({ name: "shop" });
  await host.projects.create({ name: "bank" });
  const member = await join("member", "member");
  await refused(member.tokens.create({ name: "more", scopes: ["admin"] }), "denied", /admin/);
  const parent = await member.tokens.create({
    name: "parent",
    scopes: ["decide"],
    projects: ["shop"],
    expiresInDays: 2,
  });
  const narrow = await withToken(parent);
  await refused(narrow.tokens.create({ name: "wider", scopes: ["work"] }), "denied");
  await refused(narrow.tokens.create({ name: "wider", scopes: ["read"], projects: ["bank"] }), "not_found");

  const session = await signIn((await narrow.account.link()).code);
  const child = await session.tokens.create({ name: "child", scopes: ["read"], expiresInDays: 300 });
  expect(child).toMatchObject({ expiresAt: parent.expiresAt, projectIds: [shop.id] });
  await member.tokens.revoke({ id: parent.id });
  expect(await authenticateToken(services, child.token)).toBeUndefined();
  expect(await authenticateSession(services, session.sessionSecret)).toBeUndefined();
  expect(await authenticateToken(services, parent.token)).toBeUndefined();

  const brief = await member.tokens.create({ name: "agent", expiresInDays: 1 });
  expect((await withToken(brief)).principal.scopes).toEqual(["read", "work"]);
  await host.members.update({ id: "member", role: "viewer" });
  expect((await withToken(brief)).principal.scopes).toEqual(["read"]);
  expect(await authenticateSession(services, member.sessionSecret)).toMatchObject({ role: "viewer", scopes: ["read"] });
  passDays(1);
  expect(await authenticateToken(services, brief.token)).toBeUndefined();
});

test("an agent is on the host only when it runs there, and stays an agent when it is read again", async () => {
  const { services, host, signIn } = await openTeam();
  const { sessionSecret } = await signIn((await host.account.link()).code);
  const expected = { scopes: ["read", "work"], trust: "untrusted", onHost: false };
  expect(asAgent(await authenticateSession(services, sessionSecret))).toMatchObject(expected);
  expect(asAgent(services.localPrincipal)).toMatchObject({ ...expected, onHost: true });
});

test("only an owner touches owners, the last one stays, and a removed member's id is not reused", async () => {
  const { services, host, join, otherOwner } = await openTeam();
  const admin = await join("admin", "admin");
  const owner = services.localPrincipal.id;
  await refused(admin.members.remove({ id: owner }), "denied");
  await refused(admin.members.update({ id: "admin", role: "owner" }), "denied");
  await refused(admin.invites.create({ role: "owner" }), "denied");
  await refused(admin.account.link({ member: owner }), "denied");
  const outsider = await otherOwner();
  await refused(outsider.members.update({ id: "outsider", role: "admin" }), "conflict", /last owner/);
  expect(await host.account.link({ org: outsider.principal.orgId, member: "outsider" })).toHaveProperty("code");

  const { code } = await admin.invites.create({ name: "friend" });
  await host.members.update({ id: "admin", role: "member" });
  await refused(redeemCode(services, code), "not_found");
  await host.members.remove({ id: "admin" });
  expect(await authenticateSession(services, admin.sessionSecret)).toBeUndefined();
  expect((await join("admin", "member")).principal.id).toBe("admin-2");
});

test("sharing decides what a member sees, and lists work for one who sees nothing", async () => {
  const { services, host, join, as } = await openTeam();
  await host.items.create({ title: "In the working folder" });
  const shop = await host.projects.create({ name: "shop", folder: scratchRepository({ "b.txt": "" }) });
  const member = await join("member", "member", []);
  const { runs, plans, inbox, projects, items, policy } = member;
  for (const { list } of [runs, plans, inbox, projects, items, policy]) expect(await list()).toEqual([]);
  await refused(member.runs.start({ task: "Look around" }), "not_found", /Name a project/);

  await host.members.share({ id: "member", project: "shop" });
  const sharing = as((await authenticateSession(services, member.sessionSecret)) ?? member.principal);
  const run = await sharing.runs.start({ task: "Look around" });
  expect(await sharing.runs.wait({ id: run.id })).toMatchObject({ projectId: shop.id, status: "completed" });
  expect(await host.members.unshare({ id: "member", project: "shop" })).toMatchObject({ projectIds: [] });
});

test("nobody but the host's owner can point work at the server's folders or network", async () => {
  const { host, join, otherOwner, workspace } = await openTeam();
  for (const caller of [await otherOwner(), await join("admin", "admin")]) {
    await refused(caller.runs.start({ task: "Read it" }), "not_found");
    await refused(caller.runs.start({ task: "Read it", source: workspace }), "denied", /source/);
    await refused(caller.projects.create({ name: "a", folder: workspace }), "denied", /folder/);
    await refused(caller.projects.create({ name: "a", url: `file://${workspace}` }), "invalid");
    // Making a project contacts nothing.
    for (const url of [
      "git@git.example:a.git",
      "ssh://git.example/a.git",
      "http://git.example/a.git",
      "https://localhost/a.git",
      "https://127.0.0.1/a.git",
      "https://0x7f.1/a.git",
      "https://[::1]/a.git",
      "https://git.internal/a.git",
      "https://git.example:8443/a.git",
    ])
      await refused(caller.projects.create({ name: "a", url }), "denied", /https/);
    await caller.projects.create({ name: "bare" });
    await refused(caller.runs.start({ task: "Read it", project: "bare" }), "invalid", /no folder/);
    await caller.projects.update({ id: "bare", url: "https://git.example/a.git" });
  }
  expect(await host.runs.list()).toEqual([]);
});

test("a viewer's refusals are recorded, up to a daily number", async () => {
  const { host, join, passDays } = await openTeam();
  const viewer = await join("viewer", "viewer");
  const attempt = () => refused(viewer.items.create({ title: "No" }), "denied", /role viewer/);
  await Promise.all(Array.from({ length: READER_REFUSALS_A_DAY + 50 }, attempt));
  const recorded = await host.audit.list({ type: "audit:refused" });
  expect(recorded).toHaveLength(READER_REFUSALS_A_DAY);
  expect(recorded[0]?.summary).toContain("not recorded");
  passDays(1);
  await attempt();
  expect(await host.audit.list({ type: "audit:refused" })).toHaveLength(READER_REFUSALS_A_DAY + 1);
});
