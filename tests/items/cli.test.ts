import { expect, it } from "vitest";
import { openCli } from "../support/cli.ts";

it("keeps a backlog from the command line, and shows its text as text", async () => {
  const { run, json } = openCli();
  await run("projects", "create", "shop", "--folder", ".");
  await run("items", "create", "Clear \u001b[2J it", "--labels", "bug", "ui", "--assignee", "agent:engineer");
  await run("items", "create", "Second", "--depends-on", "SHOP-1");
  expect((await json("items", "plan", "SHOP-2")).value.error.message).toContain("blocked by SHOP-1");
  await run("items", "move", "SHOP-1", "done");

  const board = (await run("items", "board")).stdout;
  expect(board).toMatch(/todo \(1\)\n {2}SHOP-2 {2}Second/);
  expect(board).toContain("Clear <U+001B>[2J it");
  expect((await run("items", "show", "SHOP-2")).stdout).toContain("todo: its last blocker, SHOP-1, is done");
  expect((await json("items", "list", "--ready")).value).toMatchObject([{ id: "SHOP-2" }]);
  expect((await run("items", "show", "SHOP-9")).code).toBe(2);
});
