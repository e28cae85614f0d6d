import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { present } from "../../src/domain/errors.ts";
import { loadCalendar } from "../../src/services/automations/calendar.ts";
import { fireSchedule } from "../../src/services/automations/fire.ts";
import { asAgent } from "../../src/services/identity/authenticate.ts";
import { openSecret, sealSecret } from "../../src/services/secrets.ts";
import { openCli } from "../support/cli.ts";
import { runExample } from "../support/manual.ts";
import { databaseEnv } from "../support/postgres.ts";
import { byTurn, call, probe, until } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";
import { openTeam, refused } from "../team/team.ts";

const DAY_MS = 86_400_000;
const PLAN = {
  summary: "Report",
  tasks: [{ id: "w", tool: "write_file", params: { path: "a.txt", content: "two\n" } }],
};
const SECRET = "0123456789abcdef0123456789abcdef";

/** A daily time that is twelve hours away, so that none comes by itself during a test. */
const DAILY = `${new Date().getUTCMinutes()} ${(new Date().getUTCHours() + 12) % 24} * * *`;

async function open({ home = scratchFolder(), env, ...options }: Parameters<typeof openTeam>[0] = {}) {
  const script = byTurn(call("submit_plan", PLAN));
  const team = await openTeam({ script, home, env: { ...databaseEnv(home), ...env }, ...options });
  const { host, services } = team;
  const timerOf = async (id: string) =>
    ({ kind: "schedule", key: id, at: present((await host.schedules.show({ id })).upcoming[0], "a time") }) as const;

  /** Moves the clock to some minutes after the schedule's next time, and gives what came of that. */
  async function next(id: string, minutesLate = 0) {
    const timer = await timerOf(id);
    team.passDays((Math.round(timer.at - services.clock.now()) + minutesLate * 60_000) / DAY_MS);
    await fireSchedule(services, timer);
    return present((await host.schedules.history({ id }))[0], "a firing");
  }

  async function rerun(plan: object = PLAN, more = {}) {
    const { id: planId, projectId } = await host.plans.create({ plan: { ...PLAN, ...plan } });
    return { ...(await host.schedules.create({ cron: DAILY, plan: planId, ...more })), planId, projectId };
  }
  const ended = (firing: { run?: { id: string } }) => host.runs.wait({ id: present(firing.run, "its run").id });
  return { ...team, timerOf, next, rerun, ended };
}

describe("times", () => {
  test.each([
    ["30 2 * * *", "America/New_York", "2027-03-13T12:00Z", "03-14T07:00 03-15T06:30"],
    ["30 2,14 * * *", "America/New_York", "2027-03-14T00:00Z", "03-14T07:00 03-14T18:30"],
    ["30 1 * * *", "America/New_York", "2027-11-07T00:00Z", "11-07T05:30 11-08T06:30"],
    ["30 1,13 * * *", "America/New_York", "2027-11-07T00:00Z", "11-07T05:30 11-07T18:30"],
    ["30 1 * * *", "America/New_York", "2027-11-07T06:10Z", "11-08T06:30"],
    ["0 * * * *", "Europe/Berlin", "2027-10-30T23:10Z", "10-31T00:00 10-31T01:00 10-31T02:00"],
    ["15 2 * * *", "Australia/Lord_Howe", "2027-10-02T00:00Z", "10-02T15:30 10-03T15:15"],
    ["0 9 * * mon#2", "Asia/Kathmandu", "2027-01-01T00:00Z", "01-11T03:15 02-08T03:15"],
    ["0 0 L * *", "UTC", "2028-02-01T00:00Z", "02-29T00:00 03-31T00:00"],
    ["@weekly", "UTC", "2027-01-01T00:00Z", "01-03T00:00 01-10T00:00"],
  ])("%s in %s after %s", async (cron, timezone, from, expected) => {
    const calendar = await loadCalendar();
    let at = Date.parse(from);
    const times = expected.split(" ").map(() => (at = calendar.next({ cron, timezone }, at)));
    expect(times.map((time) => new Date(time).toISOString().slice(5, 16)).join(" ")).toBe(expected);
  });

  test("bad input is named, and leaves no schedule", async () => {
    const { host } = await open();
    const cases = [
      [{ cron: "61 * * * *" }, /cron: Invalid value for minute: 61/],
      [{ cron: "* * * * * *" }, /five parts. Give minute, hour/],
      [{ cron: "2099-05-01T10:00" }, /cron: /],
      [{ cron: "@reboot" }, /cron: /],
      [{ cron: "0 0 30 2 *" }, /never comes/],
      [{ timezone: "Europe/Berlim" }, /not a time zone/],
      [{ task: undefined }, /Give a task/],
      [{ plan: "plan_x" }, /not both/],
      [{ agent: "nobody" }, /agent: .*nobody/],
      [{ model: "nothing" }, /nothing/],
      [{ output: "patch" }, /output: it goes with a plan/],
    ] as const;
    for (const [input, message] of cases)
      await refused(host.schedules.create({ cron: DAILY, task: "Tidy", ...input }), "invalid", message);
    expect(await host.schedules.list()).toEqual([]);
  });
});

