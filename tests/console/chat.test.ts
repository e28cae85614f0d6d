import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import type { Model } from "../../src/domain/ports/model.ts";
import { FAILING_TEST, TOUR_FILES, tourModel } from "../../src/domain/tour.ts";
import { scriptedModel } from "../../src/testing.ts";
import { hasBrowser, openConsole } from "../support/browser.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const box = (page: Page) => page.getByRole("textbox", { name: "Message" });

async function say(page: Page, text: string) {
  await box(page).fill(text);
  await press(page, "Send");
}

describe.skipIf(!hasBrowser)("chat", { timeout: 180_000 }, () => {
  it("goes from an item to a plan, its approval, the diff and the applied change", async () => {
    const model = tourModel([FAILING_TEST], () => undefined);
    const { page, workspace, axe, screenshot } = await openConsole({ model, files: TOUR_FILES });
    const code = () => readFileSync(join(workspace, "src/refund.js"), "utf8");
    await page.goto("/chat");
    await page.getByText("No messages yet").waitFor();
    await box(page).pressSequentially("/");
    await page.keyboard.press("ArrowDown");
    await screenshot("chat-presets");
    await axe();
    await page.keyboard.press("Enter");
    expect(await box(page).inputValue()).toBe("/work-item ");
    await page.keyboard.type(FAILING_TEST.title);
    await page.keyboard.press("Enter");

    await press(page, "Plan this item");
    const plan = page.locator("[data-card=plan]");
    await plan.getByText("src/**").first().waitFor();
    await plan.getByText("node --test").first().waitFor();
    await screenshot("chat-plan");
    await axe();
    const consent = plan.getByLabel(/with no sandbox/);
    if (await consent.isVisible()) await consent.check();
    await press(page, "Approve and start");
    await page.waitForURL(/\/runs\//);
    await page.goBack();
    const review = plan.getByRole("link", { name: "Review changes" });
    await review.waitFor();
    await screenshot("chat-run");
    await review.click();
    await page.locator("main").getByText("round(priceCents").first().waitFor();
    expect(code()).toContain("Math.floor");
    await press(page, "Apply to files");
    await expect.poll(code, { timeout: 20_000 }).toContain("Math.round");
  });

  it("streams answers as text, keeps a failed message, shows images, clarifies, and asks before it invites", async () => {
    const text = "Nothing is waiting. <img src=x onerror=alert(1)> ![chart](/chart.png)";
    const whole = scriptedModel(() => text);
    let finish = () => {};
    const held = new Promise<void>((resolve) => {
      finish = resolve;
    });
    const model: Model = {
      name: whole.name,
      async respond(request, options) {
        options.onText(`Let me see what is waiting for you. ${" ".repeat(200)}`);
        await held;
        return whole.respond(request, options);
      },
    };
    const { page, client, axe, screenshot } = await openConsole({ model });
    await page.goto("/chat");
    await page.getByText("No messages yet").waitFor();
    await press(page, "New conversation");
    await page.getByRole("button", { name: /Kind$/ }).click();
    await page.getByRole("option", { name: /A group/ }).click();
    await page.getByLabel("Title").fill("Release");
    await screenshot("chat-new");
    await press(page, "Open");
    await page.getByRole("heading", { name: "Release", level: 1 }).waitFor();
    await press(page, "People and agents");
    await page.getByRole("checkbox", { name: "engineer" }).check();
    await press(page, "Save");
    await expect
      .poll(() => client.chat.list({ kind: "group" }), { timeout: 20_000 })
      .toMatchObject([{ agents: ["engineer"] }]);

    await page.goto("/chat?project=shop");
    await page.getByText("No messages yet").waitFor();
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "dot.png", mimeType: "image/png", buffer: Buffer.from(PIXEL, "base64") });
    await page.getByRole("button", { name: "Remove dot.png" }).waitFor();
    await page.route("**/v1/chat/send", (route) => route.abort(), { times: 1 });
    await say(page, "What is waiting?");
    await page.getByRole("alert").filter({ hasText: "cannot be reached" }).waitFor();
    expect(await box(page).inputValue()).toBe("What is waiting?");
    await press(page, "Send");
    await page.locator("[data-writing]").getByText("Let me see").waitFor();
    finish();
    await page.locator("[data-writing]").waitFor({ state: "detached" });
    await page.getByText(/<img src=x onerror=alert\(1\)>/).waitFor();
    const image = page.locator(".message .stack img");
    expect(await image.getAttribute("alt")).toBe("dot.png");
    await expect.poll(() => image.evaluate((element) => Reflect.get(element, "naturalWidth"))).toBe(1);

    await say(page, "/invite tester");
    await page.locator("[data-card=proposal]").waitFor();
    await screenshot("chat-proposal");
    await axe();
    expect(await client.invites.list()).toEqual([]);
    await press(page, "Approve");
    await page
      .getByRole("dialog")
      .getByText(/sign-in#reeve_invite_/)
      .waitFor();
    await press(page, "Done");
    await say(page, "/invite another");
    await press(page, "Decline");
    await page
      .getByText(/^Declined by/)
      .first()
      .waitFor();
    expect(await client.invites.list()).toMatchObject([{ name: "tester" }]);

    await client.projects.create({ name: "site" });
    await page.goto("/chat");
    await say(page, "/work-item Rotate the keys");
    await page.getByRole("log").getByRole("button", { name: /site/ }).click();
    await page.locator("[data-card=work_item]").getByText("SITE-1").waitFor();
    expect(await page.locator(".message-choice").count()).toBe(0);
  });
});
