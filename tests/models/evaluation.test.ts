import { expect, test } from "vitest";
import { evaluateModel } from "../../eval/model/evaluate.ts";
import { CODING_TASKS } from "../../eval/model/tasks.ts";
import { ModelError, type ModelRequest } from "../../src/index.ts";
import { type Script, scriptedModel } from "../../src/testing.ts";
import { startModelServer } from "../support/model-server.ts";
import { hasSandbox } from "../support/programs.ts";
import { bareEnv, call } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";

async function evaluate(args: string[], script?: Script, home = scratchFolder()) {
  const lines: string[] = [];
  const given = { env: { ...bareEnv, REEVE_HOME: home }, model: script && scriptedModel(script) };
  await evaluateModel([...args, ...(hasSandbox ? [] : ["--unsandboxed"])], {
    ...given,
    print: (line) => lines.push(line),
  });
  return lines.join("\n");
}

/** Plans as asked, then writes `files[n]` for task n. Its input tokens are the characters of its system prompt. */
function coder(files: Record<string, string>[]): Script {
  return ({ system, messages, tools }: ModelRequest) => {
    const usage = { input: system.length, cachedInput: 0, output: 1 };
    const index = CODING_TASKS.findIndex(({ request }) => messages[0].text.includes(request));
    if (tools.some(({ name }) => name === "submit_plan")) {
      const tasks = [{ id: "fix", goal: CODING_TASKS[index].request }];
      return call("submit_plan", { summary: "s", tasks, grant: { write: ["src/**"] }, checks: ["node --test"] });
    }
    const calls = Object.entries(files[index]).map(([path, content]) => ({
      tool: "write_file",
      input: { path, content },
    }));
    return messages.length === 1 ? { calls, usage } : { text: "Done.", usage };
  };
}

const RIGHT = [
  { "src/sum.js": "export const sum = (a, b) => a + b;" },
  { "src/double.js": "export const double = (n) => 2 * n;" },
  { "src/settings.js": "export const settings = { retries: 3, timeoutSeconds: 90, pageSize: 30 };" },
  {
    "src/price.js": "export const formatPrice = (cents) => (cents / 100).toFixed(2);",
    "src/cart.js": 'import { formatPrice } from "./price.js"; export const total = ([a, b]) => formatPrice(a + b);',
  },
  { "src/sort.js": "export const ascending = (numbers) => numbers.toSorted((a, b) => a - b);" },
];

test("every coding task can be solved, and behaviors show in the tokens", async () => {
  const printed = await evaluate(["--behaviors", "1"], coder(RIGHT));
  expect(printed).toContain("| main job | 5 of 5 | 0 |");
  const [without, given] = [...printed.matchAll(/\| given plan.*\| 1 of 1 \| 0 \| 2.0 \| (\d+) /g)].map(([, n]) => +n);
  expect(given).toBeGreaterThan(without);
});

test("work that passes the project's test and is wrong is not solved", async () => {
  const printed = await evaluate(
    ["--tasks", "1", "--behaviors", "0"],
    coder([{ "src/sum.js": "export const sum = () => 5;" }]),
  );
  expect(printed).toContain("main job, wrong-operator: not solved");
  expect(printed).toContain("| main job | 0 of 1 | 1 |");
});

const jsonLines = (...rows: object[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const tool = (name: string) => ({ name, description: name, parameters: { q: { type: "string", required: true } } });
const TOOLS = ["find_city", "get_weather", "send_note"].map(tool);
const EDGES = [
  ["1", "2"],
  ["2", "3"],
];
const GRAPHS = {
  "calls.jsonl": jsonLines({
    id: "trip",
    request: "Send the weather",
    nodes: TOOLS.map(({ name }, index) => ({ id: String(index + 1), tool: name })),
    edges: EDGES,
  }),
  "calls-tools.jsonl": jsonLines(...TOOLS, tool("other")),
  "words.jsonl": jsonLines({
    id: "trip",
    request: "Send the weather",
    nodes: ["Find the city", "Get its weather", "Send a note"].map((text, index) => ({ id: String(index + 1), text })),
    edges: EDGES,
    tools: TOOLS,
  }),
};
const step = (name: string, ...dependencies: string[]) => ({ id: name, tool: name, params: { q: "x" }, dependencies });
const planning =
  (...tasks: object[]) =>
  () =>
    call("submit_plan", { summary: "s", tasks });

test.each([
  [
    "the right graph, with an implied edge spelled out",
    planning(step("find_city"), step("get_weather", "find_city"), step("send_note", "get_weather", "find_city")),
    "1 of 1 | 1.00 | 1.00 | 1 of 1",
  ],
  [
    "the right tasks backwards",
    planning(step("send_note"), step("get_weather", "send_note"), step("find_city", "get_weather")),
    "1 of 1 | 1.00 | 0.00 | 0 of 1",
  ],
  ["a task too few", planning(step("find_city"), step("get_weather", "find_city")), "1 of 1 | 0.80 | 0.50 | 0 of 1"],
  ["no plan", () => "It is sunny.", "0 of 1 | 0.00 | 0.00 | 0 of 1"],
])("graphs: %s", async (_, script, scores) => {
  const printed = await evaluate([scratchFolder(GRAPHS), "--tasks", "0", "--behaviors", "0"], script);
  expect(printed).toContain(`| calls.jsonl | ${scores} |\n| words.jsonl | ${scores} |`);
});

test("the model comes from the user's config, and nothing else does", async () => {
  const server = await startModelServer(() => ({ text: "No." }));
  const config = { model: "compatible/mine", providers: { compatible: { url: server.url } }, budget: { turns: 1 } };
  const home = scratchFolder({ "config.yaml": JSON.stringify(config) });
  const printed = await evaluate(["--tasks", "1", "--behaviors", "0"], undefined, home);
  expect(printed).toMatch(/^compatible\/mine.*not solved \(4 turns.*instead of calling submit_plan/s);
});

test("what is not the model's fault stops it, and is not scored", async () => {
  await expect(evaluate([])).rejects.toThrow("No model is set");
  await expect(evaluate(["--tasks", "9"])).rejects.toThrow("tasks");
  await expect(evaluate([scratchFolder({ "a.jsonl": "\n{}" })])).rejects.toThrow("a.jsonl, line 2");
  await expect(evaluate([], [new ModelError("rejected", "The key is wrong.")])).rejects.toThrow("The key is wrong.");
});
