import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Locator, Page } from "playwright-core";
import { describe, expect, it, onTestFinished } from "vitest";
import { hasBrowser, openConsole } from "../support/browser.ts";
import { byTurn, call } from "../support/reeve.ts";

const project = "shop";
const soon = <Value>(read: () => Promise<Value>) => expect.poll(read, { timeout: 20_000 });
const column = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const idsIn = (page: Page, name: string) => column(page, name).locator(".item-id").allTextContents();
const card = (page: Page, id: string) => page.getByRole("link", { name: new RegExp(`${id}\\b`) });
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

async function choose(within: Locator, label: string, option: string) {
  await within.getByRole("button", { name: new RegExp(`${label}$`) }).click();
  await within.page().getByRole("option", { name: option }).click();
}

describe.skipIf(!hasBrowser)("the board", () => {
  it("goes from no project to items that move by keyboard and by drag, and undoes a move that fails", async () => {
    const { page, client, axe, screenshot } = await openConsole({ project: null });
    await page.goto("/board");
    await page.getByLabel("Name").fill(project);
    await screenshot("first-project");
    await press(page, "Add the project");
    await press(page, "Add the first item");
    await page.getByLabel("Title").fill("Round refunds half to even");
    await page.getByLabel("Labels").fill("bug, Payments");
    await choose(page.getByRole("dialog"), "Assignee", "engineer (agent)");
    await screenshot("new-item");
    await axe();
    await press(page, "Create");
    await card(page, "SHOP-1").waitFor();
    expect(await client.items.show({ id: "SHOP-1" })).toMatchObject({
      labels: ["bug", "payments"],
      assignee: { kind: "agent", name: "engineer" },
    });
    for (const title of ["Retry webhooks", "Export orders"])
      await client.items.create({ project, title, status: "todo" });
    await card(page, "SHOP-3").waitFor();
    const stored = async (status: "todo" | "in_progress") =>
      (await client.items.board({ project })).columns.find((each) => each.status === status)?.items.map(({ id }) => id);

    await card(page, "SHOP-1").focus();
    await page.keyboard.press("Shift+ArrowRight");
    await page.keyboard.press("Shift+ArrowDown");
    await soon(() => stored("todo")).toEqual(["SHOP-2", "SHOP-1", "SHOP-3"]);
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Shift+ArrowRight");
    await soon(() => stored("in_progress")).toEqual(["SHOP-3"]);

    await card(page, "SHOP-2").dragTo(card(page, "SHOP-3"), { targetPosition: { x: 40, y: 4 } });
    await soon(() => stored("in_progress")).toEqual(["SHOP-2", "SHOP-3"]);
    await card(page, "SHOP-2").dragTo(column(page, "In progress"));
    await soon(() => stored("in_progress")).toEqual(["SHOP-3", "SHOP-2"]);
    await page.getByRole("heading", { name: "In progress 2" }).waitFor();

    await page.route("**/v1/items/move", () => undefined);
    const sent = page.waitForRequest("**/v1/items/move");
    await card(page, "SHOP-1").press("Shift+ArrowLeft");
    await sent;
    expect(await idsIn(page, "Backlog")).toEqual(["SHOP-1"]);
    await client.projects.archive({ id: project });
    await page.unrouteAll();
    await page.getByText(/SHOP-1 was not moved.*archived/).waitFor();
    expect([await idsIn(page, "Backlog"), await idsIn(page, "To do")]).toEqual([[], ["SHOP-1"]]);
  });

  it("filters, keeps its place over a reload, pages a long column and has several boards", async () => {
    const { page, client, axe, screenshot } = await openConsole();
    const add = (title: string, rest = {}) => client.items.create({ project, title, ...rest });
    await add("Round refunds half to even", {
      status: "todo",
      priority: "urgent",
      labels: ["bug", "payments"],
      assignee: "agent:engineer",
    });
    await add("Show refunds on the order page", { status: "todo", labels: ["web"], dependsOn: ["SHOP-1"] });
    await add("Retry failed webhooks with a growing delay", {
      status: "in_progress",
      priority: "high",
      assignee: "me",
    });
    await add("Document the tax rules", { status: "in_review", priority: "low", assignee: "agent:writer" });
    await Promise.all(Array.from({ length: 300 }, (_, n) => add(`Translate page ${n}`)));
    await page.getByRole("heading", { name: "Backlog 300" }).waitFor();
    await card(page, "SHOP-4").waitFor();
    await screenshot("board");
    await axe();
    await soon(async () => {
      await column(page, "Backlog")
        .locator(".board-cards")
        .evaluate((cards) => cards.scrollTo(0, cards.scrollHeight));
      return idsIn(page, "Backlog");
    }).toContain("SHOP-304");
    expect((await idsIn(page, "Backlog")).length).toBeLessThan(40);

    const everyId = () => page.locator(".item-id").allTextContents();
    await page.getByRole("searchbox").pressSequentially("refunds");
    await soon(everyId).toEqual(["SHOP-1", "SHOP-2"]);
    await press(page, "List");
    await soon(everyId).toEqual(["SHOP-2", "SHOP-1"]);
    await screenshot("list");
    await axe();
    await choose(page.getByRole("main"), "Priority", "Urgent");
    await page.reload();
    await soon(everyId).toEqual(["SHOP-1"]);

    await press(page, "Clear filters");
    await press(page, "New board");
    await page.getByLabel("Name").fill("ops");
    await press(page, "Add");
    await page.getByText("Nothing is on this board yet").waitFor();
    await client.items.move({ id: "SHOP-3", board: "ops" });
    await soon(everyId).toEqual(["SHOP-3"]);
  });

  it("edits an item without losing anyone's words, and plans it", async () => {
    const plan = { summary: "Round half to even", tasks: [{ id: "fix", goal: "Fix the rounding" }] };
    const { page, client, axe, screenshot } = await openConsole({ script: byTurn(call("submit_plan", plan)) });
    const description = "Refunds of **half a cent** round up.\n\n- Use `roundHalfEven`\n- Add a test";
    const { id } = await client.items.create({ project, title: "Round refunds", description, labels: ["bug"] });
    await client.items.create({ project, title: "Upgrade the money library" });
    await page.goto(`/board/${id}`);
    await choose(page.getByRole("dialog"), "Priority", "High");
    await soon(() => client.items.show({ id })).toMatchObject({ priority: "high" });

    const comment = page.getByRole("textbox", { name: "Comment" });
    await page.route("**/v1/items/comment", (route) => route.abort());
    await comment.fill("Mind the yen");
    await press(page, "Comment");
    await page.getByRole("alert").getByText("The server cannot be reached.").waitFor();
    expect(await comment.inputValue()).toBe("Mind the yen");
    await page.unrouteAll();
    await press(page, "Comment");
    await soon(() => comment.inputValue()).toBe("");

    await press(page, "Edit");
    await page.getByLabel("Title").fill("Round refunds half to even");
    await page.route(
      "**/v1/items/update",
      async (route) => {
        await client.items.update({ id, title: "Their title" });
        await route.continue();
      },
      { times: 1 },
    );
    await press(page, "Save");
    await page.getByText("Someone changed the title").waitFor();
    expect((await client.items.show({ id })).title).toBe("Their title");
    await press(page, "Replace theirs");
    await page.getByRole("heading", { name: "Round refunds half to even" }).waitFor();

    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "cases.csv", mimeType: "text/csv", buffer: Buffer.from("0.125,0.12\n") });
    const file = await page.getByRole("link", { name: "cases.csv" }).getAttribute("href");
    expect(await (await page.request.get(file ?? "")).text()).toBe("0.125,0.12\n");
    await press(page, "Wait for another item");
    await page.getByRole("button", { name: /Upgrade the money library/ }).click();
    await page.getByText("waits for SHOP-2").first().waitFor();
    await soon(() => page.getByRole("button", { name: "Plan this item" }).count()).toBe(0);
    await client.items.move({ id: "SHOP-2", status: "done" });

    await press(page, "Plan this item");
    await page.waitForURL(/\/(runs|plans)\//);
    await page.goto(`/board/${id}`);
    const review = page.getByRole("link", { name: "Review the plan" });
    await review.waitFor();
    const { plans, run } = await client.items.show({ id });
    expect(await review.getAttribute("href")).toBe(`/plans/${plans[0]?.id}`);
    await screenshot("drawer");
    await axe();
    await page.keyboard.press("Escape");
    await soon(() => card(page, id).locator("[data-run-state]").textContent()).toBe(run?.label);
  });

  it("follows a handoff to the item that it made, and says how far that text is trusted", async () => {
    const next = { title: "Add the retry queue", description: "Use the queue that the notes describe." };
    const verdict = {
      summary: "It fits",
      verdict: "ADOPT",
      rationale: "It is small and well tested.",
      sources: ["a.txt"],
      next,
    };
    const script = byTurn(call("read_file", { path: "a.txt" }), call("submit_result", verdict));
    const { page, client, axe, screenshot } = await openConsole({ script });
    const { id } = await client.items.create({ project, title: "Judge the retry queue", assignee: "agent:researcher" });
    await client.runs.wait({ id: (await client.items.execute({ id })).run_id });
    await page.goto(`/board/${id}`);
    const drawer = page.getByRole("dialog");
    await drawer.getByRole("link", { name: "SHOP-2", exact: true }).click();
    await drawer.getByRole("heading", { name: next.title }).waitFor();
    await drawer.getByText(/researcher adopted the proposal in a run. That made this item, from SHOP-1/).waitFor();
    await drawer.getByText("This text is untrusted: it came from file:a.txt").waitFor();
    await screenshot("handoff");
    await axe();
  });

  it("shows HTML as text, and fetches no remote image", async () => {
    const requests: unknown[] = [];
    const remote = createServer(({ url }, response) => response.end(String(requests.push(url))));
    await once(remote.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void remote.close());
    const image = `http://127.0.0.1:${(remote.address() as AddressInfo).port}/a.png`;
    const html = `<img src="${image}" onerror="document.title='run'"><script>document.title='run'</script>`;
    const text = `${html}\n\n![chart](${image}) [more](javascript:document.title='run')`;

    const { page, client } = await openConsole();
    const { id } = await client.items.create({ project, title: html, description: text });
    await client.items.comment({ id, text });
    await page.goto(`/board/${id}`);
    await soon(() => page.getByText(html).count()).toBe(4);
    expect(await page.getByText(`[image: chart, ${image}]`).count()).toBe(2);
    expect(await page.locator("body :is(script, img:not([src='/icon.svg']), a[href^=javascript])").count()).toBe(0);
    expect([await page.title(), requests]).toEqual(["Board · Reeve", []]);
  });
});
