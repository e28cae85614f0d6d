import { describe, expect, it } from "vitest";
import type { BehaviorRule } from "../../src/domain/behaviors.ts";
import { breaches, judgeAdherence, type RecordedCall } from "../../src/knowledge/behaviors/adherence.ts";
import { fitOf } from "../../src/knowledge/behaviors/conditions.ts";
import { compare } from "../../src/knowledge/behaviors/statistics.ts";

const done = { ok: true, refused: false, writes: false };
const edit = (path: string): RecordedCall => ({ ...done, tool: "edit_file", path, writes: true });
const run = (command: string, ok = true): RecordedCall => ({ ...done, tool: "run_command", command, ok });
const having = (...rules: BehaviorRule[]) => [{ name: "b", version: 1, rules }];

describe("adherence", () => {
  const tests = { commands: ["npm test"] };
  const testLast: BehaviorRule = { kind: "must_call", call: tests, after: { writes: true } };
  const testFirst: BehaviorRule = { kind: "before", first: tests, later: { writes: true, paths: ["src/**"] } };
  const noPush: BehaviorRule = { kind: "must_not_call", call: { commands: ["git push"] } };
  const frozen: BehaviorRule = { kind: "must_not_touch", paths: ["./db/"] };

  it.each<[BehaviorRule, RecordedCall[], string]>([
    [testLast, [edit("a"), run("cd app && CI=1 npm test -- x | tail")], "followed"],
    [testLast, [run("npm test"), edit("a")], "breached"],
    [testLast, [edit("a"), run("echo 'x; npm test'"), run("npm tests")], "breached"],
    [testLast, [edit("a"), { ...run("npm test", false), refused: true }], "breached"],
    [testLast, [run("ls")], "not_shown"],
    [testFirst, [run("npm test", false), edit("src/a")], "followed"],
    [testFirst, [edit("src/a"), run("npm test")], "breached"],
    [testFirst, [edit("docs/a")], "not_shown"],
    [noPush, [run('grep "git push" README.md')], "followed"],
    [noPush, [run("git add . ; git push origin")], "breached"],
    [frozen, [edit("db/1.sql")], "breached"],
    [frozen, [{ ...edit("db/1.sql"), ok: false }, edit("dbx")], "followed"],
    [frozen, [{ ...done, tool: "read_file", path: "db/1.sql" }], "not_shown"],
  ])("judges case %# from the calls", (rule, calls, verdict) => {
    expect(judgeAdherence(having(rule), calls, "", []).behaviors[0]?.verdict).toBe(verdict);
  });

  it("holds back a missing call until the end, and sees what a command changed", () => {
    expect(breaches(having(testLast), [edit("a")], false)).toEqual([]);
    expect(breaches(having(testLast), [edit("a")], true)[0]?.message).toContain("a run of `npm test` after a write");
    expect(judgeAdherence(having(frozen), [run("make")], "[behavior:b]", ["db/1.sql"]).behaviors).toMatchObject([
      { verdict: "breached", detail: ["Nothing may change in ./db/, but db/1.sql changed."] },
    ]);
  });

  it("takes a mention for a citation only, and lists those that were not supplied", () => {
    expect(judgeAdherence(having(), [edit("a")], "I followed [behavior:b] and [behavior:made-up].", [])).toEqual({
      behaviors: [{ name: "b", version: 1, verdict: "cited", detail: [] }],
      unknownCitations: ["made-up"],
    });
  });
});

it.each([
  ["db/**", "db/1.sql", "named"],
  ["db", "db/old/**", "named"],
  ["src/billing/**", "src/**", "possible"],
  ["src/billing/**", "src", "possible"],
  ["**/*.sql", "**", "possible"],
  ["**/*.sql", "src/**/*.ts", "excluded"],
  ["**/*.sql", "README.md", "excluded"],
  ["db/**", "src/**", "excluded"],
  ["db/**", "!db/**", "excluded"],
])("fits the condition %s to %s as %s", (glob, path, fit) => {
  expect(fitOf({ paths: [glob] }, { phase: "executing", paths: [path], tags: [] })).toBe(fit);
});

describe("statistics", () => {
  const runs = (succeeded: number, all: number) =>
    Array.from({ length: all }, (_, index) => ({ succeeded: index < succeeded, tokens: 100 + (index % 2) * 20 }));

  it("gives Wilson's and Newcombe's intervals", () => {
    const report = compare(1, "randomised", runs(56, 70), runs(48, 80));
    expect(report.difference?.successRate.low).toBeCloseTo(0.0524, 4);
    expect(report.difference?.successRate.high).toBeCloseTo(0.3339, 4);
    expect(report.finding).toMatch(/success rate was higher\. No clear difference in token use/);
  });

  it("makes no claim on few runs, and none of cause without a holdout", () => {
    expect(compare(1, "randomised", runs(19, 19), runs(0, 50))).toMatchObject({ difference: null });
    expect(compare(1, "observational", runs(30, 30), runs(0, 30)).finding).toContain("does not show cause");
  });
});
