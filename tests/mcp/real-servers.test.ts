import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask, byTurn, call, openReeve, resultsSeen } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";
import { callTool, everythingOverHttp, outcomeOf, real } from "./support.ts";

test("server-filesystem: every tool is a write until its hints are confirmed", async () => {
  const folder = scratchFolder({ "note.txt": "hello" });
  const path = join(folder, "note.txt");
  const script = byTurn(call("fs.read_text_file", { path }), call("fs.write_file", { path, content: "bye" }));
  const { reeve, model } = await openReeve({ script, config: { mcpServers: { fs: real("filesystem", folder) } } });
  expect(await reeve.tools.show({ name: "fs.read_text_file" })).toMatchObject({
    effect: "write",
    trust: "untrusted",
    confirmed: false,
    hints: { readOnlyHint: true },
  });

  await reeve.tools.confirm({ name: "fs" });
  expect(await reeve.tools.show({ name: "fs.write_file" })).toMatchObject({ destructive: true, confirmed: true });
  const run = await ask(reeve);
  expect(run.status).toBe("needs_approval");
  expect(JSON.stringify(resultsSeen(model))).toContain("hello");
  expect(readFileSync(path, "utf8")).toBe("hello");

  const [entry] = await reeve.inbox.list();
  await reeve.inbox.approve({ id: String(entry?.id) });
  expect((await reeve.runs.wait({ id: run.id })).status).toBe("completed");
  expect(readFileSync(path, "utf8")).toBe("bye");
});

test("server-filesystem: bad arguments are refused by name, and an image is described", async () => {
  const folder = scratchFolder({ "dot.png": Buffer.alloc(300, 7) });
  const { reeve } = await openReeve({ config: { mcpServers: { fs: real("filesystem", folder) } } });
  await expect(callTool(reeve, "fs.read_text_file", { path: 7 })).rejects.toThrow(/path: .*string/);
  const image = JSON.stringify(await outcomeOf(reeve, "fs.read_media_file", { path: join(folder, "dot.png") }));
  expect(image).toContain("[image: image/png, 300 bytes, not shown]");
  expect(image).not.toContain("BwcHBwcH");
});

test("server-everything over stdio gets a clean environment, and its secrets are redacted", async () => {
  const env = { API_TOKEN: "literal-0123456789", REGION: "${REGION:-north}", PLACE: "${workspaceFolder}" };
  const { reeve, workspace } = await openReeve({
    env: { UNRELATED: "private-value" },
    config: { mcpServers: { all: { ...real("everything"), env } } },
  });
  const { content } = (await outcomeOf(reeve, "all.get-env")) as { content: string };
  expect(JSON.parse(content)).toMatchObject({ API_TOKEN: "[redacted API_TOKEN]", REGION: "north", PLACE: workspace });
  expect(content).not.toContain("UNRELATED");
  expect(await outcomeOf(reeve, "all.get-structured-content", { location: "Chicago" })).toMatchObject({
    trust: "untrusted",
    content: { temperature: expect.any(Number) },
  });
});

test("server-everything over HTTP is reached again after it restarts", async () => {
  const { child, port, url } = await everythingOverHttp();
  const { reeve } = await openReeve({ config: { mcpServers: { all: { type: "http", url, tools: ["echo"] } } } });
  expect((await reeve.tools.list({ server: "all" })).map(({ name }) => name)).toEqual(["all.echo"]);
  expect(await outcomeOf(reeve, "all.echo", { message: "one" })).toMatchObject({ content: "Echo: one" });
  child.kill("SIGKILL");
  await once(child, "exit");
  await everythingOverHttp(port);
  expect(await outcomeOf(reeve, "all.echo", { message: "two" })).toMatchObject({ content: "Echo: two" });
});

test("a server that speaks only the newest revision is reached too", async () => {
  const newest = { command: process.execPath, args: [join(import.meta.dirname, "newest-server.mjs")] };
  const { reeve } = await openReeve({ config: { mcpServers: { newest } } });
  expect(await outcomeOf(reeve, "newest.double", { value: 21 })).toMatchObject({ content: "42" });
});
