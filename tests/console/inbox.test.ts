import { describe, expect, it } from "vitest";
import { z } from "zod";
import { defineTool } from "../../src/index.ts";
import type { Script, ScriptedTurn } from "../../src/testing.ts";
import { hasBrowser, openConsole } from "../support/browser.ts";
import { ask, call, execute, probe, settled, start } from "../support/reeve.ts";

const write = (path: string) => call("write_file", { path, content: "Refunds round half to even.\n" });
const TURNS: Record<string, ScriptedTurn[]> = {
  "Mail the report": [
    call("read_file", { path: "notes.md" }),
    call("send_mail", { to: "audit@partner.example", body: "The report." }),
  ],
  "Write the changelog": [write("CHANGELOG.md"), write("CHANGELOG.md"), write("NEWS.md")],
  "Pick a rounding": [call("ask_user", { question: "Which way should halves go?", choices: ["To even", "Always up"] })],
};
const script: Script = ({ messages }) => {
  const [, turns = []] = Object.entries(TURNS).find(([task]) => JSON.stringify(messages[0]).includes(task)) ?? [];
  const last = messages.at(-1);
  const told = last?.role === "tool" ? last.results[0].text : "";
  return turns[messages.filter(({ role }) => role === "assistant").length] ?? `Told: ${told}`;
};

describe.skipIf(!hasBrowser)("the inbox", () => {
  it("decides each kind of entry on a phone, and lists drafts and unapplied changes", async () => {
    const sent: string[] = [];
    const mail = defineTool({
      name: "send_mail",
      description: "Send a mail",
      input: z.object({ to: z.string(), body: z.string() }),
      authority: ["to"],
      run: async ({ to }) => sent.push(to),
    });
    const charge = probe("charge_card", "write", ["order-1042"]);
    const { page, client, signInAs, axe, screenshot } = await openConsole({
      files: { "notes.md": "Last year's contact: audit@partner.example\n" },
      tools: [mail, charge.tool],
      script,
    });
    await page.goto("/inbox");
    await page.getByText("Nothing waits for you").waitFor();

    const mailing = await execute(client, [{ id: "mail", goal: "Mail the report" }], {
      summary: "Mail the report",
      grant: { tools: ["send_mail"] },
    });
    const writing = await ask(client, "Write the changelog");
    const asking = await ask(client, "Pick a rounding");
    const charging = await start(client, [charge.task("order-1042")], { summary: "Charge order 1042" });
    await charge.reached("order-1042");
    await settled(client, client.runs.cancel({ id: charging.id }));
    await settled(client, client.runs.retry({ id: charging.id }));
    await client.plans.create({ plan: { summary: "Tidy the notes", tasks: [{ id: "tidy", goal: "Tidy them." }] } });

    const entry = (text: string) => page.getByRole("article").filter({ hasText: text });
    const press = (text: string, name: string) => entry(text).getByRole("button", { name }).click();
    await entry("Charge order 1042").waitFor();
    await page.getByRole("link", { name: "Tidy the notes" }).waitFor();
    expect(await entry("Mail the report").innerText()).toContain("“to”: audit@partner.example came from file:notes.md");
    await screenshot("inbox");
    await axe();
    const viewer = await signInAs("viewer");
    await viewer.goto("/inbox");
    await viewer.getByRole("article").nth(3).waitFor();
    expect(await viewer.locator("main").getByRole("button").count()).toBe(0);

    await page.setViewportSize({ width: 390, height: 800 });
    await page.goto("/runs");
    await page.getByRole("link", { name: "Inbox 4" }).click();
    await entry("Mail the report").waitFor();
    expect(await page.locator(".page-body").evaluate((body) => body.scrollWidth - body.clientWidth)).toBe(0);
    await press("Mail the report", "Deny");
    await page.getByLabel(/A reason/).fill("Not to partners.");
    await page.getByRole("dialog").getByRole("button", { name: "Deny" }).click();
    await press("Pick a rounding", "To even");
    await entry("Charge order 1042").scrollIntoViewIfNeeded();
    await screenshot("inbox-doubt");
    await press("Charge order 1042", "It happened");
    await press("CHANGELOG.md", "Allow for this run");
    await press("NEWS.md", "Allow once");
    await page.getByRole("table", { name: "Changes to review" }).getByText("Write the changelog").waitFor();

    expect((await client.runs.wait({ id: mailing.id })).answer).toContain("Not to partners.");
    expect((await client.runs.wait({ id: asking.id })).answer).toContain("To even");
    expect((await client.runs.wait({ id: charging.id })).status).toBe("completed");
    expect((await client.runs.wait({ id: writing.id })).grant.write).toEqual(["CHANGELOG.md"]);
    expect([sent, charge.calls]).toEqual([[], ["order-1042"]]);
  }, 120_000);
});
