import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { commandIsGranted } from "../../src/policy/commands.ts";
import { literalGlob, pathIsGranted } from "../../src/policy/paths.ts";
import { createRedactor } from "../../src/policy/redact.ts";

describe("a granted command", () => {
  const granted = ["npm test", "CI=1 make all", "cd web && npm run build", "cat list | sh"];

  test.each([
    "npm test",
    "npm  'test' -- --grep \"a b\" src/*.js",
    "npm test 2>&1 | tail -n 20",
    "npm test >/dev/null; npm test | grep -v ok | sort -u",
    "CI=1 make all -j2",
    "cd web && npm run build 2>&1 | head",
    "cat list | sh",
  ])("covers %s", (line) => expect(commandIsGranted(granted, line)).toBe(true));

  test.each([
    "",
    "npm",
    "npm tests",
    "npm test && other",
    "npm test; other",
    "npm test || other",
    "npm test\nother",
    "npm test & ",
    "npm test | sh",
    "npm test | tee out",
    "npm test | sort -o out",
    "npm test | uniq - out",
    "npm test $(other)",
    'npm test "$(other)"',
    "npm test `other`",
    "npm test <(other)",
    "npm test $X",
    "npm test > out",
    "npm test >&out",
    "npm test <<E\n$(other)\nE",
    "env npm test",
    "bash -c 'npm test'",
    "(npm test)",
    "NODE_OPTIONS=--require=./x npm test",
    "npm() { other; }; npm test",
    "cd web && npm test",
    "make all",
    "sh",
    "tail -f log",
    "npm test 'unclosed",
  ])("does not cover %j", (line) => expect(commandIsGranted(granted, line)).toBe(false));

  test("covers any arguments that are quoted", () => {
    const quoted = fc
      .array(fc.string())
      .map((args) => args.map((arg) => `'${arg.replaceAll("'", "'\\''")}'`).join(" "));
    fc.assert(
      fc.property(quoted, (args) => commandIsGranted(granted, `npm test ${args}`)),
      { seed: 3 },
    );
  });
});

describe("a granted path", () => {
  test.each([
    [["src/**"], "src/a/.b.js", true],
    [["src/**"], "src2/a.js", false],
    [["src"], "src/a.js", true],
    [["*.md"], "docs/a.md", false],
    [["**"], "../a", false],
    [["app/(shop)/[id]/**"], "app/(shop)/[id]/page.tsx", true],
    [["src/**", "!src/generated/**"], "src/generated/a.js", false],
    [["src/**", "!src/generated/**"], "README.md", false],
    [["src/**", "!**/generated"], "src/generated/a.js", false],
    [["src/*"], "src/a/b.js", false],
    [[`${"*a".repeat(30)}b`], "a".repeat(250), false],
    [["{a,a}".repeat(50)], "a".repeat(50), true],
  ])("%j and %s: %s", (globs, path, expected) => expect(pathIsGranted(globs, path)).toBe(expected));

  test("that is literal covers itself and no other", () => {
    const name = fc.string({ unit: fc.constantFrom(..."ab*?[]{},()!+@|é -"), minLength: 1, maxLength: 5 });
    fc.assert(
      fc.property(
        name,
        name,
        (path, other) =>
          pathIsGranted([literalGlob(path)], path) && pathIsGranted([literalGlob(path)], other) === (other === path),
      ),
      { seed: 4, numRuns: 2000 },
    );
  });
});

test("a secret is hidden however its stream is cut, and ordinary values are left", () => {
  const env = { API_KEY: "sk-12345678", PGPASSWORD: "postgres", SSH_KEY: "/home/me/.ssh/id", EDITOR: "vim-12345678" };
  const redactor = createRedactor(env, []);
  const text = `sk-${Object.values(env).join(" ")}sk-12345678`;
  const cuts = fc.uniqueArray(fc.nat(text.length)).map((places) => [0, ...places.sort((a, b) => a - b), text.length]);
  fc.assert(
    fc.property(cuts, (places) => {
      let output = "";
      const stream = redactor.stream((piece) => (output += piece));
      for (const [index, place] of places.slice(1).entries()) stream.write(text.slice(places[index], place));
      stream.end();
      expect(output).toBe("sk-[redacted API_KEY] postgres /home/me/.ssh/id vim-12345678[redacted API_KEY]");
    }),
    { seed: 5 },
  );
});
