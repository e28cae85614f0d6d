import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { overHttp, serveProject, WRITE_PLAN } from "../mcp-server/support.ts";
import { hasBrowser, openConsole } from "../support/browser.ts";
import { openCli } from "../support/cli.ts";
import { startModelServer } from "../support/model-server.ts";
import { hasTerminal } from "../support/programs.ts";
import { git, writeFiles } from "../support/scratch.ts";
import { invalid, startGitHub, TOKEN } from "./github-server.ts";
import { finishedRun, OPENING } from "./support.ts";

const manual = readFileSync(join(import.meta.dirname, "../../docs/github.md"), "utf8");
const example = (/```sh\n(.*?)\n```/s.exec(manual)?.[1] ?? "")
  .split("\n")
  .map((line) => [...line.matchAll(/"(.*?)"|\S+/g)].map(([word, quoted]) => quoted ?? word).slice(1));

test.runIf(hasTerminal)("the manual's example goes from an issue to a pull request", async () => {
  const github = await startGitHub();
  github.issues.push({ title: "b.txt is missing", labels: ["bug"] }, { title: "An idea" });
  const model = await startModelServer(() => ({ calls: [{ name: "submit_plan", args: WRITE_PLAN }] }));
  const cli = openCli(undefined, {
    GITHUB_SERVER_URL: github.url,
    GITHUB_TOKEN: TOKEN,
    REEVE_MODEL: "compatible/loopback",
    REEVE_MODEL_URL: model.url,
  });
  github.adopt(cli.workspace);
  await cli.run("projects", "create", "shop", "--folder", cli.workspace);
  const [importing = [], running = []] = example;
  expect(await cli.run(...importing)).toMatchObject({ code: 0, stdout: "1 item created: SHOP-1\n" });

  const terminal = cli.inTerminal(...running);
  await terminal.onSeeing("Start this plan?", "y\n");
  await terminal.onSeeing("Push, and open this pull request?", "");
  expect(terminal.screen()).toContain(`into main of ${github.url}/acme/shop (private)`);
  expect(github.sent(/^POST/)).toEqual([]);
  await terminal.onSeeing("", "y\n");
  expect(await terminal.exit).toBe(0);
  expect(terminal.screen()).toContain(`${github.url}/acme/shop/pull/1001`);
  expect(github.pulls).toMatchObject([{ title: "Write b.txt", body: expect.stringContaining("Closes #1") }]);
  expect(git(cli.workspace, "status", "--porcelain")).toBe("");
});

test.runIf(hasTerminal)("the main job offers the user's files when GitHub is away", async () => {
  const github = await startGitHub();
  const cli = openCli({ "plan.json": JSON.stringify(WRITE_PLAN) }, github.env);
  writeFiles(cli.home, { "config.yaml": JSON.stringify(github.config) });
  github.adopt(cli.workspace);
  github.stop();
  const terminal = cli.inTerminal("run", "--file", "plan.json", "--output", "pull_request");
  await terminal.onSeeing("Start this plan?", "y\n");
  await terminal.onSeeing("Apply to your files?", "y\n");
  expect([await terminal.exit, cli.read("b.txt")]).toEqual([0, "two\n"]);
  expect(terminal.screen()).toContain("ECONNREFUSED");
});

test("an agent imports and previews over MCP, and only a person pushes, over REST", async () => {
  const github = await startGitHub();
  const server = await serveProject({ config: github.config, env: github.env });
  github.adopt(server.workspace);
  github.issues.push({ title: "One" });
  const { id } = await finishedRun(server.reeve);
  const agent = await overHttp(server, "?tools=all");
  expect(await agent.call("github_import")).toMatchObject({ created: 1 });
  expect(await agent.call("github_preview", { run: id })).toMatchObject({ base: "main" });
  expect(await agent.names()).not.toContain("runs_apply");

  expect((await server.api("/v1/github/import", { json: {} })).body).toMatchObject({ created: 0, unchanged: 1 });
  const { body } = await server.api(`/v1/runs/${id}/apply`, { json: { output: "pull_request" } });
  expect(body.delivered.url).toBe(`${github.url}/acme/shop/pull/1001`);
});

test.runIf(hasBrowser)("the console opens a pull request, links to it and closes it", async () => {
  const github = await startGitHub();
  const { page, client, workspace, axe, screenshot } = await openConsole({ config: github.config, env: github.env });
  github.adopt(workspace);
  git(workspace, "commit", "-q", "--allow-empty", "-m", "Unpushed");
  const { id } = await finishedRun(client);
  await page.goto(`/runs/${id}?tab=changes`);
  await page.getByRole("button", { name: "Open a pull request" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByText("That history is left out").waitFor();
  github.fail(OPENING, () => invalid("Not today"));
  await dialog.getByRole("button", { name: "Push and open" }).click();
  expect(await dialog.getByRole("alert").locator("code").textContent()).toBe(
    `reeve runs apply ${id} --output local_sync`,
  );
  await screenshot("pull-request-dialog");
  await axe();
  await dialog.getByRole("button", { name: "Push and open" }).click();
  const link = page.getByRole("link", { name: "acme/shop#1001" });
  expect(await link.getAttribute("href")).toBe(`${github.url}/acme/shop/pull/1001`);
  await screenshot("pull-request");
  await axe();

  await page.getByRole("button", { name: "Undo" }).click();
  await page.getByRole("button", { name: "Undo" }).last().click();
  await link.waitFor({ state: "detached" });
  expect(github.pulls).toMatchObject([{ state: "closed" }]);
});
