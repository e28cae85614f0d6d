import { expect, test } from "vitest";
import { ask, byTurn, openReeve, probe, start } from "../support/reeve.ts";
import { startServer } from "../support/server.ts";
import { emptyStores, inStore, KINDS } from "./support.ts";

const emptyStore = emptyStores();

test.each(KINDS)("on %s, metrics count runs, the queue, usage and streams, and hold no one's words", async (kind) => {
  const place = await emptyStore(kind);
  const server = await startServer({ ...place, script: byTurn("Done."), takeUpRuns: false });
  const { id, usage } = await ask(server.reeve, 'lighthouse \0 "turns":99');
  const queueing = await openReeve({ ...place, script: [], dispatch: "queue", takeUpRuns: false });
  await queueing.reeve.runs.start({ task: "lighthouse" });
  const stream = await server.fetch(`/v1/runs/${id}/watch?follow=true`);

  const response = await server.fetch("/metrics");
  const text = await response.text();
  await stream.body?.cancel();
  expect(response.headers.get("content-type")).toContain("version=0.0.4");
  expect(text).not.toContain("lighthouse");
  const samples = text.split("\n").filter((line) => line && !line.startsWith("#"));
  for (const line of samples) expect(line).toMatch(/^reeve_\w+(\{\w+="[\w.+]+"\})? [\d.e-]+$/);
  const values = Object.fromEntries(
    samples.map((line) => line.split(" ")).map(([name, value]) => [name, Number(value)]),
  );
  expect(values).toMatchObject({
    'reeve_runs{status="completed"}': 1,
    'reeve_runs{status="queued"}': 1,
    'reeve_runs{status="failed"}': 0,
    reeve_queue_depth: 1,
    reeve_inbox_open: 0,
    reeve_model_calls_total: 1,
    'reeve_model_tokens_total{kind="input"}': usage.inputTokens,
    'reeve_model_tokens_total{kind="output"}': usage.outputTokens,
    reeve_model_cost_usd_total: usage.usd,
    reeve_open_streams: 1,
    reeve_request_seconds_count: 1,
  });
  expect(values.reeve_queue_oldest_age_seconds).toBeGreaterThan(0);
  expect(values.reeve_commit_seconds_count).toBeGreaterThan(2);
});

test("metrics are for the owners and admins of the server's own org", async () => {
  const { reeve, fetch } = await startServer();
  const statusFor = async (token: string | null) => (await fetch("/metrics", { token })).status;
  const joined = async (role: "admin" | "member") =>
    (await reeve.invites.accept({ code: (await reeve.invites.create({ name: role, role })).code })).token;
  expect(await statusFor(null)).toBe(401);
  expect(await statusFor(await joined("member"))).toBe(403);
  expect(await statusFor(await joined("admin"))).toBe(200);
  expect(await statusFor((await reeve.tokens.create({ name: "scraper", scopes: ["read"] })).token)).toBe(200);
});

test("a server is not ready when its database does not answer", async () => {
  const place = await emptyStore("sqlite");
  const { api } = await startServer({ ...place, takeUpRuns: false, onError: () => {} });
  expect((await api("/readyz")).status).toBe(200);
  await inStore(place, "alter table runs rename to elsewhere");
  expect([(await api("/readyz")).status, (await api("/healthz")).status]).toEqual([503, 200]);
});

test("a server that is draining is alive and not ready", async () => {
  const post = probe("post", "write", ["a"]);
  const { reeve, api, close } = await startServer({ tools: [post.tool] });
  await start(reeve, [post.task("a")]);
  await post.reached("a");
  const closed = close();
  await expect.poll(() => api("/readyz").then(({ status }) => status)).toBe(503);
  expect((await api("/healthz")).status).toBe(200);
  expect((await api("/v1/runs")).body.detail).toContain("stopping");
  post.release("a");
  await closed;
  await expect(api("/healthz")).rejects.toThrow();
});
