import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { execute, openReeve, statuses, until } from "../support/reeve.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { callTool, definition, everythingOverHttp, isAlive, launch, outcomeOf, testServer } from "./support.ts";

const withServer = (config: object, more = {}) => openReeve({ config: { mcpServers: { chat: config } }, ...more });

test("a listing that fails once is asked for again, through all of its pages", async () => {
  const long = "a".repeat(69);
  const names = [`${long}1`, `${long}2`, "x", "y", "z"];
  const server = testServer(
    names.map((name) => definition(name, { inputSchema: { type: "object" } })),
    "fail-once",
  );
  const { reeve } = await withServer(server.config);
  expect((await reeve.tools.list({ server: "chat" })).map(({ name }) => name)).toEqual(
    names.map((name) => `chat.${name}`),
  );
  expect(await outcomeOf(reeve, `chat.${long}2`)).toMatchObject({ ok: true, content: `${long}2 done` });
});

test.each(["exit", "hang", "relay a timeout", "relay a loss"])(
  "a write during which the server does %s is in doubt, and is not sent again",
  async (act) => {
    const server = testServer();
    const { reeve } = await withServer({ ...server.config, timeoutSeconds: act === "hang" ? 1 : 60 });
    await callTool(reeve, "chat.send", { act });
    expect(await reeve.inbox.list()).toMatchObject([{ kind: "in_doubt" }]);
    expect(await outcomeOf(reeve, "chat.look")).toMatchObject({ ok: true });
    expect(server.calls()).toEqual(["send", "look"]);
  },
);

test("a hint that is left out has the protocol's default: open world, and destructive", async () => {
  const tools = [definition("send"), definition("visit", { annotations: { readOnlyHint: true } })];
  const { reeve } = await withServer(testServer(tools).config);
  await reeve.tools.confirm({ name: "chat" });
  expect(await reeve.tools.list({ server: "chat" })).toMatchObject([
    { effect: "write", destructive: true },
    { effect: "idempotent", destructive: false },
  ]);
});

test("an error result, or an exit during a read, is an ordinary failure", async () => {
  const { reeve } = await withServer(testServer().config);
  await reeve.tools.confirm({ name: "chat" });
  expect(await outcomeOf(reeve, "chat.send", { act: "fail" })).toMatchObject({ ok: false, content: "no such channel" });
  expect(await outcomeOf(reeve, "chat.look", { act: "exit" })).toMatchObject({ ok: false });
  expect(await reeve.inbox.list()).toEqual([]);
});

test("over HTTP, headers are sent, a wrong key is named, and a broken stream leaves a write in doubt", async () => {
  const server = testServer();
  const child = launch([...server.config.args, "http"], { API_TOKEN: "right-0123456789" });
  const url = `http://127.0.0.1:${Number(await once(child.stdout, "data"))}/mcp`;
  const config = { url, headers: { Authorization: "Bearer ${input:chat-key}" } };

  const wrong = await withServer(config, { env: { REEVE_INPUT_CHAT_KEY: "wrong-0123456789" } });
  expect(await wrong.reeve.tools.list({ server: "chat" })).toMatchObject([
    { message: expect.stringContaining("HTTP 401") },
  ]);

  const { reeve } = await withServer(config, { env: { REEVE_INPUT_CHAT_KEY: "right-0123456789" } });
  await callTool(reeve, "chat.send", { act: "exit" });
  expect(await reeve.inbox.list()).toMatchObject([{ kind: "in_doubt" }]);
  expect(server.calls()).toEqual(["send"]);
});

test("a known server starts only when called, and its death fails only the calls that need it", async () => {
  const server = testServer();
  const config = { ...server.config, env: { API_TOKEN: "literal-0123456789" } };
  const first = await withServer(config);
  await first.reeve.tools.list();
  await first.reeve.close();

  writeFiles(server.folder, { broken: "" });
  const { reeve } = await withServer(config, { home: first.home });
  const own = { id: "own", tool: "read_file", params: { path: "a.txt" } };
  expect((await execute(reeve, [own])).status).toBe("completed");
  expect(server.pids()).toHaveLength(1);

  const run = await execute(reeve, [own, { id: "theirs", tool: "chat.send", params: {} }]);
  expect(statuses(run)).toEqual({ own: "completed", theirs: "failed" });
  expect(JSON.stringify(run)).toContain("exited with code 3, after writing: cannot log in with [redacted API_TOKEN]");

  rmSync(join(server.folder, "broken"));
  expect((await callTool(reeve, "chat.send")).status).toBe("completed");
});

test("doctor names a missing program, a silent server and one that works", async () => {
  const mcpServers = {
    absent: { command: "no-such-program --flag" },
    mute: { ...testServer([], "mute").config, startTimeoutSeconds: 0.3 },
    chat: testServer().config,
  };
  const { reeve } = await openReeve({ config: { mcpServers } });
  expect((await reeve.system.doctor()).filter(({ name }) => name === "mcp")).toMatchObject([
    { status: "ok", detail: "chat answers with 2 tools, 0 confirmed" },
    { status: "warning", detail: expect.stringContaining("was not found; its arguments belong in args") },
    { status: "warning", detail: expect.stringContaining("did not answer within 0.3 s") },
  ]);
});

describe("no process is left behind by a stubborn server under a wrapper", () => {
  function wrapped() {
    const server = testServer(undefined, "stubborn");
    const { command, args } = server.config;
    return { server, config: { command: "sh", args: ["-c", '"$@"; true', "wrapper", command, ...args] } };
  }

  /** A program that uses the library, lists the tools, and never closes. */
  function host(mcpServers: object, ending: string) {
    const home = scratchFolder({ "mcp.json": JSON.stringify({ mcpServers }) });
    const program = `
      const { createReeve } = await import(${JSON.stringify(join(import.meta.dirname, "../../dist/index.js"))});
      const reeve = await createReeve(${JSON.stringify({ home, workspace: scratchFolder() })});
      const problems = (await reeve.tools.list()).filter(({ source }) => source === "problem");
      if (problems.length > 0) throw new Error(problems[0].message);
      ${ending}`;
    return once(launch(["--input-type=module", "-e", program], {}), "exit");
  }

  test("on close", async () => {
    const { server, config } = wrapped();
    const { reeve } = await withServer(config);
    await reeve.tools.list();
    expect(server.pids().filter(isAlive)).toHaveLength(3);
    await reeve.close();
    await until(() => !server.pids().some(isAlive));
  });

  test("when Reeve is killed", async () => {
    const { server, config } = wrapped();
    expect(await host({ config }, 'process.kill(process.pid, "SIGKILL")')).toEqual([null, "SIGKILL"]);
    expect(server.pids()).toHaveLength(3);
    await until(() => !server.pids().some(isAlive));
  });

  test("when the host has nothing left to do, which idle servers do not prevent", async () => {
    const { server, config } = wrapped();
    const { url } = await everythingOverHttp();
    expect(await host({ config, remote: { url } }, "")).toEqual([0, null]);
    await until(() => !server.pids().some(isAlive));
  });
});
