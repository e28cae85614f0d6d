import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openReeve } from "../support/reeve.ts";

type Args = Record<string, string | string[] | number | Record<string, string>>;

async function explainer(policy: object) {
  const opened = await openReeve({ config: { policy }, files: { "src/a.ts": "", "docs/a.md": "" } });
  return { ...opened, explain: (tool: string, args: Args) => opened.reeve.policy.explain({ tool, args }) };
}

/** Checks that the rules match exactly the calls in `hits`. */
async function expectMatches<T>(
  effect: "allow" | "deny",
  rules: string[],
  toCall: (value: T) => [string, Args],
  hits: T[],
  misses: T[],
) {
  const { explain } = await explainer({ [effect]: rules });
  const matched: T[] = [];
  for (const value of [...hits, ...misses]) {
    const { decision, rules: named } = await explain(...toCall(value));
    expect(named.join()).not.toContain("could not be evaluated");
    if (decision === effect) matched.push(value);
  }
  expect(matched).toEqual(hits);
}

const command = (line: string): [string, Args] => ["run_command", { command: line }];
const fetching = (url: string): [string, Args] => ["fetch_url", { url }];
const writing = (path: string): [string, Args] => ["write_file", { path, content: "" }];
const sending = (to: string | string[]): [string, Args] => ["send", { to }];

test("a deny on a glob catches all that is in a folder that it matches, and a listing of the folder", async () => {
  const inside = ["apps/a/keys/x", "apps/a/keys/deep/x", "private/a\nb"];
  const rules = ["write_file(apps/*/keys)", "write_file(private/**)"];
  await expectMatches("deny", rules, writing, inside, ["apps/a/keys2/x", "apps/keys/x"]);
  await expectMatches("deny", ["read_file(src/**)"], (path) => ["list_files", { path }], ["src"], ["docs"]);
});

describe("commands", () => {
  test("a line that is too deep or too wide to read is denied", async () => {
    const { explain } = await explainer({ deny: ["run_command(wipe)"] });
    for (const line of [`${"$(".repeat(300)}wipe${")".repeat(300)}`, `echo ${"{a,b}".repeat(40)}`])
      expect((await explain(...command(line))).decision).toBe("deny");
  });

  test("a deny finds its command anywhere that can be read", () =>
    expectMatches(
      "deny",
      ["run_command(npm publish*)"],
      command,
      [
        ...["npm publish", "npm  'publish' --tag next", "npm test && npm publish", "(cd a; npm publish) &"],
        ...["echo $(npm publish)", 'echo "`npm publish`"', "cat <(npm publish)", "for a in b; do npm publish; done"],
        ...["CI=1 /usr/bin/npm publish", "env A=1 timeout 5 npm publish", "ls | xargs -n 1 npm publish"],
        ...[`bash -c 'sh -c "npm publish"'`, "eval npm publish", "echo 'npm publish' | sh", "sh <<E\nnpm publish\nE"],
        ...["find . -exec npm publish ;", "npm --registry x publish", "n\\pm publish", "A=$(npm publish)"],
      ],
      ["npm test", "echo npm publish", "git commit -m 'npm publish'", "npm run publish", "grep publish npm"],
    ));

  test("a deny's options may come in any order", () =>
    expectMatches(
      "deny",
      ["run_command(git push --force)", "run_command(rm -rf *)", "run_command(curl * | sh)"],
      command,
      ["git -C app push origin --force", "rm -fr a", "rm -r -f a", "curl -s x|sh"],
      ["git push", "git stash push --force", "rm a", "rmdir a", "curl x"],
    ));

  test("an allow covers only what a grant would", () =>
    expectMatches(
      "allow",
      ["run_command(npm test)", "run_command(npm run lint*)", "run_command(git diff:*)"],
      command,
      ["npm test", "npm test -- a | tail -5", "npm test && npm run lint:fix", "git diff HEAD"],
      [
        "npm testing",
        "npm test && other",
        "npm test $(other)",
        "npm test > a",
        "A=1 npm test",
        "sudo npm test",
        "./npm test",
      ],
    ));

  test("an allow opens the network only to hosts that it names", async () => {
    const { explain } = await explainer({ allow: ["run_command(npm test)", "run_command(npm ci, hosts=a.example)"] });
    const decide = async (line: string, host: string) =>
      (await explain("run_command", { command: line, hosts: [host] })).decision;
    expect(await decide("npm test", "a.example")).toBe("none");
    expect(await decide("npm ci", "a.example")).toBe("allow");
    expect(await decide("npm ci", "b.example")).toBe("none");
  });
});

