import { expect, test } from "vitest";
import { openCli } from "../support/cli.ts";
import { openReeve } from "../support/reeve.ts";
import { writeFiles } from "../support/scratch.ts";

const MB = 1024 * 1024;
const times = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join("");
const TASKS = "summary: s\ntasks:\n";
const TASK = "  - { id: a, tool: parse_json, params: { text: '1' } }\n";

test.each<[string, string, () => string, string]>([
  ["plan --file", "long.yaml", () => TASKS + "- 1\n".repeat(2 * MB), "is over 4 MB, the limit for YAML"],
  ["plan --file", "dense.yaml", () => `${TASKS} [${"1,".repeat(MB)}]`, "keys, values and marks"],
  ["plan --file", "deep.yaml", () => "[".repeat(3 * MB), "nested more than 100 deep"],
  [
    "plan --file",
    "laughs.yaml",
    () => `a0: &a0 [x]\n${times(30, (i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}, *a${i}]\n`)}`,
    "500000 values, with its aliases written out",
  ],
  [
    "plan --file",
    "echoes.yaml",
    () => `a: &a ${"x".repeat(MB)}\nb: [${"*a, ".repeat(5000)}]`,
    "32 MB of text, with its aliases written out",
  ],
  ["plan --file", "wide.json", () => `{"tasks":[${"{},".repeat(9 * MB)}{}]}`, "more than 500000 values"],
  ["plan --file", "blank.json", () => `{"checks":[${'"",'.repeat(400_000)}""]}`, "more than 100000 members"],
  ["items import", "row.csv", () => `title,status\na${",".repeat(30 * MB)}`, "row 2: it has over 16384 cells or 2 MB"],
  ["items import", "wide.json", () => `[${"{},".repeat(10 * MB)}{}]`, "more than 2000000 values"],
  ["items import", "deep.json", () => "[".repeat(30 * MB), "nested more than 100 deep"],
  ["verify", "deep.json", () => "[".repeat(30 * MB), "nested more than 100 deep"],
  ["agents import", "deep.md", () => `---\nx: ${"[".repeat(45_000)}${"]".repeat(45_000)}\n---\nHi`, "100 deep"],
])("%s refuses %s in a heap of 256 MB", async (command, file, content, reason) => {
  const cli = openCli(undefined, { NODE_OPTIONS: "--max-old-space-size=256" });
  writeFiles(cli.workspace, { [file]: content() });
  const { code, stdout, stderr } = await cli.run(...command.split(" "), file);
  expect(stdout + stderr).toContain(reason);
  expect(code).toBe(2);
});

test("a spreadsheet's million empty rows are passed over, and a device is read only up to the limit", async () => {
  const { reeve } = await openReeve();
  const text = `title,status,labels\r\nFirst,,\r\n,,\r\nSecond,,\r\n${",,\r\n".repeat(2 ** 20)}`;
  expect(await reeve.items.import({ text })).toMatchObject({ created: 2, warnings: [] });
  await expect(reeve.plans.create({ file: "/dev/zero" })).rejects.toThrow("over the limit of 32 MB");
});

test("a value that holds itself is refused by the library", async () => {
  const { reeve } = await openReeve();
  const params: Record<string, never> = {};
  Object.assign(params, { left: params, right: params });
  const plan = { summary: "s", tasks: [{ id: "a", tool: "parse_json", params }] };
  await expect(reeve.plans.create({ plan })).rejects.toThrow("nested more than 100 deep");
});

async function planFrom(text: string) {
  const { reeve } = await openReeve({ files: { "plan.yaml": text } });
  return reeve.plans.create({ file: "plan.yaml" });
}

test.each([
  ["a byte-order mark and CRLF", `\ufeff${TASKS}${TASK}`.replaceAll("\n", "\r\n")],
  ["a rule above and below", `---\n${TASKS}${TASK}---\n`],
  ["a merge key", `${TASKS}  - { <<: { tool: parse_json, id: b }, id: a, params: { text: '1' } }\n`],
  ["JSON", '\ufeff{"summary": "s", "tasks": [{"id": "a", "tool": "parse_json", "params": {"text": "1"}}]}'],
  ["trailing commas", '{"summary": "s", "tasks": [{"id": "a", "tool": "parse_json", "params": {"text": "1"}},],}'],
])("a plan saved with %s is the same plan", async (_, text) => {
  expect((await planFrom(text)).tasks).toEqual([
    { id: "a", tool: "parse_json", params: { text: "1" }, dependencies: [] },
  ]);
});

test.each([
  [`\`\`\`yaml\n${TASKS}${TASK}\`\`\`\n`, "line 1: take out the code fence"],
  ['// exported\n{\n"summary": "s"}', "line 1: a comment starts with #"],
  [`summary:\u00a0s\ntasks:\n${TASK}`, "line 1: a colon needs a plain space"],
  [`${TASKS}${TASK}grant:\n  write:\n    - *.md\n`, "line 6: *.md names no anchor"],
  [`${TASKS}${TASK}summary: t\n`, "line 4: Map keys must be unique"],
  ['{"summary": "s",\n"summary": "t"}', "line 2: Map keys must be unique"],
  ['{"summary": "s",\n"tasks": 1}', "line 2, tasks"],
  [`${TASKS}${TASK}---\nchecks: [a]\n`, "line 4: a second document starts here"],
])("%j is refused with its cause", async (text, cause) => {
  await expect(planFrom(text)).rejects.toThrow(cause);
});
