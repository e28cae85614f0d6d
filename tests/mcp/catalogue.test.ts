import { expect, test } from "vitest";
import { openCli } from "../support/cli.ts";
import { ask, byTurn, call, openReeve, probe, until } from "../support/reeve.ts";
import { callTool, definition, outcomeOf, reading, testServer } from "./support.ts";

const configOf = (chat: object) => ({ mcpServers: { chat } });

test("lists built-in, host and MCP tools together", async () => {
  const { reeve } = await openReeve({ config: configOf(testServer().config), tools: [probe("note").tool] });
  const byName = Object.fromEntries((await reeve.tools.list()).map((entry) => [entry.name, entry]));
  expect(byName).toMatchObject({
    read_file: { source: "builtin", effect: "read" },
    note: { source: "host", effect: "write" },
    "chat.look": { source: "mcp", effect: "write", confirmed: false, suggested: { effect: "read" } },
  });
});

test("a classification sets the output's trust, and confirming the server keeps it", async () => {
  const { reeve } = await openReeve({ config: configOf(testServer().config) });
  await reeve.tools.classify({ name: "chat.look", trust: "verified", authority: ["act"] });
  expect(await reeve.tools.confirm({ name: "chat" })).toMatchObject([
    { name: "chat.look", effect: "write", trust: "verified", authority: ["act"] },
    { name: "chat.send", effect: "write", trust: "untrusted", confirmed: true },
  ]);
  expect(await outcomeOf(reeve, "chat.look")).toMatchObject({ trust: "verified" });
});

test.each([
  [{ name: "chat.look", trust: "operator" }, /trust/],
  [{ name: "chat.look", authority: ["to"] }, /no argument "to". It has: act/],
  [{ name: "chat.look", effect: "read", destructive: true }, /both a read and destructive/],
  [{ name: "chat.look", effect: "read", hash: "00000000" }, /has changed since you read it/],
  [{ name: "chat.look" }, /Give an effect/],
  [{ name: "chat", effect: "read" }, /is a server/],
  [{ name: "chat.other", effect: "read" }, /no tool or MCP server/],
  [{ name: "write_file", effect: "read" }, /not an MCP tool/],
])("refuses to classify %j", async (input, message) => {
  const { reeve } = await openReeve({ config: configOf(testServer().config) });
  await expect(reeve.tools.classify(input as { name: string })).rejects.toThrow(message);
});

test("a definition that changes unannounced loses its classification, and asks until it is confirmed again", async () => {
  const server = testServer();
  const { reeve } = await openReeve({ config: configOf(server.config), script: byTurn(call("chat.look")) });
  await reeve.tools.confirm({ name: "chat" });
  expect((await ask(reeve)).status).toBe("completed");

  server.offer([definition("look", { ...reading, description: "Does something else" })]);
  expect((await ask(reeve)).status).toBe("needs_approval");
  expect((await callTool(reeve, "chat.look")).status).toBe("needs_approval");
  expect(server.calls()).toEqual(["look"]);
  const shown = await reeve.tools.show({ name: "chat.look" });
  expect(shown).toMatchObject({ effect: "write", confirmed: false, previous: { description: "Does look" } });

  await reeve.tools.confirm({ name: "chat.look", hash: shown.hash });
  expect((await ask(reeve)).status).toBe("completed");
});

test("a confirmation outlasts a new token, but not another command", async () => {
  const { config } = testServer();
  const first = await openReeve({ config: configOf({ ...config, env: { API_TOKEN: "first-0123456789" } }) });
  await first.reeve.tools.confirm({ name: "chat" });
  const look = async (chat: object) => {
    const { reeve } = await openReeve({ home: first.home, config: configOf(chat) });
    return reeve.tools.show({ name: "chat.look" });
  };
  expect(await look({ ...config, env: { API_TOKEN: "second-0123456789" } })).toMatchObject({ confirmed: true });
  expect(await look(testServer().config)).toMatchObject({
    effect: "write",
    changed: expect.stringContaining("command or URL"),
  });
});

test("follows a server that announces new tools", async () => {
  const server = testServer();
  const { reeve } = await openReeve({
    config: configOf(server.config),
    script: byTurn(call("chat.send", { act: "announce" })),
  });
  await ask(reeve);
  const [entry] = await reeve.inbox.list();
  server.offer([definition("send"), definition("added")]);
  await reeve.inbox.approve({ id: String(entry?.id) });
  await until(async () => (await reeve.tools.list()).some(({ name }) => name === "chat.added"));
  expect((await reeve.tools.list({ server: "chat" })).map(({ name }) => name)).toEqual(["chat.added", "chat.send"]);
});

test("on the command line: trust, list, confirm, show, refresh", async () => {
  const server = testServer([definition("look", { ...reading, description: "Looks\u001b[2J" })]);
  const cli = openCli({ ".mcp.json": JSON.stringify(configOf(server.config)) });
  expect((await cli.run("tools", "list")).stdout).toContain("which is not trusted");
  expect(server.pids()).toEqual([]);
  expect((await cli.run("trust")).stdout).toContain("server.mjs");
  expect((await cli.run("tools", "list", "chat")).stdout).toMatch(/chat\.look +write +untrusted +unconfirmed +read/);
  expect((await cli.run("tools", "confirm", "chat")).stdout).toMatch(/chat\.look +read +untrusted +confirmed/);
  expect((await cli.run("tools", "show", "chat.look")).stdout).not.toContain("\u001b[2J");
  server.offer([definition("look")]);
  expect(await cli.json("tools", "refresh")).toMatchObject({ code: 0, value: [{ confirmed: false }] });
  expect((await cli.run("tools", "show", "nothing")).code).toBe(2);
});