describe("firing", () => {
  test("drafts a plan, writes nothing, and is audited", async () => {
    const { host, next, ended, workspace } = await open();
    const { id, upcoming } = await host.schedules.create({ cron: DAILY, task: "Write the report" });
    const firing = await next(id);
    expect(firing).toMatchObject({ seq: 1, outcome: "started", dueAt: upcoming[0] });
    const run = await ended(firing);
    expect(run).toMatchObject({ runType: "plan_only", status: "completed", surface: "schedule" });
    expect(await host.plans.list()).toMatchObject([{ id: run.planId, status: "draft" }]);
    expect(readFileSync(join(workspace, "a.txt"), "utf8")).toBe("one\n");
    expect((await host.schedules.show({ id })).upcoming[0]).toBe(upcoming[1]);

    await host.schedules.delete({ id });
    const types = (await host.audit.list({ stream: id })).map(({ type }) => type).sort();
    expect(types).toEqual(["schedule:create", "schedule:delete", "schedule:fire"]);
    expect((await host.audit.verify()).ok).toBe(true);
  });

  test("after days with nothing running, two instances fire each schedule once, by their own timers", async () => {
    const before = await open({ takeUpRuns: false });
    const { home, workspace } = before;
    before.passDays(-3);
    const create = (missed: "once" | "skip") => before.host.schedules.create({ cron: DAILY, task: "Tidy", missed });
    const all = [await create("skip"), await create("once"), await create("once"), await create("once")];
    await before.close();

    const [one, two] = await Promise.all([open({ home, workspace }), open({ home, workspace })]);
    await until(async () => (await one.host.schedules.list()).every(({ last }) => last));
    const histories = await Promise.all(all.map(({ id }) => two.host.schedules.history({ id })));
    expect(histories.map((history) => history.map(({ outcome }) => outcome).join())).toEqual([
      "skipped",
      "started",
      "started",
      "started",
    ]);
    expect(await one.host.runs.list()).toHaveLength(3);
    for (const { upcoming } of await one.host.schedules.list()) expect(upcoming[0]).toBeGreaterThan(Date.now());
  });

  test("a timer that comes many times, to two instances and after a restart, makes one run", async () => {
    const one = await open();
    const { home, workspace } = one;
    const two = await open({ home, workspace });
    const { id } = await one.host.schedules.create({ cron: DAILY, task: "Tidy", overlap: "allow" });
    const timer = await one.timerOf(id);
    await Promise.all([one, two, one, two, one, two].map(({ services }) => fireSchedule(services, timer)));
    await Promise.all([one.close(), two.close()]);
    const { services, host } = await open({ home, workspace });
    await fireSchedule(services, timer);
    expect(await host.schedules.history({ id })).toMatchObject([{ outcome: "started" }]);
    expect(await host.runs.list()).toHaveLength(1);
  });

  test("one that skips missed times still fires a little late, or when its latest time is recent", async () => {
    const { host, next } = await open();
    const { id } = await host.schedules.create({ cron: DAILY, task: "Tidy", missed: "skip", overlap: "allow" });
    const outcomes = [await next(id, 4), await next(id, 6), await next(id, 24 * 60 + 1)];
    expect(outcomes.map(({ outcome }) => outcome)).toEqual(["started", "skipped", "started"]);
  });

  test("skips a time while its last run goes on, unless it may overlap", async () => {
    const post = probe("post", "write", ["held"]);
    const { host, next, rerun, ended } = await open({ tools: [post.tool] });
    // The days that the clock is moved on count against the run's time.
    const { id } = await rerun({ tasks: [post.task("held")], grant: { budget: { minutes: 10_000 } } });
    await host.schedules.approve({ id });
    const first = await next(id);
    await post.reached("held");
    expect(await next(id)).toMatchObject({ outcome: "skipped", reason: expect.stringContaining(`${first.run?.id}`) });
    await refused(host.schedules.fire({ id }), "conflict", /has not ended/);

    const other = await rerun({ tasks: [post.task("held")] }, { overlap: "allow" });
    await host.schedules.approve({ id: other.id });
    const runs = [await host.schedules.fire({ id: other.id }), await host.schedules.fire({ id: other.id })];
    for (const run of [...runs, present(first.run, "a run")]) await host.runs.cancel({ id: run.id });
    await ended(first);
    expect((await next(id)).outcome).toBe("started");
  });

  test("pausing drops times, and firing now or updating moves only what it should", async () => {
    const { host, services, timerOf, passDays } = await open();
    const { id } = await host.schedules.create({ cron: DAILY, task: "Tidy" });
    const timer = await timerOf(id);
    expect(await host.schedules.pause({ id })).toMatchObject({ status: "paused", upcoming: [] });
    passDays(2);
    await fireSchedule(services, timer);
    const { upcoming } = await host.schedules.resume({ id });
    expect([upcoming[0], await host.schedules.history({ id })]).toEqual([timer.at + 2 * DAY_MS, []]);

    await host.schedules.update({ id, task: "Sweep" });
    expect((await host.schedules.fire({ id })).task).toBe("Sweep");
    expect(await host.schedules.show({ id })).toMatchObject({
      upcoming,
      last: { firedBy: services.localPrincipal.id },
    });
    const moved = await host.schedules.update({ id, timezone: "Asia/Kolkata" });
    expect(moved.upcoming[0]).toBe(present(upcoming[0], "a time") - 5.5 * 3_600_000);
  });

  test("lists and histories come in pages", async () => {
    const { host, next, rerun } = await open();
    const [{ id }] = [await rerun(), await rerun(), await rerun()];
    const all = await host.schedules.list();
    expect(await host.schedules.list({ after: all[0]?.id, limit: 1 })).toEqual([all[1]]);
    for (let times = 0; times < 3; times++) await next(id);
    expect(await host.schedules.history({ id, after: 3, limit: 1 })).toMatchObject([{ seq: 2, outcome: "failed" }]);
  });
});