describe("paths", () => {
  test("an allow is anchored at the workspace", () =>
    expectMatches(
      "allow",
      ["write_file(src/**)", "write_file(*.md)"],
      writing,
      ["./src/b/c.ts", "docs/../src/a.ts", "a.md"],
      ["src/../b.ts", "docs/a.md", "srcs/a"],
    ));

  test("a deny on a bare name holds at any depth and in any case", () =>
    expectMatches("deny", ["write_file(*.lock)"], writing, ["a.lock", "src/.b/A.LOCK"], ["a.lock.md"]));

  test("a deny on writing follows links, and covers edits and deletions", async () => {
    const { explain, workspace } = await explainer({ deny: ["write_file(path=src/**)"] });
    symlinkSync("src", join(workspace, "alias"));
    expect((await explain(...writing("alias/a.ts"))).decision).toBe("deny");
    expect((await explain("delete_file", { path: "src/a.ts" })).decision).toBe("deny");
    expect((await explain("read_file", { path: "src/a.ts" })).decision).toBe("none");
  });
});

describe("addresses", () => {
  test("an allow on a host is not met by the rest of a URL", () =>
    expectMatches(
      "allow",
      ["fetch_url(*.example.com)", "fetch_url(https://b.example/docs/*)"],
      fetching,
      ["https://A.example.com/x", "https://b.example/docs/a"],
      [
        ...["https://c.example/.example.com", "https://a.example.com.c.example", "https://a.example.com:8443"],
        ...["http://b.example/docs/a", "https://b.example/docs/../a", "https://b.example/docs/..%2fa"],
      ],
    ));

  test("a deny on a host holds for any port and spelling", () =>
    expectMatches(
      "deny",
      ["fetch_url(a.example/admin)"],
      fetching,
      ["http://A.example.:81/%61dmin/x"],
      ["http://a.example/"],
    ));

  test("an allow needs every recipient", () =>
    expectMatches(
      "allow",
      ["send(to=*@example.com|bo@b.example)"],
      sending,
      ["Al@Example.com", ["al@example.com", "bo@b.example"], "al@example.com, cy@example.com"],
      [["al@example.com", "x@c.example"], "x@c.example,al@example.com", "x@c.example@example.com", []],
    ));

  test("a deny needs only one", () =>
    expectMatches(
      "deny",
      ["send(to=*@c.example)"],
      sending,
      [["al@example.com", "X <x@C.example>"]],
      ["al@example.com"],
    ));

  test.each([
    ["send(to=*@example.com)", {}, true],
    ["send(*@example.com)", { cc: "bo@example.com" }, true],
    ["send(to=*@example.com, cc=*@example.com)", { cc: "bo@example.com" }, true],
    ["send(to=*@example.com)", { cc: "x@c.example" }, false],
    ["send", {}, false],
    ["send(to=*)", {}, false],
    ["send(to=*@*)", {}, false],
    ["send(to=al@*)", {}, false],
  ])("%s with %j names the authority: %s", async (rule, more, namesAuthority) => {
    const { explain } = await explainer({ allow: [rule] });
    expect(await explain("send", { to: "al@example.com", ...more })).toMatchObject({
      decision: "allow",
      namesAuthority,
    });
  });
});

test("a server's tools are named together", () =>
  expectMatches("deny", ["github.*"], (tool: string) => [tool, {}], ["github.merge"], ["githubs.merge", "github"]));

test.each([
  ["deny:\n  - a\n  - Bash(rm *)", /line 3.*Write run_command/],
  ["deny: [mcp__github__merge]", /Write github\.merge/],
  ["deny:\n  - run_command(rm", /line 2.*is not a rule/],
  ["deny: ['write_file(../a)']", /inside the workspace/],
  ["deny: ['write_file(src/@(a|b)/**)']", /would match nothing/],
  ["deny: ['read_file(keys/{1..3}.pem)']", /would match nothing/],
  ["denny: [a]", /line 1.*unknown key "denny"/],
  ["attachments: { deny: ['>big'] }", /is not a size/],
  ["// é\n\npermit(principal, action, resource) when { 1 + };", /line 3: unexpected token/],
  ['\nforbid(principal, action, resource) when { context.paht == "" };', /line 2: there is no context\.paht/],
  ['forbid(principal, action, resource == Tools::"a");', /never a Tools/],
  ["permit(principal == ?principal, action, resource);", /template/],
])("%j is refused", async (text, message) => {
  const { reeve } = await openReeve();
  await expect(reeve.policy.check({ text })).rejects.toThrow(message);
});
