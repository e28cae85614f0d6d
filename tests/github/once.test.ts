import { describe, expect, it } from "vitest";
import { openCli } from "../support/cli.ts";
import { ask, byTurn, call, settled } from "../support/reeve.ts";
import { git, writeFiles } from "../support/scratch.ts";
import { refused } from "../team/team.ts";
import { type Answer, startGitHub } from "./github-server.ts";
import { finishedRun, OPENING, openWithGitHub, PUSHING, writing } from "./support.ts";

const LOOKING = /^GET .*\/pulls\?/;

describe("one pull request at most", () => {
  it.each([
    ["is lost", "drop" as const],
    ["is a 502", { status: 502 }],
  ])("when it is opened and the answer %s", async (_, answer) => {
    const { reeve, github } = await openWithGitHub();
    github.fail(OPENING, (serve) => serve().then(() => answer));
    expect((await (await finishedRun(reeve)).propose()).delivered).toMatchObject({ number: 1001 });
    expect(github.sent(OPENING)).toHaveLength(1);
  });

  it("when the lost request lands late, whatever is asked for next", async () => {
    const { reeve, github } = await openWithGitHub();
    const { id, propose } = await finishedRun(reeve);
    let land: () => Promise<Answer>;
    github.fail(OPENING, (serve) => {
      land = serve;
      return "drop";
    });
    await refused(propose({ branch: "first" }), "failed", /never makes a second/);
    expect(github.sent(OPENING)).toHaveLength(1);
    await reeve.runs.apply({ id });
    await reeve.runs.undo({ id });
    await refused(propose({ branch: "second" }), "conflict", /may have opened a pull request from first/);
    github.fail(OPENING, (serve) => land().then(serve));
    expect((await propose()).delivered).toMatchObject({ number: 1001, branch: "first" });
    expect(github.pulls).toHaveLength(1);
  });

  it("when it was merged, and its branch deleted, before Reeve heard of it", async () => {
    const { reeve, github } = await openWithGitHub();
    const { id, propose } = await finishedRun(reeve);
    github.fail(OPENING, (serve) => serve().then(() => "drop"));
    github.fail(LOOKING, () => ({ status: 401 }));
    await refused(propose(), "failed");
    Object.assign(github.pulls[0] ?? {}, { state: "closed", merged_at: "2026-01-01T00:00:00Z", body: "Edited" });
    git(github.bare, "branch", "-D", `reeve/${id}`);
    expect((await propose()).delivered).toMatchObject({ number: 1001 });
    expect([github.pulls.length, github.tip(`reeve/${id}`)]).toEqual([1, undefined]);
  });

  it("when another pass changes the result after an answer was lost", async () => {
    const write = (content: string) => call("write_file", { path: "b.txt", content });
    const script = byTurn(write("first\n"), "Done.", write("second\n"), "Done.");
    const { reeve, github } = await openWithGitHub({ script, config: { policy: { allow: ["write_file"] } } });
    const { id } = await ask(reeve);
    github.fail(OPENING, (serve) => serve().then(() => "drop"));
    github.fail(LOOKING, () => ({ status: 401 }));
    await refused(reeve.runs.apply({ id, output: "pull_request" }), "failed");
    await settled(reeve, reeve.runs.revise({ id, feedback: "Say second" }));
    await reeve.runs.apply({ id, output: "pull_request" });
    expect(git(github.bare, "show", `reeve/${id}:b.txt`)).toBe("second\n");
    expect(github.pulls).toMatchObject([{ body: expect.stringContaining(github.tip(`reeve/${id}`) ?? "none") }]);
  });

  it("after a rate limit, which is waited out before looking and asking again", async () => {
    const { reeve, github } = await openWithGitHub();
    github.fail(OPENING, () => ({
      status: 403,
      json: { message: "secondary rate limit" },
      headers: { "retry-after": "1" },
    }));
    await (await finishedRun(reeve)).propose();
    expect(github.sent(/pulls/).map(({ method }) => method)).toEqual(["POST", "GET", "POST"]);
    expect(github.pulls).toHaveLength(1);
  });

  it("when two people apply at once", async () => {
    const { reeve, github } = await openWithGitHub();
    const { propose } = await finishedRun(reeve);
    const results = await Promise.allSettled([propose({ branch: "one" }), propose({ branch: "two" })]);
    expect(results.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    expect(github.pulls).toHaveLength(1);
  });

  it("when the process is killed before and after each write", { timeout: 180_000 }, async () => {
    const github = await startGitHub();
    const cli = openCli(
      { "plan.json": JSON.stringify({ summary: "Add b", tasks: [writing("b.txt", "two\n")] }) },
      github.env,
    );
    writeFiles(cli.home, { "config.yaml": JSON.stringify({ ...github.config, output: "pull_request" }) });
    github.adopt(cli.workspace);
    const plan = (await cli.json("plan", "--file", "plan.json")).value;
    const { id } = (await cli.json("plans", "approve", plan.id, "--start")).value;

    async function killedAt(verb: string, pattern: RegExp, served: boolean) {
      const { child, done } = cli.begin("runs", verb, id);
      github.fail(pattern, async (serve) => {
        if (served) await serve();
        child.kill("SIGKILL");
        await done;
        return { status: 500 };
      });
      expect(await done).toMatchObject({ code: null });
    }
    for (const pattern of [PUSHING, OPENING])
      for (const served of [false, true]) await killedAt("apply", pattern, served);
    const { code, value } = await cli.json("runs", "apply", id);
    expect([code, value.delivered.number, github.pulls.length]).toEqual([0, 1001, 1]);
    expect([github.sent(PUSHING).length, github.sent(OPENING).length]).toEqual([2, 2]);

    await killedAt("undo", /^PATCH/, true);
    expect((await cli.run("runs", "undo", id)).code).toBe(0);
    expect([github.pulls[0]?.state, github.tip(`reeve/${id}`)]).toEqual(["closed", undefined]);
    expect((await cli.run("audit", "verify")).code).toBe(0);
  });
});
