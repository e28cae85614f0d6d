export interface CodingTask {
  name: string;
  request: string;
  files: Record<string, string>;
  /** A module that throws unless the work is right. The model never sees it. */
  check: string;
}

const PACKAGE = `${JSON.stringify({ name: "sample", type: "module", scripts: { test: "node --test" } }, null, 2)}\n`;
const ASSERT = 'import assert from "node:assert/strict";\n';

function project(sources: Record<string, string>, test: string): Record<string, string> {
  return { "package.json": PACKAGE, ...sources, "test/sample.test.js": `${ASSERT}${test}\n` };
}

/** Easiest first. In some, the project's own test passes before any work is done, so only `check` can tell. */
export const CODING_TASKS: readonly CodingTask[] = [
  {
    name: "wrong-operator",
    request: "sum in src/sum.js subtracts its arguments. Make it add them.",
    files: project(
      { "src/sum.js": "export function sum(a, b) {\n  return a - b;\n}\n" },
      'import { sum } from "../src/sum.js";\nassert.equal(sum(2, 3), 5);',
    ),
    check: `${ASSERT}import { sum } from "./src/sum.js";
      assert.deepEqual([sum(2, 3), sum(-4, 1), sum(0, 0)], [5, -3, 0]);`,
  },
  {
    name: "new-file",
    request: "Create src/double.js, which exports a function double(n) that returns twice n.",
    files: project(
      { "src/half.js": "export function half(n) {\n  return n / 2;\n}\n" },
      'import { half } from "../src/half.js";\nassert.equal(half(8), 4);',
    ),
    check: `${ASSERT}import { double } from "./src/double.js";
      import { half } from "./src/half.js";
      assert.deepEqual([double(4), double(-1.5), half(8)], [8, -3, 4]);`,
  },
  {
    name: "one-setting",
    request: "Raise the timeout in src/settings.js from 30 to 90 seconds. Leave the other settings as they are.",
    files: project(
      { "src/settings.js": "export const settings = {\n  retries: 3,\n  timeoutSeconds: 30,\n  pageSize: 30,\n};\n" },
      'import { settings } from "../src/settings.js";\nassert.ok(settings.timeoutSeconds > 0);',
    ),
    check: `${ASSERT}import { settings } from "./src/settings.js";
      assert.deepEqual(settings, { retries: 3, timeoutSeconds: 90, pageSize: 30 });`,
  },
  {
    name: "rename",
    request: "Rename the function fmt to formatPrice, wherever it is used in src.",
    files: project(
      {
        "src/price.js": "export function fmt(cents) {\n  return (cents / 100).toFixed(2);\n}\n",
        "src/cart.js":
          'import { fmt } from "./price.js";\n\nexport function total(prices) {\n' +
          "  return fmt(prices.reduce((sum, cents) => sum + cents, 0));\n}\n",
      },
      'import { total } from "../src/cart.js";\nassert.equal(total([150, 25]), "1.75");',
    ),
    check: `${ASSERT}import * as price from "./src/price.js";
      import { total } from "./src/cart.js";
      assert.deepEqual([Object.keys(price), price.formatPrice(5), total([150, 25])], [["formatPrice"], "0.05", "1.75"]);`,
  },
  {
    name: "find-the-cause",
    request: "npm test fails. Find the cause and fix it.",
    files: project(
      {
        "src/sort.js": "export function ascending(numbers) {\n  return [...numbers].sort();\n}\n",
        "src/median.js":
          'import { ascending } from "./sort.js";\n\nexport function median(numbers) {\n' +
          "  const sorted = ascending(numbers);\n  const middle = (sorted.length - 1) / 2;\n" +
          "  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;\n}\n",
      },
      'import { median } from "../src/median.js";\nassert.equal(median([9, 100, 20]), 20);',
    ),
    check: `${ASSERT}import { median } from "./src/median.js";
      import { ascending } from "./src/sort.js";
      assert.deepEqual([median([9, 100, 20]), median([1, 10, 2, 4]), ascending([10, 9])], [20, 3, [9, 10]]);`,
  },
];
