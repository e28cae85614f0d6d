import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { IncomingMessage } from "node:http";
import { describe, expect, it, onTestFinished } from "vitest";
import { pairLines, parseDiff } from "../../console/src/diff/parse.ts";
import { layOut, NODE } from "../../console/src/graph/layout.ts";
import { scriptedModel } from "../../src/testing.ts";
import { hasBrowser, openConsole } from "../support/browser.ts";
import { byTurn, call, execute, probe, start, statuses } from "../support/reeve.ts";

const soon = <Value>(read: () => Promise<Value>) => expect.poll(read, { timeout: 20_000 });

describe.skipIf(!hasBrowser)("the run page", () => {
  it("recovers a blocked run by a retry and a skip, and offers a viewer neither", async () => {
    const step = probe("publish");
    const { page, client, signInAs, axe, screenshot } = await openConsole({ tools: [step.tool] });
    step.failing.add("docs").add("mirror");
    const { id } = await execute(
      client,
      [
        step.task("build"),
        step.task("docs", "build"),
        step.task("mirror", "build"),
        step.task("announce", "build", "docs", "mirror"),
      ],
      { summary: "Publish release 2.4" },
    );
    const viewer = await signInAs("viewer");
    await viewer.goto(`/runs/${id}`);
    await viewer.getByRole("region", { name: "Recovery" }).waitFor();
    expect(await viewer.getByRole("button", { name: /^(Retry|Skip|Cancel)/ }).count()).toBe(0);

    await page.goto("/runs?status=failed");
    await page.getByRole("link", { name: "Publish release 2.4" }).waitFor();
    await screenshot("runs");
    await page.keyboard.press("j");
    await page.keyboard.press("Enter");
    const card = page.getByRole("region", { name: "Recovery" });
    await card.getByText("docs broke").first().waitFor();
    await screenshot("recovery");
    await axe();
    step.failing.delete("docs");
    await card.getByRole("button", { name: "Retry" }).click();
    await page.getByText("2 of 4 done").waitFor();
    await card.getByRole("button", { name: "Skip mirror" }).click();
    await page.locator("[data-run-state=completed]").waitFor();
    expect(statuses(await client.runs.show({ id }))).toMatchObject({
      docs: "completed",
      mirror: "skipped",
      announce: "completed",
    });
    expect(step.calls.filter((key) => key === "build")).toHaveLength(1);
  }, 120_000);

  it("cancels one task, and settles its call in doubt on the run's own page", async () => {
    const step = probe("publish", "write", ["docs"]);
    const { page, client, axe, screenshot } = await openConsole({ tools: [step.tool] });
    const { id } = await start(client, [step.task("build"), step.task("docs", "build")]);
    await page.goto(`/runs/${id}`);
    await page.getByRole("button", { name: /running docs/ }).click();
    await page.getByRole("button", { name: "Cancel this task" }).click();
    await page.getByRole("button", { name: "Cancel the task" }).click();
    await page.getByRole("button", { name: "Retry" }).click();
    await page.getByRole("button", { name: "Give up" }).waitFor();
    await screenshot("waiting");
    await axe();
    step.release("docs");
    await page.getByRole("button", { name: "Run it again" }).click();
    await page.locator("[data-run-state=completed]").waitFor();
    expect(step.calls).toEqual(["build", "docs", "docs"]);
  }, 120_000);

  it("loses and repeats nothing across a reload and a dropped connection, and streams text", async () => {
    const step = probe("step", "write", ["one", "two"]);
    const keys = ["one", "two", "three"];
    const scripted = scriptedModel(
      byTurn(...keys.map((key) => ({ text: `Doing ${key}.`, ...call("step", { key }) })), "All done."),
    );
    let say: ((text: string) => void) | undefined;
    let finish = () => {};
    const model: typeof scripted = {
      ...scripted,
      async respond(request, options) {
        if (step.calls.length === keys.length) {
          say = options.onText;
          await new Promise<void>((resolve) => (finish = resolve));
        }
        return scripted.respond(request, options);
      },
    };
    const watches: IncomingMessage[] = [];
    const noteWatch = (message: unknown) => {
      const { request } = message as { request: IncomingMessage };
      if (request.url?.includes("/watch")) watches.push(request);
    };
    subscribe("http.server.request.start", noteWatch);
    onTestFinished(() => void unsubscribe("http.server.request.start", noteWatch));

    const { page, client, screenshot } = await openConsole({ tools: [step.tool], model });
    const { id } = await start(client, [{ id: "work", goal: "Take three steps." }], { grant: { tools: ["step"] } });
    const shown = () => page.locator(".timeline :is(.prose, .call-line .mono)").allTextContents();
    const upTo = (count: number) => keys.slice(0, count).flatMap((key) => [`Doing ${key}.`, `key: ${key}`]);
    await page.goto(`/runs/${id}`);
    await soon(shown).toEqual(upTo(1));
    await page.reload();
    step.release("one");
    await soon(shown).toEqual(upTo(2));

    await page.route(/\/watch/, (route) => route.abort());
    for (const { socket } of watches) socket.destroy();
    await page.getByText("Reconnecting…").waitFor();
    step.release("two");
    await soon(async () => say).toBeDefined();
    expect(await shown()).toEqual(upTo(2));
    await page.unrouteAll();
    await soon(shown).toEqual(upTo(3));

    say?.("Nearly there ");
    await soon(shown).toEqual([...upTo(3), "Nearly there"]);
    await screenshot("live");
    finish();
    await page.locator("[data-run-state=completed]").waitFor();
    expect(await shown()).toEqual([...upTo(3), "All done."]);
  }, 120_000);
});

it("reads a diff whose names are quoted and whose lines look like headers", () => {
  const files = parseDiff(
    [
      'diff --git "a/say \\"hi\\".sql" "b/say \\"hi\\".sql"',
      "old mode 100644",
      "new mode 100755",
      "@@ -4,2 +4,3 @@",
      "--- a comment",
      "+++ b/other",
      "+diff --git a/x b/x",
      " end",
      "\\ No newline at end of file",
      "diff --git a/a b/logo.png b/a b/logo.png",
      "Binary files a/a b/logo.png and b/a b/logo.png differ",
    ].join("\n"),
  );
  expect([...files].map(([path, { notes }]) => [path, ...notes])).toEqual([
    ['say "hi".sql', "It is now an executable file."],
    ["a b/logo.png", "A binary file, which is not shown."],
  ]);
  const pairs = pairLines(files.get('say "hi".sql')?.hunks[0].lines ?? []);
  expect(pairs.map(([before, after]) => [before?.before, before?.text, after?.after, after?.text])).toEqual([
    [4, "-- a comment", 4, "++ b/other"],
    [undefined, undefined, 5, "diff --git a/x b/x"],
    [5, "end", 6, "end"],
  ]);
});

it("lays each task out after its dependencies, and none on top of another", () => {
  const tasks = Array.from({ length: 60 }, (_, index) => ({
    id: `t${index}`,
    dependencies: [2, 3, 7].filter((factor) => index > 0 && index % factor === 0).map((factor) => `t${index / factor}`),
  })).reverse();
  const { places } = layOut(tasks);
  const x = (id: string) => places.get(id)?.x ?? Number.NaN;
  expect(tasks.every(({ id, dependencies }) => dependencies.every((before) => x(before) + NODE.width < x(id)))).toBe(
    true,
  );
  const all = [...places.values()];
  expect(all.filter((a) => all.some((b) => a !== b && a.x === b.x && Math.abs(a.y - b.y) < NODE.height))).toEqual([]);
});
