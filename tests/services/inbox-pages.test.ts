import { expect, test } from "vitest";
import { ask, byTurn, call, openReeve, probe } from "../support/reeve.ts";

test("the inbox comes a page at a time, also after an entry that has since been decided", async () => {
  const { reeve } = await openReeve({ tools: [probe("post").tool], script: byTurn(call("post", { key: "a" })) });
  const ids: string[] = [];
  for (let made = 0; made < 4; made++) ids.push(...(await ask(reeve)).waitingFor.map(({ id }) => id));
  const page = async (after?: string) => (await reeve.inbox.list({ after, limit: 2 })).map(({ id }) => id);
  expect(await page()).toEqual(ids.slice(0, 2));
  await reeve.inbox.deny({ id: ids[1] ?? "" });
  expect(await page(ids[1])).toEqual(ids.slice(2));
  await expect(page("ask_nope")).rejects.toMatchObject({ code: "not_found" });
});
