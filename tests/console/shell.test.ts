import { describe, expect, it } from "vitest";
import { hasBrowser, openConsole } from "../support/browser.ts";
import { ask, byTurn, call } from "../support/reeve.ts";

const project = "shop";

describe.skipIf(!hasBrowser)("the console's shell", () => {
  it("has shortcuts, none of which fires while typing", async () => {
    const { page, client, axe, screenshot } = await openConsole();
    for (const title of ["Round refunds", "Retry webhooks"]) await client.items.create({ project, title });
    const { keyboard } = page;
    const dialog = page.getByRole("dialog");
    const focused = () => page.locator(":focus").textContent();
    await page.getByText("Retry webhooks").waitFor();

    for (const [key, title] of [
      ["j", "Round refunds"],
      ["j", "Retry webhooks"],
      ["k", "Round refunds"],
    ] as const) {
      await keyboard.press(key);
      expect(await focused()).toContain(title);
    }
    for (const [key, name] of [
      ["Enter", "SHOP-1"],
      ["?", "Keyboard shortcuts"],
      ["c", "New item"],
    ] as const) {
      await keyboard.press(key);
      await page.getByRole("dialog", { name }).waitFor();
      await keyboard.press("Escape");
      await dialog.waitFor({ state: "detached" });
      await expect.poll(focused).toContain("Round refunds");
    }

    await keyboard.press("/");
    await keyboard.type("cjk?/");
    await keyboard.press("Control+k");
    expect([await page.getByRole("searchbox").inputValue(), await dialog.count()]).toEqual(["cjk?/", 0]);
    await page.getByRole("button", { name: "Clear filters" }).click();

    await keyboard.press("ControlOrMeta+k");
    await dialog.getByRole("textbox").pressSequentially("webhooks");
    await dialog.getByRole("menuitem", { name: /SHOP-2/ }).waitFor();
    await screenshot("palette");
    await axe();
    await keyboard.press("Enter");
    await page.waitForURL("/board/SHOP-2");
  });

  it("says when the server is out of reach, recovers, and signs out", async () => {
    const { page, client, axe, screenshot } = await openConsole();
    await client.items.create({ project, title: "Round refunds" });
    await page.getByText("Round refunds").waitFor();
    const notice = page.getByText("What you see may be out of date");
    await page.context().setOffline(true);
    await notice.waitFor();
    expect(await page.getByText("Round refunds").isVisible()).toBe(true);
    await screenshot("offline");
    await client.items.create({ project, title: "Retry webhooks" });
    await page.context().setOffline(false);
    await notice.waitFor({ state: "detached" });
    await page.getByText("Retry webhooks").waitFor();

    await page.getByRole("button", { name: "Sign out" }).click();
    await page.waitForURL("/sign-in");
    await page.goto("/board");
    await page.getByRole("heading", { name: "Sign in to Reeve" }).waitFor();
    await page.goto("/sign-in#spent");
    await page.getByRole("alert").waitFor();
    await screenshot("sign-in");
    await axe();
  });

  it("offers a viewer no action that they may not take, on any page", async () => {
    const { client, signInAs } = await openConsole({
      script: byTurn(call("write_file", { path: "b.txt", content: "two" })),
    });
    const item = await client.items.create({ project, title: "Round refunds" });
    const run = await ask(client, "Write b.txt");
    const plan = await client.plans.create({ plan: { summary: "Read", tasks: [{ id: "read", goal: "Read a.txt" }] } });
    const behavior = await client.behaviors.create({
      name: "round",
      description: "Refunds",
      instruction: "Round to even.",
    });
    const agent = await client.agents.create({ name: "migrator", description: "Schemas", prompt: "Migrate." });
    const entry = await client.memory.add({ text: "Prices are in cents." });
    expect(run.status).toBe("needs_approval");

    const page = await signInAs("viewer");
    const refused: string[] = [];
    page.on("response", (response) => response.status() === 403 && refused.push(response.url()));
    await page.getByText("Round refunds").press("Shift+ArrowRight");
    await page.keyboard.press("c");
    expect(await page.getByRole("dialog").count()).toBe(0);

    const pages = await page
      .locator("nav[aria-label=Pages] a")
      .evaluateAll((all) => all.map((a) => a.getAttribute("href")));
    const things = { board: item, runs: run, plans: plan, behaviors: behavior, agents: agent, memory: entry };
    const changes =
      /^(new|add|create|edit|adapt|delete|remove|save|send|comment|attach|plan |approve|allow|deny|reject|revise|discard|apply|undo|decide|answer|steer|pause|resume|retry|cancel|publish|archive|deprecate|release|forget|invite|revoke|confirm|ask|wait for)/i;
    const offered: string[] = [];
    for (const path of [...pages, "/board?new", ...Object.entries(things).map(([kind, { id }]) => `/${kind}/${id}`)]) {
      await page.evaluate(`history.pushState(null, "", ${JSON.stringify(path)})`);
      await page.locator("h1").first().waitFor({ state: "attached" });
      await expect.poll(() => page.locator(".loading").count(), { timeout: 20_000 }).toBe(0);
      const names = await page
        .locator(":is(main, [role=dialog]) :is(button, .button)")
        .evaluateAll((all) => all.map((button) => button.getAttribute("aria-label") ?? button.textContent ?? ""));
      offered.push(...names.filter((name) => changes.test(name.trim())).map((name) => `${path}: ${name}`));
    }
    expect({ offered, refused }).toEqual({ offered: [], refused: [] });

    await page.goto("/audit");
    await page.getByRole("heading", { name: "Name a run or a plan" }).waitFor();
    expect(await page.getByRole("button", { name: "Export" }).count()).toBe(0);
    await page.getByLabel("Run, plan or item").fill(run.id);
    await page.getByRole("link", { name: "run:create Write b.txt" }).waitFor();
  });
});
