import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { describe, expect, it } from "vitest";
import type { Script, ScriptedTurn } from "../../src/testing.ts";
import { hasBrowser, openConsole } from "../support/browser.ts";
import { byTurn, call, execute } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";

const REFUNDS = `import { rates } from "./rates.js";

/** The amount to pay back, in cents. */
export function refund(order, returned) {
  const share = returned.quantity / order.quantity;
  const net = order.netCents * share;
  const tax = net * rates[order.country];
  return Math.round(net) + Math.round(tax);
}
`;
const ROUND = `/** Halves go to the even neighbour, so that many refunds add up without a bias. */
export function roundHalfEven(cents) {
  const nearest = Math.round(cents);
  const isHalf = Math.abs(cents % 1) === 0.5;
  return isHalf && nearest % 2 !== 0 ? nearest - 1 : nearest;
}
`;
const TEST = `import assert from "node:assert";
import { refund } from "../src/refunds.js";

const order = { quantity: 2, netCents: 1001, country: "CH" };
assert.equal(refund(order, { quantity: 1 }), 501);
`;
const files = {
  "package.json": '{ "type": "module" }\n',
  "src/rates.js": "export const rates = { CH: 0, DE: 0.19 };\n",
  "src/refunds.js": REFUNDS,
  "test/refunds.test.js": TEST,
};
const CHECK = "node test/refunds.test.js";
const edit = (path: string, from: string, to: string) => ({
  tool: "edit_file",
  input: { path, old_text: from, new_text: to },
});

const plan = (goal: string, write: string[]) => ({
  summary: "Round refunds half to even",
  tasks: [
    { id: "rates", tool: "read_file", params: { path: "src/rates.js" } },
    { id: "callers", tool: "search_files", params: { pattern: "Math.round" } },
    { id: "fix", agent: "engineer", goal, dependencies: ["rates", "callers"] },
    { id: "review", agent: "reviewer", goal: "Look over the new rounding.", dependencies: ["fix"] },
  ],
  grant: { write, budget: { usd: 2, turns: 40 } },
  checks: [CHECK],
});

const FIX: ScriptedTurn[] = [
  {
    text: "Both roundings are in `refund`, and both send halves up.",
    ...call("read_file", { path: "src/refunds.js" }),
  },
  {
    calls: [
      { tool: "write_file", input: { path: "src/round.js", content: ROUND } },
      edit("src/refunds.js", '"./rates.js";', '"./rates.js";\nimport { roundHalfEven } from "./round.js";'),
      edit("src/refunds.js", "Math.round(net) + Math.round(tax)", "roundHalfEven(net) + roundHalfEven(tax)"),
      edit("test/refunds.test.js", "501", "500"),
    ],
  },
  "Refunds now round half to even.",
];

const script: Script = ({ messages, tools }) => {
  const said = JSON.stringify(messages[0]);
  const turn = messages.filter(({ role }) => role === "assistant").length;
  const reply = (given: ScriptedTurn = "Done.") => ({
    ...(typeof given === "string" ? { text: given } : given),
    usage: { input: 6200, cachedInput: 0, output: 410 },
    usd: 0.031,
  });
  if (!tools.some(({ name }) => name === "submit_plan"))
    return reply(
      said.includes("Look over the new") ? "The rounding is right for positive and negative halves." : FIX[turn],
    );
  const submitted = said.includes("Keep to src")
    ? plan("Round the net and the tax half to even, and update the test.", ["src/**", "test/**"])
    : plan("Round the net and the tax half to even.", ["**"]);
  return reply(call("submit_plan", submitted));
};

async function tabTo(target: Locator) {
  await target.waitFor();
  for (let presses = 0; !(await target.evaluate((element) => element.matches(":focus"))); presses++) {
    expect(presses, `Tab never reached ${target}`).toBeLessThan(80);
    await target.page().keyboard.press("Tab");
  }
}

async function byKeyboard(target: Locator, key = "Enter") {
  await tabTo(target);
  await target.page().keyboard.press(key);
}

