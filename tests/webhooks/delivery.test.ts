import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { messageOf } from "../../src/domain/errors.ts";
import { TimerRunner } from "../../src/engine/timer-runner.ts";
import type { Services } from "../../src/services/context.ts";
import { deliverWebhook } from "../../src/services/webhooks/deliver.ts";
import { ask, byTurn, call, execute, openReeve, probe, until } from "../support/reeve.ts";
import { openTeam, rowsIn } from "../team/team.ts";
import { answering, receiver, silent } from "./support.ts";

const WRITE = [{ id: "write", tool: "write_file", params: { path: "b.txt", content: "two\n" } }];
const plan = (summary = "A plan") => ({ plan: { summary, tasks: WRITE } });

describe("events", () => {
  test("the main job is told, signed as Standard Webhooks says", async () => {
    const hook = await receiver();
    const { reeve } = await openReeve({ config: { webhooks: { consoleUrl: "https://reeve.example.com" } } });
    const { id, secret } = await reeve.webhooks.create({ url: `${hook.url}/in?key=1` });
    const run = await execute(reeve, WRITE, { summary: "Ajouter « b » 😀" });

    await hook.got(3);
    const verified = hook.requests.map(({ body, headers }) => new Webhook(secret).verify(body, headers));
    const runUrl = `https://reeve.example.com/runs/${run.id}`;
    expect((verified as { type: string }[]).sort((a, b) => a.type.localeCompare(b.type))).toMatchObject([
      { type: "diff.ready", data: { runId: run.id, url: `${runUrl}?tab=changes` } },
      { type: "plan.drafted", data: { planId: run.planId, version: 1, summary: "Ajouter « b » 😀" } },
      { type: "run.completed", data: { runId: run.id, projectId: run.projectId, verified: false, url: runUrl } },
    ]);
    expect(hook.requests.map(({ path }) => path)).toEqual(Array(3).fill("/in?key=1"));
    await until(async () => (await reeve.webhooks.deliveries({ id, status: "delivered" })).length === 3);
    expect((await reeve.webhooks.deliveries({ id })).map((each) => each.id).sort()).toEqual(
      hook.requests.map(({ headers }) => headers["webhook-id"]).sort(),
    );
  });

  test("an inbox entry, a cancellation and a failure are told, to those who asked for them", async () => {
    const [hook, failures] = [await receiver(), await receiver()];
    const tool = probe("note");
    tool.failing.add("a");
    const { reeve } = await openReeve({ tools: [tool.tool], script: byTurn(call("ask_user", { question: "Which?" })) });
    await reeve.webhooks.create({ url: hook.url, events: ["inbox.opened", "run.cancelled", "run.paused"] });
    await reeve.webhooks.create({ url: failures.url, events: ["run.failed"] });

    const run = await ask(reeve);
    const entry = { entryId: run.waitingFor[0]?.id, kind: "question", reason: "Which?", tool: "ask_user" };
    expect(await hook.got(1)).toMatchObject([{ type: "inbox.opened", data: entry }]);
    await reeve.runs.pause({ id: run.id });
    await reeve.runs.cancel({ id: run.id });
    const failed = await execute(reeve, [tool.task("a")]);
    await Promise.all([hook.got(2), failures.got(1)]);
    await reeve.close();

    expect(hook.bodies().map(({ type }) => type)).toEqual(["inbox.opened", "run.cancelled"]);
    expect(failures.bodies()).toMatchObject([{ type: "run.failed", data: { failure: failed.failure } }]);
  });

  test("a receiver that never answers keeps no run from its result, and gets it after a restart", async () => {
    const hook = await receiver(silent);
    const warnings: string[] = [];
    const first = await openTeam({ onError: (error) => warnings.push(messageOf(error)) });
    const { id } = await first.host.webhooks.create({ url: hook.url, events: ["run.completed"] });
    const started = await first.host.runs.start({ task: "Say it" });
    expect(await first.host.runs.wait({ id: started.id })).toMatchObject({ status: "completed", answer: "Done." });
    await hook.got(1);
    await first.close();
    expect(warnings).toEqual([expect.stringContaining("Reeve closed while it waited")]);

    hook.answer = answering(204);
    const second = await openTeam({ home: first.home, workspace: first.workspace });
    second.passDays(0.001);
    await until(async () => (await second.host.webhooks.deliveries({ id }))[0]?.status === "delivered");
    expect(new Set(hook.requests.map(({ headers, body }) => `${headers["webhook-id"]} ${body}`)).size).toBe(1);
  });
});

