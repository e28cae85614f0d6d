import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { hasBrowser, openConsole } from "../support/browser.ts";
import { startModelServer } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";

const KEY = "sk-test-0123456789abcdef";

describe.skipIf(!hasBrowser)("the first run", { timeout: 180_000 }, () => {
  it("takes a person with no key through the tour, then connects a model with no restart", async () => {
    const home = join(scratchFolder(), "data");
    const { page, client, axe, screenshot, signInAs } = await openConsole({ project: null, home });
    const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
    await page.getByText("Connect a model").waitFor();
    await screenshot("start");
    await axe();

    await press("Start the tour");
    await page.getByRole("link", { name: /Make the failing test pass/ }).click();
    await press("Plan this item");
    await page.getByRole("link", { name: /Review the plan/ }).click();
    await page.getByText("node --test").first().waitFor();
    const consent = page.getByLabel(/with no sandbox/);
    if (await consent.isVisible()) await consent.check();
    await press("Approve and start");
    await page.getByRole("link", { name: "Review changes" }).click();
    await press("Apply to files");
    const { folder } = await client.setup.tour();
    await expect
      .poll(() => readFileSync(join(folder, "src/refund.js"), "utf8"), { timeout: 20_000 })
      .toContain("Math.round");

    const { url } = await startModelServer((_, { request }) =>
      request.headers.authorization === `Bearer ${KEY}`
        ? { text: "Ready" }
        : { status: 401, body: { error: { message: "Bad key" } } },
    );
    await page.goto("/start");
    await page.getByRole("button", { name: /Provider$/ }).click();
    await page.getByRole("option", { name: /Any server/ }).click();
    await page.getByLabel("Model", { exact: true }).fill("small");
    await page.getByLabel("URL").fill(url);
    await press("Test and connect");
    await page.getByText(/compatible\/small was not connected/).waitFor();
    await screenshot("start-refused");
    await page.getByLabel(/^Key/).fill(KEY);
    await press("Test and connect");
    await page.getByText("Agents use compatible/small").waitFor();
    const { id } = await client.runs.start({ task: "Are you there?" });
    expect(await client.runs.wait({ id })).toMatchObject({ answer: "Ready", models: ["compatible/small"] });

    const member = await signInAs("member");
    await member.goto("/start");
    await member.getByText("Agents use compatible/small").waitFor();
    expect(await member.getByRole("button", { name: /Change|New project/ }).count()).toBe(0);
  });
});