describe.skipIf(!hasBrowser)("the main path", () => {
  it("goes from an item to a plan, its revision, approval, the diff and apply, by keyboard alone", async () => {
    const { page, client, workspace, axe, screenshot } = await openConsole({ files, script });
    const button = (name: string | RegExp) => page.getByRole("button", { name });
    const link = (name: string | RegExp) => page.getByRole("link", { name });
    await client.items.create({
      project: "shop",
      title: "Round refunds half to even",
      description: "Halves always go up.",
    });
    await byKeyboard(link(/SHOP-1/));
    await byKeyboard(page.getByRole("dialog").getByRole("button", { name: /plan/i }));
    await page.waitForURL(/\/runs\//);
    await byKeyboard(link("Review the plan"));
    await page.getByRole("list", { name: "Risks" }).getByText("all over the project").waitFor();

    await byKeyboard(button("Revise"));
    await page.getByLabel("What should change?").waitFor();
    await page.keyboard.type("Keep to src and test, and update the test.");
    await page.keyboard.press("Control+Enter");
    await page.waitForURL(/\/runs\//);
    await byKeyboard(link("Review the plan"));
    await page.locator("[data-line=added] mark", { hasText: "update the test" }).waitFor();
    await screenshot("plan");
    await axe();

    await byKeyboard(button("Approve and start"));
    await page.locator("[data-run-state=completed]").waitFor();
    await byKeyboard(button(/edit_file test/));
    await page.getByText("grant.write").waitFor();
    await screenshot("run");
    await axe();

    await byKeyboard(link("Review changes"));
    const changed = page.getByRole("table", { name: "Changes to src/refunds.js" });
    await changed.waitFor();
    expect(await changed.locator("[data-line=added] mark").allTextContents()).toEqual([
      "roundHalfEven",
      "roundHalfEven",
    ]);
    await changed.locator(".hljs-keyword", { hasText: "return" }).first().waitFor();
    await page.getByText("Changes an existing test").waitFor();
    await screenshot("changes");
    await axe();
    const read = () => readFileSync(join(workspace, "src/refunds.js"), "utf8");
    expect(read()).toBe(REFUNDS);
    await byKeyboard(button("Apply to files"));
    await page.getByText("Applied 3 files.").waitFor();
    expect(read()).toContain("roundHalfEven(net)");

    await byKeyboard(page.getByRole("tab", { name: /Changes/ }), "ArrowRight");
    await page.getByText("Why this agent").first().waitFor();
    await screenshot("agents");
    await page.keyboard.press("ArrowRight");
    const saved = page.waitForEvent("download");
    await byKeyboard(button("Download the receipt"));
    expect(await client.system.verify({ file: await (await saved).path() })).toMatchObject({ status: "sound" });
    await screenshot("receipt");
    await axe();

    // A link to any tab is someone's first load.
    for (const [tab, drawn] of [
      ["changes", ".hljs-keyword"],
      ["activity", ".timeline .prose"],
    ]) {
      await page.goto(`${new URL(page.url()).pathname}?tab=${tab}`);
      await page.locator(drawn).first().waitFor();
      const sizes = await page.evaluate<number[]>(
        "performance.getEntriesByType('resource').filter(({ name }) => name.endsWith('.js')).map((script) => script.encodedBodySize)",
      );
      const bytes = sizes.reduce((sum, size) => sum + size);
      expect(bytes, tab).toBeGreaterThan(100_000);
      expect(bytes, tab).toBeLessThan(250_000);
    }
  }, 180_000);

  it("never approves a version that was not read, and waits for a second person where two are needed", async () => {
    const { page, client, signInAs } = await openConsole();
    await client.projects.update({ id: "shop", approvers: 2 });
    const writing = (content: string) => ({
      summary: "Write b",
      tasks: [{ id: "w", tool: "write_file", params: { path: "b.txt", content } }],
    });
    const { id } = await client.plans.create({ plan: writing("first"), project: "shop" });
    await page.goto(`/plans/${id}`);
    await page.waitForURL(/version=1/);
    await client.plans.revise({ id, plan: writing("second") });
    await page.getByText("Version 1 is stale").waitFor();
    expect(await page.getByRole("button", { name: /Approve/ }).count()).toBe(0);

    await page.getByRole("link", { name: "Review version 2" }).click();
    await page.getByRole("button", { name: "Approve", exact: true }).click();
    await page.getByText("1 of the 2 people needed").waitFor();
    expect(await page.getByRole("button", { name: /Approve|Start/ }).count()).toBe(0);
    const second = await signInAs("admin");
    await second.goto(`/plans/${id}`);
    await second.getByRole("button", { name: "Approve and start" }).click();
    await second.locator("[data-run-state=completed]").waitFor();
    expect((await client.plans.show({ id })).approval).toMatchObject({ version: 2, by: "a-admin" });
  }, 120_000);

  it("sends comments back for another pass, keeps hostile markup as text, and commits to a branch", async () => {
    const hostile = '<img src="/none" onerror="document.title=1"><script>document.title=1</script>';
    const write = (content: string) => call("write_file", { path: "page one.html", content });
    const { page, client, model, workspace, screenshot } = await openConsole({
      script: byTurn(
        write(`<h1>Sale</h1>\n${hostile}\u202e\n`),
        `Added ${hostile}`,
        write("<h1>Sale</h1>\n"),
        "Removed it.",
      ),
    });
    const { id } = await execute(client, [{ id: "page", goal: "Add the page." }], { grant: { write: ["*.html"] } });
    await page.goto(`/runs/${id}`);
    await page.getByText(hostile).first().waitFor();
    expect(await page.locator("main :is(img, script)").count()).toBe(0);
    await page.getByRole("tab", { name: /Changes/ }).click();
    await page.getByRole("cell", { name: `${hostile}<U+202E>` }).waitFor();
    expect(await page.locator("main :is(img, script)").count()).toBe(0);

    await page.getByRole("button", { name: "Comment on line 2" }).click();
    await page.getByLabel("Comment on page one.html, line 2").fill("Take this out.");
    await screenshot("comment");
    await page.getByRole("button", { name: "Keep comment" }).click();
    await page.reload();
    await page.getByRole("button", { name: "Request changes (1)" }).click();
    await page.getByLabel("What should change?").fill("No scripts.");
    await page.getByRole("button", { name: "Send back" }).click();
    await page.locator(".run-answer", { hasText: "Removed it." }).waitFor();
    expect(JSON.stringify(model.requests.at(-1)?.messages)).toMatch(/No scripts.*page one.html, line 2.*Take this out/);

    await page.getByRole("link", { name: "Review changes" }).click();
    const saved = page.waitForEvent("download");
    await page.getByRole("button", { name: "Download patch" }).click();
    expect(readFileSync(await (await saved).path(), "utf8")).toMatch(/@@\n\+<h1>Sale<\/h1>\n$/);
    await page.getByRole("button", { name: "Commit to a branch" }).click();
    await page.getByLabel("Branch", { exact: true }).fill("sale");
    await page.keyboard.press("Enter");
    await page.getByText(/Committed \w+ to sale/).waitFor();
    expect(execFileSync("git", ["show", "sale:page one.html"], { cwd: workspace, encoding: "utf8" })).toBe(
      "<h1>Sale</h1>\n",
    );
  }, 120_000);

  it("asks for consent where there is no sandbox, and sets changes outside the grant apart", async () => {
    const PATH = scratchFolder();
    for (const name of ["bash", "sh", "git", "seq", "grep"])
      symlinkSync(execFileSync("which", [name], { encoding: "utf8" }).trim(), join(PATH, name));
    const { page, client, workspace, axe, screenshot } = await openConsole({ env: { PATH } });
    const tasks = [
      { id: "bump", tool: "write_file", params: { path: "a.txt", content: "two\n" } },
      { id: "lock", tool: "run_command", params: { command: "seq 2000 > deps.lock" } },
    ];
    await client.plans.create({
      plan: {
        summary: "Bump the version",
        tasks,
        grant: { hosts: ["registry.example"] },
        checks: ["grep three a.txt"],
      },
    });
    await page.goto("/plans");
    await page.getByRole("link", { name: "Bump the version" }).waitFor();
    await screenshot("plans");
    await page.getByRole("link", { name: "Bump the version" }).click();
    await page.getByText("There is no sandbox here").waitFor();
    expect(await page.getByRole("button", { name: "Approve and start" }).isDisabled()).toBe(true);
    await screenshot("risks");
    await axe();
    await page.getByLabel(/I accept/).check();
    await page.getByRole("button", { name: "Approve and start" }).click();

    await page.getByRole("link", { name: "Review changes" }).click();
    await page.getByRole("tabpanel").getByText("Failed before the run").waitFor();
    await page.getByRole("button", { name: /deps.lock.*Large/, expanded: false }).waitFor();
    expect(await page.locator("main [data-variant=primary]").allTextContents()).toEqual(["Retry"]);
    await screenshot("outside");
    await page.getByRole("button", { name: "Apply to files" }).click();
    await page.getByText("Applied 1 file. Left out, as outside the grant: deps.lock.").waitFor();
    await page.getByRole("button", { name: "Undo" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Undo" }).click();
    await page.getByLabel(/Include these too/).check();
    expect(readFileSync(join(workspace, "a.txt"), "utf8")).toBe("one\n");
    await page.getByRole("button", { name: "Apply to files" }).click();
    await page.getByText("Applied 2 files.").waitFor();
  }, 120_000);
});
