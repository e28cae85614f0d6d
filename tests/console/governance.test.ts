import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { testServer } from "../mcp/support.ts";
import { hasBrowser, openConsole } from "../support/browser.ts";
import { byTurn, call, settled } from "../support/reeve.ts";

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const see = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();
const usage = { input: 42_000, cachedInput: 30_000, output: 900 };

describe.skipIf(!hasBrowser)("governance", { timeout: 180_000 }, () => {
  it("classifies tools, explains and tests policy, verifies the log and adds up usage", async () => {
    const { page, client, axe, screenshot } = await openConsole({
      script: byTurn({ ...call("read_file", { path: "a.txt" }), usage, usd: 0.25 }, { text: "One.", usage, usd: null }),
      config: {
        mcpServers: { mail: testServer().config, broken: { command: "reeve-test-absent" } },
        policy: { allow: ["run_command(npm test)"], deny: ["run_command(npm publish*)"] },
      },
    });
    const look = async (name: string) => {
      await screenshot(name);
      await axe();
    };
    const run = await settled(client, client.runs.start({ task: "Read a.txt" }));

    await page.goto("/tools");
    await see(page, /reeve-test-absent/);
    await look("tools");
    await page.getByRole("link", { name: /^mail\.look/ }).click();
    await see(page, /It only reads/);
    await look("tool");
    await press(page, "Confirm");
    await see(page, "mail.look is confirmed.");
    await page.goto("/tools/mail.send");
    await page.getByLabel(/destroy data/).check();
    await press(page, "Save classification");
    await see(page, "mail.send is classified.");
    expect(await client.tools.list({ server: "mail" })).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ name: "mail.send", destructive: true, confirmed: true }),
        expect.objectContaining({ name: "mail.look", effect: "read", confirmed: true }),
      ]),
    );

    await page.goto("/policy");
    await press(page, "New policy");
    await page.getByRole("textbox", { name: "Rules" }).fill("ask:\n  - mail.send\nnonsense: 1");
    await press(page, "Save");
    await page.getByRole("alert").filter({ hasText: "nonsense" }).waitFor();
    await page.getByRole("textbox", { name: "Rules" }).fill("ask:\n  - mail.send");
    await press(page, "Save");
    await see(page, "Project: shop");
    await look("policy");
    await page.getByRole("tab", { name: "Explain a call" }).click();
    await page.getByLabel("Tool", { exact: true }).fill("run_command");
    await page.getByLabel("Arguments").fill('{ "command": "npm publish" }');
    await press(page, "Explain");
    await page.reload();
    await see(page, /user: deny run_command\(npm publish\*\)/);
    await look("explain");
    await page.getByRole("tab", { name: "Test a draft" }).click();
    await page.getByLabel("Draft rules").fill("deny:\n  - read_file(a.txt)");
    await press(page, "Test the draft");
    await see(page, "1 of 1 call in 1 run would change.");
    await look("trial");

    const summaries = (await client.audit.list({ limit: 200 })).map(({ type, summary }) => `${type} ${summary}`);
    expect(summaries.filter((line) => /^\S+ $|\w=/.test(line))).toEqual([]);
    expect(summaries).toEqual(
      expect.arrayContaining([
        "run:phase Now executing.",
        'task:end "task" ended as completed.',
        "project:create Created the project shop.",
        "tool:confirm Confirmed tool mail.look (effect: read; trust: untrusted; destructive: no).",
      ]),
    );

    for (let number = 0; number < 50; number++) await client.items.create({ title: `Item ${number}` });
    await page.goto("/audit");
    await page.getByRole("link", { name: "Older" }).click();
    await see(page, "policy:set");
    await press(page, "Verify");
    await see(page, "The log is sound.");
    await look("audit");
    const saved = page.waitForEvent("download");
    await press(page, "Export");
    expect(await client.system.verify({ file: await (await saved).path() })).toMatchObject({ status: "sound" });
    await page.getByLabel("Event").fill("call:start");
    await expect.poll(() => page.locator("[data-row]").count(), { timeout: 20_000 }).toBe(1);
    await page.locator("[data-row]").click();
    await page.reload();
    await page.getByRole("dialog", { name: "call:start" }).getByRole("link", { name: run.id }).waitFor();
    await look("audit-record");

    await page.goto("/usage");
    await page.getByRole("img", { name: /^Cost by day. The most was \$0.25 \+ unpriced/ }).waitFor();
    await look("usage");
  });

  it("invites, shares, makes and revokes tokens, and shows a viewer nothing to press", async () => {
    const { page, client, api, axe, screenshot, signInAs, project } = await openConsole();
    const viewer = await signInAs("viewer");
    const secret = async () => (await page.getByRole("dialog").locator("pre").textContent()) ?? "";

    await page.goto("/team");
    await press(page, "Invite");
    await page.getByLabel("Name").fill("Release manager");
    await screenshot("invite");
    await press(page, "Make the link");
    expect(await secret()).toMatch(/\/sign-in#reeve_invite_/);
    await press(page, "Done");
    await see(page, "Release manager");
    expect(await page.content()).not.toContain("reeve_invite_");
    await press(page, "Edit a-viewer");
    await page.getByLabel(/Every project/).uncheck();
    await page.getByRole("checkbox", { name: "shop" }).check();
    await press(page, "Save");
    await page.getByRole("row", { name: /a-viewer.*shop/ }).waitFor();
    await screenshot("members");
    await axe();

    await page.getByRole("tab", { name: "Tokens" }).click();
    await press(page, "New token");
    await page.getByLabel("What it is for").fill("Nightly agent");
    await screenshot("new-token");
    await axe();
    await press(page, "Make the token");
    const token = await secret();
    expect((await api("/v1/account/me", { token })).body.scopes).toEqual(["read", "work"]);
    await press(page, "Done");
    await screenshot("tokens");
    await press(page, "Revoke Nightly agent");
    await press(page, "Revoke");
    await see(page, "The token no longer works.");
    expect((await api("/v1/account/me", { token })).status).toBe(401);

    await page.getByRole("tab", { name: "Projects" }).click();
    await press(page, "Settings: shop");
    await page.getByLabel(/Two different people/).check();
    await press(page, "Save");
    await see(page, "Two people");
    await screenshot("projects");
    expect((await client.projects.show({ id: project?.id })).approvers).toBe(2);

    await client.chat.send({ id: (await client.chat.open({ project: "shop" })).id, text: "/work-item Round refunds" });
    for (const [path, shown] of [
      ["/team", "a-viewer"],
      ["/team/tokens", "No tokens"],
      ["/team/projects", "Two people"],
      ["/policy", "No stored policies"],
      ["/tools", "read_file"],
      ["/chat", "Not started"],
    ] as const) {
      await viewer.goto(path);
      await viewer.locator("main").getByText(shown).first().waitFor();
      expect(await viewer.locator("main").getByRole("button").allTextContents(), path).toEqual([]);
    }
  });
});
