import type { PlanInput } from "./plan.ts";
import type { Model, ModelRequest } from "./ports/model.ts";
import { type ScriptedTurn, scriptedModel } from "./scripted-model.ts";

// The sample shop that both tours work on, and what their scripted model says about it.

export const TOUR_MODEL = "scripted/tour";

const testOf = (module: string, subject: string, line: string): string =>
  [
    'import assert from "node:assert";',
    'import { test } from "node:test";',
    `import { ${subject} } from "../src/${module}.js";`,
    "",
    line,
    "",
  ].join("\n");

export const TOUR_FILES = {
  "package.json": '{ "name": "shop", "type": "module" }\n',
  "src/refund.js": "export function refundCents(priceCents, share) {\n  return Math.floor(priceCents * share);\n}\n",
  "test/refund.test.js": testOf(
    "refund",
    "refundCents",
    'test("rounds to the nearest cent", () => assert.equal(refundCents(1999, 0.5), 1000));',
  ),
};

export interface Story {
  title: string;
  description: string;
  /** The turns before the plan is submitted. */
  exploring: ScriptedTurn[];
  proposal: string;
  plan: PlanInput;
  executing: ScriptedTurn[];
}

const read = (path: string): { tool: string; input: object } => ({ tool: "read_file", input: { path } });
const write = (path: string, content: string): { tool: string; input: object } => ({
  tool: "write_file",
  input: { path, content },
});
const EDIT = { tool: "edit_file", input: { path: "src/refund.js", old_text: "Math.floor", new_text: "Math.round" } };

export const FAILING_TEST: Story = {
  title: "Make the failing test pass",
  description: "Half of $19.99 should be refunded as $10.00, but customers get $9.99.",
  exploring: [
    { text: "Let me look at the test and the code.", calls: [read("test/refund.test.js"), read("src/refund.js")] },
    { text: "It is a one-word fix, so I will just make it.", calls: [EDIT] },
  ],
  proposal: "That was refused. Here is a plan instead.",
  plan: {
    summary: "Round refunds to the nearest cent",
    tasks: [{ id: "fix", goal: "refundCents in src/refund.js rounds down. Round to the nearest cent." }],
    grant: { write: ["src/**"] },
    checks: ["node --test"],
  },
  executing: [{ calls: [EDIT] }, "Refunds now round to the nearest cent."],
};

const PRICES: Story = {
  title: "Show prices in dollars",
  description: "Add formatPrice, so that 1999 cents reads as $19.99.",
  exploring: [{ text: "I will follow the style of the code that is there.", calls: [read("src/refund.js")] }],
  proposal: "It needs a small module and a test.",
  plan: {
    summary: "Add formatPrice, with a test",
    tasks: [{ id: "format", goal: "Write formatPrice in src/price.js, and a test of it." }],
    grant: { write: ["src/price.js", "test/price.test.js"] },
    checks: ["node --test test/price.test.js"],
  },
  executing: [
    {
      calls: [
        write("src/price.js", 'export function formatPrice(cents) {\n  return "$" + (cents / 100).toFixed(2);\n}\n'),
        write(
          "test/price.test.js",
          testOf("price", "formatPrice", 'test("shows dollars", () => assert.equal(formatPrice(1999), "$19.99"));'),
        ),
      ],
    },
    "formatPrice turns cents into dollars, and has a test.",
  ],
};

const README: Story = {
  title: "Write a README",
  description: "Say what the shop's code does, and how to test it.",
  exploring: [{ text: "Let me see what the package is.", calls: [read("package.json")] }],
  proposal: "One new file will do.",
  plan: {
    summary: "Add a short README",
    tasks: [{ id: "write", goal: "Describe the package and its tests in README.md." }],
    grant: { write: ["README.md"] },
  },
  executing: [
    { calls: [write("README.md", "# Shop\n\nWorks out refunds, in cents. Test it with `node --test`.\n")] },
    "The README says what the package does and how to test it.",
  ],
};

export const STORIES: readonly Story[] = [FAILING_TEST, PRICES, README];

const OFF_SCRIPT =
  "I am the tour's scripted model: my replies are written in advance, and cover only planning and carrying out " +
  "the sample items. Connect a real model and use a project of your own for anything else.";

/** The story that the request is about: the last one named, since recalled work comes before the task. */
function storyIn({ messages: [first] }: ModelRequest, stories: readonly Story[]): Story | undefined {
  const text = first?.role === "user" ? first.text : "";
  const placeOf = ({ title, plan }: Story): number =>
    Math.max(text.lastIndexOf(title), ...plan.tasks.map((task) => (task.goal ? text.lastIndexOf(task.goal) : -1)));
  return stories.filter((story) => placeOf(story) >= 0).sort((a, b) => placeOf(b) - placeOf(a))[0];
}

/** Each reply follows from the request alone, so a run goes on rightly in a new process. */
export function tourModel(
  stories: readonly Story[],
  beforeReply: (moment: { last: boolean; signal: AbortSignal }) => Promise<unknown> | undefined,
): Model {
  return scriptedModel(async (request, signal) => {
    const story = storyIn(request, stories);
    if (!story || request.tools.length === 0) return OFF_SCRIPT;
    const planning = request.tools.some(({ name }) => name === "submit_plan");
    const submit = { text: story.proposal, calls: [{ tool: "submit_plan", input: story.plan }] };
    const script = planning ? [...story.exploring, submit] : story.executing;
    const turn = request.messages.filter(({ role }) => role === "assistant").length;
    await beforeReply({ last: !planning && turn === script.length - 1, signal });
    return script[turn] ?? OFF_SCRIPT;
  }, TOUR_MODEL);
}
