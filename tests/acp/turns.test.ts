import { describe, expect, test } from "vitest";
import { hasSandbox } from "../support/programs.ts";
import { execute } from "../support/reeve.ts";
import { withAgent } from "./harness.ts";

async function endingWith(end: object) {
  const { reeve } = await withAgent({ rules: [{ steps: [{ say: "I will now look.", end }] }] });
  return execute(reeve, [{ id: "it", agent: "coder", goal: "Look" }]);
}

describe.skipIf(!hasSandbox)("the end of an outside agent's turn", () => {
  test("is no success if the agent broke it off", async () => {
    expect((await endingWith({ stopReason: "cancelled" })).status).toBe("failed");
  });

  test.each([
    ["apart", { totalTokens: 130, inputTokens: 40, cachedReadTokens: 60, outputTokens: 20, thoughtTokens: 10 }],
    ["included", { totalTokens: 130, inputTokens: 100, cachedReadTokens: 60, outputTokens: 30, thoughtTokens: 10 }],
  ])("counts each token once, with cached and thought ones %s", async (_, usage) => {
    const run = await endingWith({ stopReason: "end_turn", usage });
    expect(run.usage).toMatchObject({ inputTokens: 100, cachedInputTokens: 60, outputTokens: 30 });
  });
});
