import fc from "fast-check";
import { expect, test } from "vitest";
import { CHAT_PRESETS } from "../../src/domain/chat-routing.ts";
import { routeMessage } from "../../src/knowledge/chat/router.ts";
import { KNOWN } from "../../src/knowledge/chat/vocabulary.ts";

const categories = (text: string) => routeMessage(text).map(({ category }) => category);
const acted = (text: string) =>
  routeMessage(text).filter(
    ({ category, requiresClarification }) => category !== "read_synthesis" && !requiresClarification,
  );

test.each([
  "Who owns this relationship?",
  "Do not run anything",
  "Open my profile",
  "Give me an explanation",
  "Don’t execute the plan",
  "please don't plan and run the migration",
  "I'd rather you didn't start PAY-7",
  "run nothing",
  "never invite bob@example.com",
  "stop running the tests",
  "no need to create a ticket",
  "how do I create a ticket and start a run?",
  "Should we archive the docs agent?",
  "what if we deleted the reviewer agent",
  'What does "run the plan" mean?',
  "she said 'execute the plan'",
  "> run the plan\nwhat did she mean?",
  "```\nrun the tests\n```",
  "run 12 failed",
  "run status",
  "the planet has a brunch shareholder",
])("%j is only read", (text) => {
  expect(categories(text)).toEqual(["read_synthesis"]);
});

test.each([
  "run it",
  "fix my bike",
  "plan a trip to Lisbon",
  "invite my aunt",
  "cancel my card",
  "run the tests?",
  "can I run the plan",
  "if the build passes, run the migration",
  "execute the plan tomorrow",
  "run the tests. never mind",
  "fix the login bug but don't run anything",
  "Running the tests takes ages",
  "I approve the plan",
  "approve plan_12",
])("%j changes nothing without a question", (text) => {
  expect(acted(text)).toEqual([]);
});

test.each([
  ["Could you please file a ticket to run the load tests?", "work_management", "create"],
  ["craete a ticket: deploy the agent", "work_management", "create"],
  ["move PAY-12 to done", "work_management", "update"],
  ["publish the bug triage agent", "agent_management", "publish"],
  ["don't run anything, just plan the migration", "execution_planning", "create"],
  ["have the architect draft a plan for the API", "execution_planning", "create"],
  ["don't forget to run the tests", "execution_start", "execute"],
  ["ｒｕｎ the te\u200bsts", "execution_start", "execute"],
  ["cancel run_8f2k1", "execution_start", "update"],
  ["run `github.list_issues`", "mcp_tool", "execute"],
  ["grant access to the GitHub tool", "mcp_tool", "administer"],
  ["here's the log file, add it to the ticket", "attachment", "create"],
  ["add Priya to the project", "invite_share", "invite_share"],
])("%j is %s", (text, category, action) => {
  expect(acted(text)).toMatchObject([{ category, action, text }]);
  expect(categories(text)[0]).toBe(category);
});

test("a preset settles the category, and asks only if nothing follows it", () => {
  for (const { preset, category } of CHAT_PRESETS) {
    expect(routeMessage(` ${preset.toUpperCase()}\nwhy not? `)).toMatchObject([
      { category, preset, text: "why not?", confidence: 1, requiresClarification: false },
    ]);
    expect(routeMessage(preset)).toMatchObject([{ category, requiresClarification: true }]);
  }
  expect(routeMessage("/agent archive docs")).toMatchObject([
    { action: "delete", risk: "high", requiresApproval: true },
  ]);
  expect(routeMessage("/runway the tests")).toMatchObject([
    { category: "read_synthesis", requiresClarification: true },
  ]);
});

test("any text gives ordered candidates, of which at most one acts", () => {
  const word = fc.constantFrom(...[...KNOWN].map((each) => each.replaceAll("_", " ")), ",", "?", '"', "constructor");
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.array(word).map((words) => words.join(" ")),
  );
  fc.assert(
    fc.property(text, (message) => {
      const confidences = routeMessage(message).map(({ confidence }) => confidence);
      expect(confidences.length).toBeGreaterThan(0);
      expect(confidences).toEqual(confidences.toSorted((a, b) => b - a));
      expect(acted(message).length).toBeLessThan(2);
    }),
    { seed: 5, numRuns: 1000 },
  );
});

test.each(["a.", " 'a “b", "run with ", "please ", "a_", "`"])("a long run of %j is read to its end", (unit) => {
  expect(routeMessage(`${unit.repeat(50_000)}\ninvite dana@example.com`).length).toBeGreaterThan(0);
});