describe("rights", () => {
  test("a removed member's schedule stops, until an admin takes it over", async () => {
    const { host, join, next, rerun, ended } = await open();
    await rerun();
    const [maker, other] = [await join("maker", "member"), await join("other", "member")];
    const { id } = await maker.schedules.create({ cron: DAILY, task: "Tidy" });
    await refused(other.schedules.update({ id, task: "Mine" }), "denied", /acts as maker/);
    await refused(other.schedules.delete({ id }), "denied");
    expect((await ended(await next(id))).startedBy).toBe("maker");

    await host.members.remove({ id: "maker" });
    expect(await next(id)).toMatchObject({
      outcome: "failed",
      reason: expect.stringMatching(/maker, who can no longer/),
    });
    expect(await host.schedules.show({ id })).toMatchObject({ status: "paused", paused: { by: "reeve" } });
    await refused(host.schedules.resume({ id }), "denied");
    const { actsAs } = await host.schedules.update({ id });
    await host.schedules.resume({ id });
    expect((await ended(await next(id))).startedBy).toBe(actsAs);
  });

  test("an agent decides nothing, and its schedule ends with its token", async () => {
    const { host, as, services, withToken, next, rerun } = await open();
    const theirs = await rerun();
    const token = await host.tokens.create({ name: "agent", scopes: ["work"] });
    const agent = await withToken(token);
    for (const { schedules } of [agent, as(asAgent(services.localPrincipal))])
      for (const verb of ["approve", "resume", "fire", "delete"] as const)
        await refused(schedules[verb]({ id: theirs.id }), "denied");
    await refused(agent.schedules.create({ cron: DAILY, task: "Tidy", budget: { usd: 9999 } }), "denied");

    const { id } = await agent.schedules.create({ cron: DAILY, task: "Tidy" });
    expect((await next(id)).outcome).toBe("started");
    await host.tokens.revoke({ id: token.id });
    expect((await next(id)).reason).toMatch(/agent's token/);
  });

  test("another project's member and another org see nothing of it", async () => {
    const { host, join, otherOwner, rerun } = await open();
    const { id, planId } = await rerun();
    const spare = await host.projects.create({ name: "spare" });
    for (const { schedules } of [await join("limited", "member", [spare.id]), await otherOwner()]) {
      expect(await schedules.list()).toEqual([]);
      await refused(schedules.create({ cron: DAILY, plan: planId }), "not_found");
      for (const verb of ["show", "history", "pause", "approve", "fire", "delete"] as const)
        await refused(schedules[verb]({ id }), "not_found");
    }
  });
});

describe("a standing approval", () => {
  test("reruns one version, is in each receipt, leaves the diff to a person, and can be revoked", async () => {
    const { host, next, rerun, ended, workspace } = await open();
    const { id, planId, status } = await rerun();
    expect([status, (await next(id)).reason]).toEqual([
      "needs_approval",
      expect.stringMatching(/no standing approval/),
    ]);
    const { standing, actsAs } = await host.schedules.approve({ id, expires: "2999-01-01" });
    const { hash } = await host.plans.show({ id: planId });
    for (let times = 0; times < 2; times++) {
      const run = await ended(await next(id));
      expect(run).toMatchObject({ status: "completed", actions: ["apply"] });
      expect(await host.runs.receipt({ id: run.id })).toMatchObject({
        plan: { id: planId, hash },
        approvers: [{ by: actsAs, hash }],
        standingApproval: { id: standing?.id, automationId: id, expiresAt: "2999-01-01T00:00:00.000Z" },
      });
    }
    expect(readFileSync(join(workspace, "a.txt"), "utf8")).toBe("one\n");
    expect(await host.plans.show({ id: planId })).toMatchObject({ status: "draft", approvals: [] });
    await refused(host.schedules.update({ id, cron: "* * * * *" }), "conflict");

    await host.schedules.revoke({ id });
    expect((await next(id)).outcome).toBe("failed");
    expect(await host.runs.list()).toHaveLength(2);
  });

  test("revoked while a run is being prepared, it makes no run", async () => {
    const { host, services, rerun, timerOf } = await open();
    const { id } = await rerun();
    await host.schedules.approve({ id });
    const status = async () => (await host.schedules.revoke({ id })) && services.sandbox.status();
    await fireSchedule({ ...services, sandbox: { ...services.sandbox, status } }, await timerOf(id));
    expect([await host.schedules.history({ id }), await host.runs.list()]).toMatchObject([[{ outcome: "failed" }], []]);
  });

  test("does not pass to a new version, or outlive its expiry or its plan", async () => {
    const { host, services, next, rerun, ended } = await open();
    const { id, planId } = await rerun();
    await refused(host.schedules.approve({ id, expires: "2001-01-01" }), "invalid", /has passed/);
    await host.schedules.approve({ id });
    await host.plans.revise({ id: planId, plan: { ...PLAN, summary: "Another" } });
    expect((await next(id)).reason).toMatch(/revised.*--version 2/);
    await refused(host.schedules.approve({ id }), "conflict", /--version 2/);

    const expires = new Date(services.clock.now() + 1.5 * DAY_MS).toISOString();
    await host.schedules.approve({ id, version: 2, expires });
    expect((await ended(await next(id))).approval?.version).toBe(2);
    expect((await next(id)).reason).toMatch(/has expired/);
    await host.schedules.approve({ id });
    await host.plans.discard({ id: planId });
    expect((await next(id)).reason).toMatch(/discarded/);
  });

  test("takes two people who may still decide, where the project needs two", async () => {
    const { host, join, next, rerun, ended } = await open();
    const { id, projectId } = await rerun();
    const second = await join("second", "member");
    const { actsAs } = await host.schedules.approve({ id });
    await host.projects.update({ id: projectId, approvers: 2 });
    await host.schedules.approve({ id });
    expect((await next(id)).reason).toMatch(/1 of the 2/);
    await second.schedules.approve({ id });
    expect((await ended(await next(id))).approval?.approvers).toEqual([actsAs, "second"]);
    await host.members.update({ id: "second", role: "viewer" });
    expect((await next(id)).reason).toMatch(/second can no longer decide/);
  });

  test("reruns a plan that was executed, under the policy of the day", async () => {
    const { host, next, rerun, ended } = await open();
    const { id, planId } = await rerun();
    await host.runs.wait({ id: (await host.plans.approve({ id: planId, start: true })).id });
    await host.schedules.approve({ id });
    await host.policy.set({ layer: "project", text: "deny:\n  - write_file\n" });
    expect((await ended(await next(id))).status).toBe("failed");
    expect((await host.schedules.show({ id })).last?.run?.status).toBe("failed");
    await host.policy.set({ layer: "project", text: "deny:\n  - run.start\n  - schedules.approve\n" });
    expect((await next(id)).reason).toMatch(/Policy denies this start/);
    await refused(host.schedules.approve({ id }), "denied", /Policy denies/);
  });
});

test("a restore pauses schedules, and sealed secrets open after it", async () => {
  const env = { REEVE_SECRET: SECRET };
  const first = await open({ env });
  const { id } = await first.host.schedules.create({ cron: DAILY, task: "Tidy" });
  const sealed = await sealSecret(first.services, "kept");
  const file = join(scratchFolder(), "backup");
  await first.host.system.backup({ file });

  const { host, services, next } = await open({ env, workspace: first.workspace });
  await host.system.restore({ file });
  expect((await host.schedules.show({ id })).paused?.reason).toMatch(/restored/);
  expect(await openSecret(services, sealed)).toBe("kept");
  await host.schedules.resume({ id });
  expect((await next(id)).outcome).toBe("started");
  await refused(openSecret((await open({ env })).services, sealed), "failed", /Replace the secret/);
});

test("the manual's example", async () => {
  const { workspace, env, read } = openCli({ "a.txt": "one\n", "report.yaml": JSON.stringify(PLAN) });
  expect(await runExample("schedules.md", workspace, env)).toMatch(/OUTCOME\n1 .* Completed, unverified: run_/);
  expect(read("a.txt")).toBe("one\n");
});
