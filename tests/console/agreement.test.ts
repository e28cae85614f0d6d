import { once } from "node:events";
import type { Locator } from "playwright-core";
import { describe, expect, it } from "vitest";
import { RUN_STATUSES, type RunStatus } from "../../src/domain/execution-control.ts";
import { ModelError } from "../../src/domain/ports/model.ts";
import type { Script } from "../../src/testing.ts";
import { hasBrowser, openConsole } from "../support/browser.ts";
import { call } from "../support/reeve.ts";

const soon = <Value>(read: () => Promise<Value>) => expect.poll(read, { timeout: 20_000 });

const script: Script = async ({ messages: [first] }, signal) => {
  // The conversation so far comes before the task.
  const task = first?.role === "user" ? first.text.match(/Become \w+/g)?.at(-1) : undefined;
  const wants = (status: RunStatus) => task === `Become ${status}`;
  if (wants("needs_clarification")) return call("ask_user", { question: "Which currency?" });
  if (wants("needs_approval")) return call("write_file", { path: "b.txt", content: "two\n" });
  if (wants("failed")) throw new ModelError("rejected", "The model refused.");
  if (!wants("completed")) await once(signal, "abort");
  return "Done.";
};

async function shownIn(place: Locator) {
  const badge = place.locator("[data-run-state]").first();
  const buttons = await place.locator("[data-run-action]").all();
  return {
    status: await badge.getAttribute("data-run-state"),
    label: await badge.textContent(),
    actions: (await Promise.all(buttons.map((button) => button.getAttribute("data-run-action")))).sort(),
  };
}

describe.skipIf(!hasBrowser)("the board card, the drawer and the chat cards", { timeout: 180_000 }, () => {
  it("agree with the execution-control model in every run state", async () => {
    // With room for one run, the last to start stays queued behind the one that is running.
    const { page, client, axe, screenshot } = await openConsole({
      script,
      dispatch: "queue",
      worker: { concurrency: 1 },
    });
    const last: RunStatus[] = ["running", "queued"];
    const { id: room } = await client.chat.open({ project: "shop" });
    const runs = [];
    for (const status of [...RUN_STATUSES.filter((each) => !last.includes(each)), ...last]) {
      await client.chat.send({ id: room, text: `/work-item Become ${status}` });
      const item: string = `SHOP-${runs.length + 1}`;
      const { replies } = await client.chat.send({ id: room, text: `/run ${item}` });
      const approval = replies[0]?.structured_payload.approval;
      if (approval) await client.chat.decide({ id: approval.id, decision: "approve" });
      const id = (await client.items.show({ id: item })).run?.id ?? "";
      if (status === "paused") await client.runs.pause({ id });
      if (status === "cancelled") await client.runs.cancel({ id });
      await soon(async () => (await client.runs.show({ id })).status).toBe(status);
      const { label, actions } = await client.runs.show({ id });
      runs.push({ item, id, expected: { status, label, actions: [...actions].sort() } });
    }

    await page.goto("/board");
    for (const { item, expected } of runs) {
      const card = page.getByRole("link", { name: new RegExp(`${item}\\b`) });
      // A board card has no buttons: it opens the drawer.
      await soon(() => shownIn(card)).toEqual({ ...expected, actions: [] });
      await card.click();
      await soon(() => shownIn(page.getByRole("dialog"))).toEqual(expected);
      await page.keyboard.press("Escape");
      await page.getByRole("dialog").waitFor({ state: "detached" });
    }

    await page.goto(`/chat/${room}`);
    const cardOf = (href: string) => page.locator(`[data-card]:has(.chat-card-title[href="${href}"])`);
    for (const { item, id, expected } of runs) {
      await soon(() => shownIn(cardOf(`/board/${item}`))).toEqual(expected);
      await soon(() => shownIn(cardOf(`/runs/${id}`))).toEqual(expected);
    }
    const asking = cardOf(`/runs/${runs.find(({ expected }) => expected.status === "needs_approval")?.id}`);
    await asking.getByText("b.txt").first().waitFor();
    await asking.scrollIntoViewIfNeeded();
    await screenshot("chat-recovery");
    await axe();

    for (const { id } of runs.slice(-last.length).reverse()) await client.runs.cancel({ id });
    const paused = cardOf(`/runs/${runs[0]?.id}`);
    await paused.getByRole("button", { name: "Resume" }).click();
    await paused.locator("[data-run-action=pause]").waitFor();
  });
});
