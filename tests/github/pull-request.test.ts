import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { sha256 } from "../../src/domain/json.ts";
import { byTurn, call, execute, openReeve, settled } from "../support/reeve.ts";
import { git, scratchFolder, writeFiles } from "../support/scratch.ts";
import { openTeam, refused } from "../team/team.ts";
import { BASIC, invalid, startGitHub, TOKEN } from "./github-server.ts";
import { finishedRun, OPENING, openWithGitHub, PUSHING, writing } from "./support.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const NOISE = Array.from({ length: 1000 }, (_, at) => sha256(String(at))).join("\n");
const rewrite = (content: string) => [writing("a.txt", content)];
const receiptIn = (body = "") => /```json\n(.*)\n```/.exec(body)?.[1] ?? "";

function withEnv(env: Record<string, string>) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** A home whose git can sign in to the loopback GitHub, as a person's usually can. */
function signInGit() {
  const helper = `!f() { echo username=x-access-token; echo password=${TOKEN}; }; f`;
  const netrc = `machine 127.0.0.1 login x-access-token password ${TOKEN}\n`;
  withEnv({ HOME: scratchFolder({ ".gitconfig": `[credential]\nhelper = "${helper}"\n`, ".netrc": netrc }) });
}

describe("a pull request", () => {
  it("holds the run's changes alone, with a receipt that verifies, and leaves the folder as it was", async () => {
    const { reeve, github, workspace, read } = await openWithGitHub({ files: { "a.txt": LINES } });
    const mine = LINES.replace("1", "uncommitted");
    writeFiles(workspace, { "a.txt": mine, "notes.txt": "uncommitted" });
    const { id } = await execute(reeve, rewrite(mine.replace("9", "nine")), { summary: "Spell nine" });
    const branch = `reeve/${id}`;
    const where = { repository: "acme/shop", base: "main", branch, replayed: false };
    expect(await reeve.github.preview({ run: id })).toMatchObject({ ...where, isPublic: false });
    expect(github.requests.every(({ method }) => method === "GET")).toBe(true);

    const { delivered } = await reeve.runs.apply({ id, output: "pull_request", draft: true });
    const url = `${github.url}/acme/shop/pull/1001`;
    expect(delivered).toEqual({ ...where, output: "pull_request", number: 1001, url, commit: github.tip(branch) });
    expect(git(github.bare, "rev-parse", `${branch}^`).trim()).toBe(github.tip("main"));
    expect(git(github.bare, "ls-tree", "--name-only", branch)).toBe("a.txt\n");
    expect(git(github.bare, "show", `${branch}:a.txt`)).toBe(LINES.replace("9", "nine"));
    expect([read("a.txt"), git(workspace, "branch", "-a")]).toEqual([mine, "* main\n"]);

    expect(github.pulls).toMatchObject([{ title: "Spell nine", head: branch, base: "main", draft: true }]);
    const body = github.pulls[0]?.body;
    expect(body).toMatch(/## Plan[^#]*write: write_file[^#]*## Checks[^#]*Unverified[^#]*## Receipt/);
    for (const kept of ["uncommitted", workspace]) expect(body).not.toContain(kept);
    const file = join(scratchFolder({ "r.json": receiptIn(body) }), "r.json");
    expect(await reeve.system.verify({ file })).toMatchObject({ status: "sound", runId: id });
    expect(JSON.parse(receiptIn(body)).result.commit).toBe(github.tip(branch));
    expect((await reeve.runs.receipt({ id })).result).toEqual(delivered);
    await refused(reeve.runs.apply({ id, output: "pull_request" }), "conflict", /already been applied/);
  });

  it("leaves out unpushed commits and says so, or refuses if the changes need them", async () => {
    const { reeve, github, workspace } = await openWithGitHub({ files: { "a.txt": LINES } });
    const mine = LINES.replace("1", "unpushed");
    writeFiles(workspace, { "a.txt": mine });
    git(workspace, "commit", "-qam", "Not for others yet");
    const needy = await execute(reeve, rewrite(mine.replace("unpushed", "changed")));
    await refused(reeve.runs.apply({ id: needy.id, output: "pull_request" }), "conflict", /a\.txt.*push it first/s);
    expect(github.sent(PUSHING)).toEqual([]);

    const { id } = await execute(reeve, rewrite(mine.replace("9", "nine")));
    expect((await reeve.runs.apply({ id, output: "pull_request" })).delivered).toMatchObject({ replayed: true });
    expect(github.pulls[0]?.body).toContain("That history is left out");
    expect(git(github.bare, "cat-file", "--batch-all-objects", "--batch")).not.toMatch(/unpushed|Not for others/);
    expect(git(github.bare, "show", `reeve/${id}:a.txt`)).toBe(LINES.replace("9", "nine"));
  });

  it("goes into the branch that the user is on, at the commit that was checked, when that has moved on", async () => {
    const { reeve, github, workspace } = await openWithGitHub();
    git(workspace, "switch", "-qc", "release/2");
    const { id, propose } = await finishedRun(reeve);
    const later = git(github.bare, "commit-tree", "-p", "main", "-m", "Later", "main^{tree}").trim();
    git(github.bare, "branch", "release/2", later);
    await refused(propose({ branch: "main" }), "invalid", /branch of its own/);
    await refused(propose({ branch: "a..b" }), "invalid", /not a valid branch/);
    await refused(propose({ base: "absent" }), "invalid", /no branch absent/);
    await refused(propose({ base: "main", branch: "release/2" }), "conflict", /already exists/);
    await refused(reeve.runs.apply({ id, base: "main" }), "invalid", /go with the output pull_request/);
    expect((await propose({ branch: "fix/é#1" })).delivered).toMatchObject({ base: "release/2", replayed: false });
    expect(git(github.bare, "rev-parse", "fix/é#1^").trim()).toBe(github.tip("main"));
    expect(github.tip("release/2")).toBe(later);
  });

  it("comes from a shallow clone, and sends only what is new", async () => {
    const { github, workspace: first } = await openWithGitHub({ files: { "large.txt": NOISE } });
    const advance = () =>
      git(
        github.bare,
        "update-ref",
        "refs/heads/main",
        git(github.bare, "commit-tree", "-p", "main", "-m", "Later", "main^{tree}").trim(),
      );
    advance();
    const workspace = scratchFolder();
    git(first, "clone", "-q", "--depth=1", `file://${github.bare}`, workspace);
    git(workspace, "remote", "set-url", "origin", "git@127.0.0.1:acme/shop.git");
    advance();
    const { reeve } = await openReeve({ workspace, config: github.config, env: github.env });
    expect((await (await finishedRun(reeve)).propose()).delivered).toMatchObject({ replayed: false });
    git(workspace, "commit", "-q", "--allow-empty", "-m", "Unpushed");
    expect((await (await finishedRun(reeve)).propose()).delivered).toMatchObject({ replayed: true });
    expect(github.sent(PUSHING).map(({ body }) => body.length < 2000)).toEqual([true, true]);
    git(github.bare, "fsck");
  });

  it("comes from a git URL too, and closes the issue that its item came from", async () => {
    signInGit();
    const script = byTurn(call("write_file", { path: "b.txt", content: "two\n" }), "Done.");
    const { reeve, github } = await openWithGitHub({ script });
    const { id: project } = await reeve.projects.create({ name: "shop", url: `${github.url}/acme/shop.git` });
    github.issues.push({ title: "Other" }, { title: "Add b. Fixes #1" });
    const item = (await reeve.github.import({ project })).items[1]?.id;
    const plan = { summary: "Add b", tasks: [{ id: "do", goal: "Add b" }], grant: { write: ["b.txt"] } };
    const draft = await reeve.plans.create({ plan, item });
    const { id } = await settled(reeve, reeve.plans.approve({ id: draft.id, start: true, output: "pull_request" }));
    expect(github.sent(PUSHING)).toEqual([]);
    await reeve.runs.apply({ id });
    expect(git(github.bare, "diff", "--name-only", "main", `reeve/${id}`)).toBe("b.txt\n");
    expect(github.pulls[0]?.body.match(/#\d+/g)).toEqual(["#2"]);
    expect(github.pulls[0]?.body).toContain("\nCloses #2\n");
  });

  it("keeps people's and models' text as text, within GitHub's limit", async () => {
    const { reeve, github } = await openWithGitHub();
    const summary =
      "Fixes #7 @acme/all [skip ci] GH-8 closes https://example.com/a/b/issues/9\n```\n![x](https://example.com/x.png)\n````\n<img src=x>";
    const { id, propose } = await finishedRun(reeve, summary);
    await propose();
    const { title = "", body = "" } = github.pulls[0] ?? {};
    for (const text of [title, body, git(github.bare, "log", "-1", "--format=%B", `reeve/${id}`)])
      expect(text).not.toMatch(/#\d|@acme|\[skip ci|GH-8|issues\/9/);
    expect(body.replace(/^(`{3,})\w+\n.*?\n\1$/gms, "")).not.toMatch(/x\.png|<img/);
    expect(JSON.parse(receiptIn(body)).plan.summary).toBe(summary);

    const tasks = Array.from({ length: 300 }, (_, at) => ({
      id: `read${at}`,
      tool: "read_file",
      params: { path: "a.txt" },
    }));
    const long = await execute(reeve, [...tasks, writing("c.txt", "")], { summary: "😀`@a ".repeat(300) });
    await reeve.runs.apply({ id: long.id, output: "pull_request" });
    expect(github.pulls[1]?.body).toContain(`reeve runs receipt ${long.id}`);
  });

  it("runs nothing that the repository names, and shows the token to nothing but the request", async () => {
    const { reeve, github, workspace, home } = await openWithGitHub();
    const real = join(git(workspace, "--exec-path").trim(), "git");
    const tools = scratchFolder();
    writeFiles(tools, {
      git: `#!/bin/sh\necho "$@" >> ${tools}/argv\nexec ${real} "$@"\n`,
      "pre-push": `#!/bin/sh\ntouch ${tools}/ran\n`,
    });
    for (const name of ["git", "pre-push"]) chmodSync(join(tools, name), 0o755);
    const other = await startGitHub();
    const { id, propose } = await finishedRun(reeve);
    for (const key of [
      "credential.helper",
      "core.askPass",
      "core.fsmonitor",
      "core.alternateRefsCommand",
      "gpg.program",
    ])
      git(workspace, "config", key, join(tools, "pre-push"));
    git(workspace, "config", "core.hooksPath", tools);
    git(workspace, "config", "commit.gpgsign", "true");
    git(workspace, "config", `url.${other.url}.pushInsteadOf`, github.url);
    withEnv({ PATH: `${tools}:${process.env.PATH}` });
    github.fail(/git-upload-pack/, () => ({
      status: 302,
      headers: { location: `${other.url}/acme/shop.git/info/refs` },
    }));
    await refused(propose(), "failed", /302/);
    await propose();
    await reeve.runs.undo({ id });

    expect([existsSync(join(tools, "ran")), other.requests]).toEqual([false, []]);
    expect(readFileSync(join(tools, "argv"), "utf8")).toContain(" push ");
    const files = [home, workspace, tools]
      .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, String(name))))
      .filter((path) => statSync(path).isFile());
    expect(files.filter((path) => [TOKEN, BASIC].some((secret) => readFileSync(path).includes(secret)))).toEqual([]);
  });
});

describe("undoing a pull request", () => {
  it("closes it and deletes its branch, after which another can be opened", async () => {
    const { reeve, github } = await openWithGitHub();
    const { id, propose } = await finishedRun(reeve);
    await propose();
    github.fail(PUSHING, () => ({ status: 500 }));
    await refused(reeve.runs.undo({ id }), "failed", /Could not push/);
    expect((await reeve.runs.undo({ id })).actions).toEqual(["apply"]);
    expect(github.tip(`reeve/${id}`)).toBeUndefined();
    github.fail(OPENING, () => "drop");
    await refused(propose(), "failed");
    expect((await propose()).delivered).toMatchObject({ number: 1002 });
    expect(github.pulls.map(({ state }) => state)).toEqual(["closed", "open"]);
  });

  it("refuses a merged one, and keeps a branch that someone added to", async () => {
    const { reeve, github } = await openWithGitHub();
    const { id, propose } = await finishedRun(reeve);
    await propose({ branch: "work" });
    Object.assign(github.pulls[0] ?? {}, { merged_at: "2026-01-01T00:00:00Z" });
    await refused(reeve.runs.undo({ id }), "conflict", /has been merged/);
    Object.assign(github.pulls[0] ?? {}, { merged_at: null });
    const theirs = git(github.bare, "commit-tree", "-p", "work", "-m", "More", "work^{tree}").trim();
    git(github.bare, "branch", "-f", "work", theirs);
    await reeve.runs.undo({ id });
    expect([github.pulls[0]?.state, github.tip("work")]).toEqual(["closed", theirs]);
  });
});

describe("a GitHub that fails", () => {
  it("never keeps the result from being applied another way", async () => {
    const { reeve, github, read } = await openWithGitHub();
    const { id, propose } = await finishedRun(reeve);
    writeFiles(github.bare, { "hooks/pre-receive": "#!/bin/sh\necho GH013: Repository rule violations\nexit 1\n" });
    chmodSync(join(github.bare, "hooks/pre-receive"), 0o755);
    await refused(propose(), "failed", /GH013.*--output local_sync/s);
    chmodSync(join(github.bare, "hooks/pre-receive"), 0o644);
    github.fail(OPENING, () => invalid("Draft pull requests are not supported in this repository."));
    await refused(propose({ draft: true }), "failed", /HTTP 422.*Draft pull requests/);
    expect(github.tip(`reeve/${id}`)).toBeUndefined();
    github.stop();
    await refused(propose({ branch: "another" }), "failed", /ECONNREFUSED/);
    await reeve.runs.apply({ id });
    expect(read("b.txt")).toBe("two\n");
  });

  it("is not asked without a token or a remote", async () => {
    const { reeve, github } = await openWithGitHub({ env: {} });
    await refused((await finishedRun(reeve)).propose(), "invalid", /Set GH_ENTERPRISE_TOKEN to a token/);
    const alone = await openReeve({ config: github.config, env: github.env });
    await refused((await finishedRun(alone.reeve)).propose(), "invalid", /no git remote on 127/);
    expect(github.requests).toEqual([]);
  });
});

describe("who may push", () => {
  it("is bound by policy, whose asking the person's decision meets", async () => {
    const policy = { deny: ["github.push(base=main)", "github.close"], ask: ["github.push"] };
    const { reeve, github } = await openWithGitHub({ config: { policy } });
    const { id, propose } = await finishedRun(reeve);
    expect((await reeve.github.preview({ run: id })).denied).toContain("base=main");
    await refused(propose(), "denied", /Policy denies github.push.*base=main/);
    expect(github.sent(/\.git/)).toEqual([]);
    git(github.bare, "branch", "next", "main");
    await propose({ base: "next" });
    await refused(reeve.runs.undo({ id }), "denied", /github.close/);
    const steps = (await reeve.runs.events({ id })).flatMap(
      (event) => ("pullRequest" in event && event.pullRequest) || [],
    );
    const rules = [expect.stringContaining("github.push")];
    expect(steps).toMatchObject([{ step: "push", policy: rules }, { step: "open" }]);
  });

  it("is nobody of another org, and a member only in the project's own repository", async () => {
    signInGit();
    const github = await startGitHub();
    const home = scratchFolder({ "config.yaml": JSON.stringify(github.config) });
    const team = await openTeam({ home, env: github.env });
    const { id: project } = await team.host.projects.create({ name: "shop", folder: github.adopt(team.workspace) });
    const plan = { summary: "Add b", tasks: [writing("b.txt", "two\n")] };
    const finish = async ({ plans, runs }: typeof team.host, within: string) => {
      const draft = await plans.create({ plan, project: within });
      return runs.wait({ id: (await plans.approve({ id: draft.id, start: true })).id });
    };

    const outsider = await team.otherOwner();
    // Only the server's owner may name a loopback URL, so this stands for a public one.
    const url = `${github.url}/acme/shop.git`;
    const theirs = await team.as({ ...outsider.principal, onHost: true }).projects.create({ name: "theirs", url });
    await refused(outsider.github.import({ project: theirs.id }), "denied", /server's own org/);
    await refused(outsider.github.import({ project: theirs.id, repository: "acme/shop" }), "denied");
    const run = await finish(outsider, theirs.id);
    expect(run.failure?.message).toContain("Cannot fetch");
    await refused(outsider.github.preview({ run: run.id }), "denied", /server's own org/);
    expect(github.requests.filter(({ headers }) => headers.authorization)).toEqual([]);

    const { id } = await finish(team.host, project);
    const [member, viewer] = [await team.join("member", "member"), await team.join("viewer", "viewer")];
    await refused(outsider.runs.apply({ id, output: "pull_request" }), "not_found");
    await refused(viewer.runs.apply({ id, output: "pull_request" }), "denied");
    await refused(member.github.import({ repository: "acme/payroll" }), "denied", /other than the project's/);
    await refused(member.runs.apply({ id, output: "pull_request", repository: "acme/payroll" }), "denied");
    await member.runs.apply({ id, output: "pull_request" });
    expect(github.pulls).toHaveLength(1);
  });
});
