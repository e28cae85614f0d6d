import { expect, test } from "vitest";
import { openReeve, probe } from "../support/reeve.ts";

test.each([
  ["memory.*", "deny", "allowed"],
  ["reeve:memory.*", "none", "denied"],
  ["reeve:*", "none", "denied"],
  ["tool:memory.add", "deny", "allowed"],
  ["memory.add", "deny", "denied"],
])("a denial of %s, beside a tool and an action that are both memory.add", async (rule, onTool, onAction) => {
  const { reeve } = await openReeve({ tools: [probe("memory.add").tool] });
  await reeve.policy.set({ layer: "org", text: `deny: ["${rule}"]` });
  expect(await reeve.policy.explain({ tool: "memory.add", args: { key: "a" } })).toMatchObject({ decision: onTool });
  const outcome = await reeve.memory.add({ text: "A note" }).then(
    () => "allowed",
    ({ code }) => code,
  );
  expect(outcome).toBe(onAction);
});

test("a pattern that looks meant for actions must say so", async () => {
  const { reeve } = await openReeve();
  await expect(reeve.policy.set({ layer: "org", text: "deny: [agents.*]" })).rejects.toThrow(/reeve:agents\.\*/);
});
