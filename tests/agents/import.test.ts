import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openReeve } from "../support/reeve.ts";
import { scratchFolder, scratchRepository, writeFiles } from "../support/scratch.ts";

const agentFile = (header: string) => `---\n${header}\n---\nYou help.\n`;

async function importOne(text: string, file = "helper.md") {
  const { reeve } = await openReeve({ files: { [file]: text } });
  return reeve.agents.import({ path: file });
}

test.each([
  ["description: Helps", undefined, false],
  ["tools: Read, Grep, Glob", ["read_file", "search_files", "list_files"], true],
  ["tools: Read Edit", ["read_file", "edit_file"], false],
  ["tools:\n\t- Read\n\t- Write", ["read_file", "write_file"], false],
  ["Tools:Read", ["read_file"], true],
  ["tools: [“Read”, “Bash”]", ["read_file", "run_command"], true],
  ["tools: []", [], true],
  ["tools:", [], true],
  ["tools: Teleport", [], true],
  ["tools: Read, Bash(git add:*, Write), Edit(docs/**)", ["read_file"], true],
  [
    "tools: mcp__git_hub__get_issue, mcp__slack, jira/*, edit/editNotebook",
    ["git_hub.get_issue", "slack.*", "jira.*"],
    true,
  ],
  ["tools: Read, Bash\ndisallowedTools: Bash(rm:*)", ["read_file"], true],
  ["disallowedTools: Write, Edit", undefined, true],
  ["permissionMode: plan", undefined, true],
  ['description: Use when: [x] fails\nuser: "hi"\n<example>\nassistant: ok\ntools: Read', ["read_file"], true],
])("%j never gains rights", async (header, tools, readOnly) => {
  const { imported, problems } = await importOne(agentFile(header));
  expect(problems).toEqual([]);
  expect([imported[0]?.tools, imported[0]?.readOnly]).toEqual([tools, readOnly]);
});

test("a Copilot file from Windows keeps its meaning, and says what it lost", async () => {
  const text = agentFile(
    "name: 'PR Reviewer'\ndescription: Checks #12 too\nmodel: gpt-4o\ntools: ['edit', 'problems']",
  );
  const { imported } = await importOne(`\ufeff${text.replaceAll("\n", "\r\n")}`, "x.agent.md");
  expect(imported[0]).toMatchObject({
    name: "pr-reviewer",
    description: "Checks #12 too",
    role: "teacher",
    tools: ["edit_file", "write_file"],
    dropped: [{ what: "problems" }, { what: "model: gpt-4o" }],
  });
  expect(imported[0]?.model).toBeUndefined();
});

test.each([
  ["---\nname: a\nYou help.", "line 1: the frontmatter that starts here has no closing"],
  [agentFile("tools: Read\ntools: Bash"), 'line 3: "tools" is given twice'],
  [agentFile("description: Helps\n  tools: Read"), "line 3: this would be read as part of"],
  [agentFile("name: a\ntools: [Read, Grep"), "line 3: the list"],
  [agentFile("name: a\nmaxTurns: many"), 'line 3: "maxTurns" must be'],
  ["name: a\ntools: Read\n---\nYou help.", "line 2: this limits the tools"],
])("%j is refused with its line", async (text, message) => {
  expect(await importOne(text)).toEqual({
    imported: [],
    problems: [{ file: "helper.md", message: expect.stringContaining(message) }],
  });
});

test("a folder imports around a bad file, and again only what changed", async () => {
  const { reeve, workspace } = await openReeve({
    files: {
      "x/a.md": agentFile("name: a"),
      "x/b.md": "---\n",
      "x/c.md": agentFile("name: planner"),
      "x/README.md": "Hi",
    },
  });
  const outcomes = async () =>
    (await reeve.agents.import({ path: "x", publish: true })).imported.map((a) => `${a.name} ${a.outcome} ${a.status}`);
  expect(await outcomes()).toEqual(["a created published", "planner-agent created published"]);
  await reeve.agents.archive({ id: "planner-agent" });
  writeFiles(workspace, { "x/a.md": agentFile("name: a\ntools: Read") });
  expect(await outcomes()).toEqual(["a updated published", "planner-agent unchanged archived"]);
  expect(await reeve.agents.show({ id: "a" })).toMatchObject({
    publishedVersion: 2,
    tools: ["read_file"],
    file: "x/a.md",
  });
  await expect(reeve.agents.import({ path: "nowhere" })).rejects.toThrow("no such file or folder");
});

test("init takes in a repository, and changes nothing the second time", async () => {
  const { reeve, read } = await openReeve({
    files: {
      "AGENTS.md": "Use tabs.",
      "docs/notes.md": "Not an agent.",
      ".claude/agents/dba.md": agentFile("description: Tunes queries"),
      ".claude/skills/release/SKILL.md": agentFile("name: release\ndescription: Cutting a release"),
      "node_modules/x/SKILL.md": agentFile("name: foreign\ndescription: Not ours"),
      ".mcp.json": JSON.stringify({ mcpServers: { notes: { command: "notes-server" } } }),
    },
  });
  const first = await reeve.system.init();
  expect(first).toMatchObject({
    config: { created: true },
    instructions: ["AGENTS.md"],
    agents: [{ name: "dba", status: "draft" }],
    behaviors: [{ name: "release", status: "in_review" }],
    mcpServers: [{ name: "notes", trusted: false }],
    problems: [],
  });
  expect(first.starters).not.toEqual([]);
  expect(await reeve.system.init({ approve: true })).toMatchObject({
    config: { created: false },
    starters: [],
    agents: [{ outcome: "unchanged", status: "published" }],
    behaviors: [{ outcome: "unchanged", status: "approved" }],
  });

  const uncommented = read(".reeve/config.yaml")?.replace(/^# (?=\w+:( |$)| {2})/gm, "") ?? "";
  const { reeve: configured } = await openReeve({ files: { ".reeve/config.yaml": uncommented } });
  await configured.system.trust();
  expect((await configured.system.settings()).setup.commands).toEqual(["npm run build"]);
});

test("instructions come from the top down, and nothing is read through a link that leaves", async () => {
  const top = scratchRepository({ "AGENTS.md": "Top", "a/CLAUDE.md": "Middle", "a/b/keep": "" });
  const outside = scratchFolder({ "private.md": agentFile("name: outside") });
  const workspace = join(top, "a/b");
  symlinkSync(join(outside, "private.md"), join(workspace, "AGENTS.md"));
  symlinkSync(join(outside, "private.md"), join(workspace, "x.agent.md"));
  const { reeve } = await openReeve({ workspace });
  expect(await reeve.system.init()).toMatchObject({
    instructions: ["AGENTS.md", "a/CLAUDE.md"],
    agents: [],
    problems: [{ file: "x.agent.md", message: expect.stringContaining("leads out") }],
  });
});