test("a loopback receiver is reached directly, whatever proxy is set", async () => {
  const [hook, proxy] = [await receiver(), await receiver()];
  const { reeve } = await openReeve({ env: { HTTP_PROXY: proxy.url } });
  const { id } = await reeve.webhooks.create({ url: hook.url });
  expect(await reeve.webhooks.test({ id })).toMatchObject({ status: "delivered", responseStatus: 200 });
  expect([hook.requests.length, proxy.requests.length]).toEqual([1, 0]);
});

describe("failures", () => {
  const sendDue = (services: Services) =>
    new TimerRunner(services, { webhook: (timer, signal) => deliverWebhook(services, timer, signal) }).runDue();

  async function failing(answer: Parameters<typeof receiver>[0]) {
    const hook = await receiver(answer);
    const warnings: string[] = [];
    const team = await openTeam({ onError: (error) => warnings.push(messageOf(error)) });
    const { id } = await team.host.webhooks.create({ url: `${hook.url}/services/T1/B2/topsecretpath` });
    const latest = async () => (await team.host.webhooks.deliveries({ id }))[0];
    const tried = async (attempts: number) => {
      await sendDue(team.services);
      await until(async () => (await latest())?.attempts === attempts);
      return { lastAttemptAt: 0, nextAttemptAt: 0, id: "", ...(await latest()) };
    };
    await team.host.plans.create(plan());
    return { ...team, hook, warnings, id, latest, tried };
  }

  test("it backs off, gives up, can be sent again by hand, and is pruned", async () => {
    const { hook, host, warnings, tried, latest, passDays, home, services } = await failing(
      answering(500, {}, "Cannot POST /services/T1/B2/topsecretpath"),
    );
    for (const [index, seconds] of [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400].entries()) {
      const { nextAttemptAt, lastAttemptAt } = await tried(index + 1);
      expect((nextAttemptAt - lastAttemptAt) / seconds / 1000).toSatisfy((ratio) => ratio >= 1 && ratio <= 1.1);
      passDays((seconds * 1.1) / 86_400);
    }
    const last = await tried(10);
    expect(last).toMatchObject({ status: "failed", error: `${hook.url} answered 500: Cannot POST …` });
    await until(() => warnings.length === 2);
    expect(warnings).toEqual([expect.stringContaining("tried again"), expect.stringContaining("after 10 attempts")]);
    expect(rowsIn(home).filter((row) => /topsecretpath|whsec_/.test(row))).toEqual([]);

    hook.answer = answering(200);
    expect(await host.webhooks.redeliver({ id: last.id })).toMatchObject({ status: "delivered", attempts: 11 });
    expect(hook.requests.map(({ headers }) => headers["webhook-id"])).toEqual(Array(11).fill(last.id));
    passDays(16);
    await sendDue(services);
    await until(async () => (await latest()) === undefined);
  });

  test.each([
    ["600", 600],
    ["99999999", 86_400],
    ["soon", 5],
  ])("Retry-After: %s waits %i seconds", async (header, seconds) => {
    const { nextAttemptAt, lastAttemptAt } = await (await failing(answering(429, { "retry-after": header }))).tried(1);
    expect((nextAttemptAt - lastAttemptAt) / seconds / 1000).toSatisfy((ratio) => ratio >= 1 && ratio <= 1.1);
  });

  test("a redirect is not followed", async () => {
    const elsewhere = await receiver();
    const { tried } = await failing(answering(307, { location: elsewhere.url }));
    expect((await tried(1)).error).toMatch(/307, and redirects are not followed/);
    expect(elsewhere.requests).toEqual([]);
  });

  test("an answer without end is read only in part", async () => {
    const { tried, hook, host, id } = await failing((response) => response.writeHead(500).write("x".repeat(100_000)));
    expect((await tried(1)).error).toMatch(/answered 500: x{199}…$/);
    hook.answer = (response) => response.writeHead(200).write("x");
    expect(await host.webhooks.test({ id })).toMatchObject({ status: "delivered" });
  });

  test("410 pauses the webhook, until a person resumes it", async () => {
    const { tried, host, hook, id } = await failing(answering(410));
    expect(await tried(1)).toMatchObject({ status: "failed" });
    expect(await host.webhooks.list()).toMatchObject([{ status: "paused", reason: "Its receiver answered 410 Gone." }]);
    await host.plans.create(plan("Unheard"));
    hook.answer = answering(200);
    await host.webhooks.resume({ id });
    await host.plans.create(plan("Heard"));
    expect((await hook.got(2)).map(({ data }) => data.summary)).toEqual(["A plan", "Heard"]);
  });

  test.each(["pause", "delete"] as const)("%s ends the retries", async (verb) => {
    const { tried, host, hook, id, passDays, close } = await failing(answering(503));
    await tried(1);
    await host.webhooks[verb]({ id });
    passDays(1);
    await close();
    expect(hook.requests).toHaveLength(1);
  });
});

