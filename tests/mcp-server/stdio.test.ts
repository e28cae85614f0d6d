import { once } from "node:events";
import { expect, test } from "vitest";
import { openCli } from "../support/cli.ts";
import { overStdio, serveProject, WRITE_PLAN } from "./support.ts";

test.each(["auto", "legacy"] as const)("with %s negotiation, an agent and a person share one home", async (mode) => {
  const cli = openCli();
  const { call } = await overStdio(cli, ["--all"], mode);
  const item = await call("items_create", { title: "Add b.txt" });
  const plan = await call("plans_create", { plan: WRITE_PLAN, item: item.id });
  expect((await call("plans_approve", { id: plan.id })).error.code).toBe("denied");
  expect((await call("audit_export", { file: "out.json" })).error.code).toBe("invalid");

  expect((await cli.json("plans", "approve", plan.id)).code).toBe(0);
  const { run_id: id } = await call("items_execute", { id: item.id, plan: plan.id });
  expect(await call("runs_wait", { id })).toMatchObject({ status: "completed" });
  expect((await cli.json("runs", "apply", id)).code).toBe(0);
  expect(cli.read("b.txt")).toBe("two\n");
});

test("it writes only protocol, survives a line that is not JSON, and ends when its input closes", async () => {
  const { child, done } = openCli().begin("mcp");
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  child.stdin.write(`hello\n${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  await once(child.stdout, "readable");
  child.stdin.end();
  const { code, stdout } = await done;
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ id: 1, result: { serverInfo: { name: "reeve" } } });
});

test("as a server's client it is an agent, even with the owner's token", async () => {
  const server = await serveProject({ script: ["It holds one line."] });
  const { call, names } = await overStdio(openCli(undefined, { REEVE_URL: server.url, REEVE_TOKEN: server.token }), [
    "--all",
  ]);
  const { id } = await call("runs_start", { task: "What is in a.txt?" });
  expect(await call("runs_wait", { id })).toMatchObject({ status: "completed", answer: "It holds one line." });
  expect((await server.reeve.runs.events({ id }))[0]).toMatchObject({
    request: { surface: "mcp", principal: { scopes: ["read", "work"], trust: "untrusted", onHost: false } },
  });

  const plan = await call("plans_create", { plan: WRITE_PLAN });
  expect(await names()).not.toContain("plans_approve");
  expect((await call("plans_approve", { id: plan.id })).error.code).toBe("denied");
  expect((await server.reeve.plans.show({ id: plan.id })).status).toBe("draft");
});

test("a wrong token is reported before anything is served", async () => {
  const { url } = await serveProject();
  const { code, stdout, stderr } = await openCli(undefined, { REEVE_URL: url, REEVE_TOKEN: "wrong" }).run("mcp");
  expect({ code, stdout }).toEqual({ code: 4, stdout: "" });
  expect(stderr).toMatch(/token/i);
});
