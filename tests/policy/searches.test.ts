import { expect, test } from "vitest";
import { execute, openReeve } from "../support/reeve.ts";

test.each(["deny", "ask"])("a search or listing leaves out what a rule would %s reading", async (effect) => {
  const policy = {
    [effect]: ["read_file(private/**)", "read_file(*.csv)"],
    agents: { other: { deny: ["read_file(open)"] } },
  };
  const files = { "open/a.txt": "pay\n", "open/Staff.CSV": "pay\n", "private/b.txt": "pay\n" };
  const { reeve } = await openReeve({ config: { policy }, files });
  const { id } = await execute(reeve, [
    { id: "search", tool: "search_files", params: { pattern: "pay" } },
    { id: "list", tool: "list_files", params: {}, dependencies: ["search"] },
  ]);
  const ends = (await reeve.runs.events({ id })).filter(({ type }) => type === "call:end");
  expect(ends).toMatchObject([{ content: "open/a.txt:1:pay" }, { content: ["open/a.txt"] }]);
});
