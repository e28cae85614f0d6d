import { expect, test } from "vitest";
import { openChat } from "./support.ts";

test("what the router understands, the readers can read", async () => {
  const { reeve, say, join } = await openChat();
  await join("mia", "member", ["shop"]);
  const replies = {
    "Log a defect: the CSV export drops the last row": "Created SHOP-1.",
    "We need a ticket for upgrading Node to 22": "Created SHOP-2.",
    "We should jot down a ticket to rotate the logs": "Created SHOP-3.",
    "Move SHOP-1 to done after the release": "I cannot put a change off, so SHOP-1 is as it was.",
    "Assign SHOP-1 to Mia next week": "I cannot put a change off",
    "Move SHOP-1 to done": "Moved SHOP-1 to done.",
    "SHOP-1 is not done, reopen it": "Moved SHOP-1 to todo.",
    "Spin up a new agent that triages flaky tests": "Created triages-flaky-tests as a draft.",
    "I want a docs-writing bot called scribe": "Created scribe as a draft.",
    "Bring Priya onto the team as a viewer": "Invite Priya as viewer of shop",
    "Send dana@example.com an invitation": "Invite dana@example.com as member of shop",
    "Invite Sam as a viewer, not an admin": "Invite Sam as viewer of shop",
    "Remove Mia from this project": "Stop sharing shop with mia",
    "Stop sharing this project with Mia": "Stop sharing shop with mia",
  };
  for (const [text, reply] of Object.entries(replies)) expect.soft((await say(text)).text, text).toContain(reply);
  expect(await reeve.items.show({ id: "SHOP-1" })).toMatchObject({
    title: "the CSV export drops the last row",
    labels: ["bug"],
  });
});

test.each(["Draft a plan to round refunds half to even", "Draft a plan: round refunds half to even"])(
  "asking outright for a plan needs no question: %s",
  async (text) => {
    const { say } = await openChat({ script: () => "Nothing to plan." });
    expect((await say(text)).text).toBe("The Planner is at work. It writes nothing.");
  },
);
