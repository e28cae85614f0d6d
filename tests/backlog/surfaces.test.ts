import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { overHttp, serveProject } from "../mcp-server/support.ts";
import { openCli } from "../support/cli.ts";
import { EXAMPLE } from "./support.ts";

test("the manual's example prints what the manual shows", async () => {
  const manual = readFileSync(join(import.meta.dirname, "../../docs/backlog.md"), "utf8");
  const steps = [...manual.matchAll(/^\$ reeve (.*)\n((?:[^$`].*\n)*)/gm)];
  const { run, read, workspace } = openCli({ "examples/backlog.csv": EXAMPLE });
  await run("projects", "create", "Shop", "--folder", ".");
  expect(steps.length).toBeGreaterThan(2);
  for (const [, line = "", shown] of steps) {
    const { code, stdout } = await run(...line.split(" "));
    expect([code, stdout.replace(workspace, "/home/me/shop")]).toEqual([0, shown]);
  }
  expect((await run("items", "export", "--format", "csv")).stdout).toBe(read("backlog.csv").slice(1));
});

test("a bad row exits with 2, and its text cannot drive the terminal", async () => {
  const { run } = openCli({ "bad.csv": "Title,Status,\x1b[2J\nA,\x1b[31m,x\nB,Done,x\n" });
  const [refused, partial] = [
    await run("items", "import", "bad.csv"),
    await run("items", "import", "bad.csv", "--skip-invalid"),
  ];
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("row 2: the status") });
  expect(partial.stdout).toMatch(/^1 item created.*\nNot imported:\n {2}row 2/);
  expect(refused.stderr + partial.stdout).not.toContain("\x1b");
});

test("a remote CLI reads and writes the user's own files, and REST and MCP take text", async () => {
  const server = await serveProject({ files: { "mine.csv": "Title\nThe server's\n" } });
  const cli = openCli({ "mine.csv": "Title\nMine\n" }, { REEVE_URL: server.url, REEVE_TOKEN: server.token });
  const mcp = await overHttp(server, "?tools=all");
  expect(await cli.json("items", "import", "mine.csv")).toMatchObject({ code: 0, value: { created: 1 } });
  expect((await server.api("/v1/items/import", { json: { text: "Title\nOver REST" } })).body.created).toBe(1);
  expect(await mcp.call("items_import", { text: '[{"title":"Over MCP"}]' })).toMatchObject({ created: 1 });

  expect(await cli.json("items", "export", "out.csv")).toMatchObject({ value: { count: 3 } });
  const { text } = (await server.api("/v1/items/export?format=csv")).body;
  expect(cli.read("out.csv")).toBe(`\ufeff${text}`);
  expect(await mcp.call("items_export")).toMatchObject({
    items: ["Mine", "Over REST", "Over MCP"].map((title) => ({ title })),
  });
  expect(await cli.run("items", "export", "mine.csv")).toMatchObject({
    stderr: expect.stringContaining("already exists"),
  });
});