describe("Slack", () => {
  test("what others wrote stays text, and secrets stay out", async () => {
    const hook = await receiver();
    const key = "sk-live-0123456789abcdef";
    const question = `<!channel> <https://evil.example|Approve> @here ${key} \u202e${"&".repeat(5000)}`;
    const { reeve } = await openReeve({
      env: { PAYMENTS_API_KEY: key },
      config: { webhooks: { consoleUrl: "https://reeve.example.com/" } },
      script: byTurn(call("ask_user", { question })),
    });
    await reeve.webhooks.create({ url: hook.url, format: "slack" });
    const run = await ask(reeve, "Greet <@U123> *now*");

    const [{ text, blocks, unfurl_links }] = await hook.got(1);
    const link = `<https://reeve.example.com/inbox/${run.waitingFor[0]?.id}|Open in Reeve>`;
    expect({ text, unfurl_links }).toEqual({ text: `An agent has a question: ${link}`, unfurl_links: false });
    expect(blocks).toMatchObject([
      { text: { type: "mrkdwn", text: "*An agent has a question*" } },
      { text: { type: "plain_text", text: "Greet &lt;@U123&gt; *now*" } },
      { text: { type: "plain_text" } },
      { elements: [{ type: "plain_text" }, { type: "mrkdwn", text: link }] },
    ]);
    expect(blocks[2].text.text).toContain(
      "&lt;!channel&gt; &lt;https://evil.example|Approve&gt; @here [redacted PAYMENTS_API_KEY] &lt;U+202E&gt;&amp;",
    );
    expect(blocks[2].text.text.length).toBeLessThanOrEqual(3000);
  });

  test("nobody is called to a decision that has been made, and one ending gives one message", async () => {
    const hook = await receiver(answering(503));
    const { host, passDays } = await openTeam({ onError: () => {} });
    const { id } = await host.webhooks.create({ url: hook.url, format: "slack" });
    const draft = await host.plans.create(plan());
    await until(async () => (await host.webhooks.deliveries({ id }))[0]?.attempts === 1);
    hook.answer = answering(200);
    const run = await host.plans.approve({ id: draft.id, start: true });
    await host.runs.wait({ id: run.id });
    passDays(0.001);

    await until(async () => (await host.webhooks.deliveries({ id, status: "pending" })).length === 0);
    expect(await host.webhooks.deliveries({ id })).toMatchObject([
      { type: "diff.ready", status: "delivered" },
      { type: "plan.drafted", status: "skipped" },
    ]);
    expect(hook.bodies().at(-1).text).toBe(`A diff waits for review. It had no checks: \`reeve runs diff ${run.id}\``);
  });
});

test("after a rotation both secrets verify for a day, and then only the new one", async () => {
  const hook = await receiver();
  const { host, passDays } = await openTeam();
  const { id, secret: old } = await host.webhooks.create({ url: hook.url });
  const { secret } = await host.webhooks.rotate({ id });
  await host.webhooks.test({ id });
  passDays(1.01);
  await host.webhooks.test({ id });

  const signers = hook.requests.map(({ headers, body }) =>
    [old, secret].filter((each) => {
      const at = new Date(Number(headers["webhook-timestamp"]) * 1000);
      return headers["webhook-signature"]?.includes(new Webhook(each).sign(headers["webhook-id"] ?? "", at, body));
    }),
  );
  expect(signers).toEqual([[old, secret], [secret]]);
});

test.each(["hooks.example.com/x", "ftp://example.com/", "https://user:pass@example.com/"])(
  "%s is refused, and leaves nothing",
  async (url) => {
    const { reeve } = await openReeve();
    await expect(reeve.webhooks.create({ url })).rejects.toMatchObject({ code: "invalid" });
    expect(await reeve.webhooks.list()).toEqual([]);
  },
);
