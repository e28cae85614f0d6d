import { expect, test } from "vitest";
import { execute, openReeve } from "../support/reeve.ts";
import { writeFiles } from "../support/scratch.ts";
import { testServer } from "./support.ts";

test("reads the forms that other clients write, and starts nothing before trust", async () => {
  const server = testServer();
  const files = {
    ".vscode/mcp.json": `\ufeff{\r\n "inputs": [], // asked by the editor\r\n "servers": {
      "My Remote": { "type": "http", "url": "https://\${input:app-host}/mcp", "dev": {} },
      "off": { "command": "never" }, } }`,
    ".mcp.json": JSON.stringify({ chat: { ...server.config, type: "local", tools: ["*"], description: "Chat" } }),
    ".reeve/mcp.json": JSON.stringify({ mcpServers: { off: { disabled: true } } }),
  };
  const { reeve } = await openReeve({ files });
  const { mcp, projectFile } = await reeve.system.settings();
  expect(mcp).toMatchObject({ servers: [], untrusted: [{ name: "My-Remote" }, { name: "chat" }], problems: [] });
  expect(projectFile).toMatchObject({ trusted: false, withheld: ["mcpServers (My-Remote, chat)"] });
  await reeve.tools.refresh();
  await reeve.system.doctor();
  expect(server.pids()).toEqual([]);

  await reeve.system.trust();
  expect(await reeve.tools.refresh()).toMatchObject([
    { name: "My-Remote", message: expect.stringContaining("the variable REEVE_INPUT_APP_HOST is not set") },
    { name: "chat.look" },
    { name: "chat.send" },
  ]);
});

test("a broken file or entry is reported with its line, and stops no run", async () => {
  const files = {
    "a.txt": "one\n",
    ".vscode/mcp.json": '{\n"servers": {\n"a" {}}}',
    ".mcp.json": '{"mcpServers": {\n"empty": {},\n"good": {"command": "x"}}}',
  };
  const { reeve } = await openReeve({ files });
  expect((await reeve.system.settings()).mcp).toMatchObject({
    untrusted: [{ name: "good" }],
    problems: [
      { message: expect.stringContaining("line 3: colon expected") },
      { message: expect.stringMatching(/line 2 .*command or a url/) },
    ],
  });
  expect((await execute(reeve, [{ id: "read", tool: "read_file", params: { path: "a.txt" } }])).status).toBe(
    "completed",
  );
});

test.each([
  [".reeve/config.yaml", "model: compatible/one", "model: compatible/two"],
  [".mcp.json", '{"a": {"command": "one"}}', '{"a": {"command": "two"}}'],
  [".vscode/mcp.json", '{"servers": {}}', '{"servers": {"a": {"command": "one"}}}'],
  [".reeve/policies/team.cedar", "// No rules yet", "permit(principal, action, resource);"],
])("%s alone can be trusted, until it changes", async (path, before, after) => {
  const { reeve, workspace } = await openReeve({ files: { [path]: before } });
  await reeve.system.trust();
  expect((await reeve.system.settings()).projectFile?.trusted).toBe(true);
  writeFiles(workspace, { [path]: after });
  expect((await reeve.system.settings()).projectFile).toMatchObject({ trusted: false, withheld: [expect.any(String)] });
});

test("shows what will start, and never a secret", async () => {
  const mcpServers = {
    local: {
      command: "run",
      args: ["--api-key", "hush1", "--token=hush2", "postgres://me:hush3@db/app", "-e", "TFE_TOKEN=${TFE_TOKEN}"],
      env: { PASSWORD: "hush4", OTHER: "ghp_hush5hush5hush5", NODE_OPTIONS: "--require ./hook.js" },
    },
    remote: {
      url: "https://example.invalid/mcp?apiKey=hush6&team=red",
      headers: { Authorization: "Bearer hush7", "X-Api-Key": "${KEY:-hush8}" },
    },
  };
  const { reeve, workspace } = await openReeve({ files: { ".reeve/config.yaml": JSON.stringify({ mcpServers }) } });
  const shown = JSON.stringify([
    await reeve.system.settings(),
    await reeve.system.trust(),
    await reeve.system.settings(),
  ]);
  expect(shown).not.toContain("hush");
  for (const part of ["--require ./hook.js", "TFE_TOKEN=${TFE_TOKEN}", "team=red"]) expect(shown).toContain(part);

  writeFiles(workspace, { ".reeve/config.yaml": "mcpServers:\n  a:\n    env:\n      TOKEN: hush: 9\n" });
  await expect(reeve.system.settings()).rejects.toThrow(/The line reads: TOKEN: \[hidden\]$/);
});
