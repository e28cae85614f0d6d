import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { openReeve, probe, start } from "../support/reeve.ts";

test("a closing worker lets a write end, begins nothing more, and hands on its other runs at once", async () => {
  const [send, look] = [probe("send", "write", ["slow"]), probe("look", "read", ["page"])];
  const tools = [send.tool, look.tool];
  const { reeve, home, workspace } = await openReeve({ dispatch: "queue", tools });
  const writer = await start(reeve, [send.task("slow"), send.task("next", "slow")]);
  const reader = await start(reeve, [look.task("page")]);
  await Promise.all([send.reached("slow"), look.reached("page")]);

  const closed = reeve.close();
  const [sendThere, lookThere] = [probe("send"), probe("look", "read")];
  const other = await openReeve({ home, workspace, tools: [sendThere.tool, lookThere.tool] });
  expect((await other.reeve.runs.wait({ id: reader.id })).status).toBe("completed");
  // Longer than a driver's own grace.
  await setTimeout(2200);
  send.release("slow");
  await closed;
  expect((await other.reeve.runs.wait({ id: writer.id })).status).toBe("completed");
  expect([send.calls, sendThere.calls]).toEqual([["slow"], ["next"]]);
});
