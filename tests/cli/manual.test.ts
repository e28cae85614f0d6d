import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { actions } from "../../src/services/catalogue.ts";
import { runCli } from "../../src/surfaces/cli/index.ts";

const root = join(import.meta.dirname, "../..");
const read = (file: string) => readFileSync(join(root, file), "utf8");
const docs = readdirSync(join(root, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));
const pages = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...docs];
const found = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1] ?? "");

const FENCED = /^```.*\n([\s\S]*?)^```/gm;
const proseOf = (page: string) => read(page).replace(FENCED, "");
const spansOf = (page: string) => found(proseOf(page), /`([^`]+)`/g).map((span) => span.replaceAll("\n", " "));
const linesOf = (page: string) => found(read(page), FENCED).flatMap((code) => code.replaceAll("\\\n", "").split("\n"));
const flagsIn = (text: string) => found(text, /(?:^|[\s[])(--[a-z][\w-]*)/g);

/** Flags of npm, Node, the chaos test and the model evaluation that the manual names by themselves. */
const OTHERS_FLAGS = [
  ...["--allow-git", "--ignore-scripts", "--omit", "--max-old-space-size"],
  ...["--runs", "--seed", "--verbose", "--tasks", "--behaviors", "--graphs"],
];

/** The `--help` of each command, by its words. */
const helps = new Map<string, string>();

beforeAll(async () => {
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  // Each command line listens for a closed pipe.
  for (const stream of [process.stdout, process.stderr]) stream.setMaxListeners(0);
  async function visit(words: string[]) {
    write.mockClear();
    await runCli([...words, "--help"], {} as never);
    const help = write.mock.calls.map(([text]) => text).join("");
    helps.set(words.join(" "), help);
    for (const name of found(help.split("\nCommands:")[1] ?? "", /^ {2}(?!help )([a-z-]+) /gm))
      await visit([...words, name]);
  }
  await visit([]);
  write.mockRestore();
});

test.each(pages)("the links and anchors in %s lead somewhere", (page) => {
  const anchorsOf = (file: string) =>
    found(proseOf(file), /^#+ (.*)/gm).map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = found(proseOf(page), /\]\((?!https?:)([^)]+)\)/g).filter((link) => {
    const [path, anchor] = link.split("#");
    const file = path ? join(dirname(page), path) : page;
    return !existsSync(join(root, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test.each(pages)("the commands and flags in %s exist", (page) => {
  const spans = spansOf(page);
  const whole = [...spans, ...linesOf(page)].flatMap((code) => found(code, /(?:^|[ (])reeve (\w.*?)(?= [|&#>]|\)|$)/g));
  const short = spans.filter((span) => helps.has(span.replace(/ .*/, "")));
  const wrong = [...whole, ...short].filter((line) => {
    const [first = "", second = ""] = line.split(" ");
    // A word in capitals stands for any command.
    if (/^[A-Z]/.test(first)) return false;
    const help = helps.get(first in actions && /^[a-z-]+$/.test(second) ? `${first} ${second}` : first);
    return help === undefined || flagsIn(line).some((flag) => !flagsIn(help).includes(flag));
  });
  const anywhere = new Set([...[...helps.values()].flatMap(flagsIn), ...OTHERS_FLAGS]);
  const alone = spans.filter((span) => span.startsWith("--")).flatMap(flagsIn);
  expect([...wrong, ...alone.filter((flag) => !anywhere.has(flag))]).toEqual([]);
});

test.each(pages)("the scripts and source files in %s exist", (page) => {
  const code = [...spansOf(page), ...linesOf(page)].join("\n");
  const scripts = found(code, /npm run (?:-s )?([\w:]+)/g).filter((name) => !(name in manifest.scripts));
  const files = found(
    code,
    /(?:^|\s)((?:bench|chaos|console|eval|examples|scripts|src|tests)\/[\w./-]+\.(?:m?js|ts))\b/gm,
  );
  const missing = files.filter((file) => !existsSync(join(root, file)));
  expect([...scripts.filter((name) => name !== "codegen"), ...missing]).toEqual([]);
});

test("every command is in the manual, and every page in the README", () => {
  const manual = docs.map(read).join().replaceAll("`reeve ", "`");
  const declared = Object.entries(actions).flatMap(([group, verbs]) =>
    Object.keys(verbs).map((verb) => (group === "system" ? verb : `${group} ${verb}`)),
  );
  expect(declared.filter((command) => !helps.has(command))).toEqual([]);
  expect([...helps.keys()].filter((command) => !manual.includes(`\`${command}`))).toEqual([]);
  expect(docs.filter((page) => !read("README.md").includes(`](${page}`))).toEqual([]);
});

test("every flag says what it is for", () => {
  const bare = [...helps].flatMap(([command, help]) =>
    found(help, /^ {2}(--\S+)(?: <\S+>)?(?: *$| +\((?:choices|default):)/gm).map((flag) => `${command} ${flag}`),
  );
  expect(bare).toEqual([]);
  expect(helps.get("schedules create")).toMatch(/--timezone <text> +An IANA time zone.*\(default:\s+UTC\)/s);
});

test("every example is used by a test", () => {
  const tests = readdirSync(join(root, "tests"), { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".ts"),
  );
  const source = tests.map((file) => read(`tests/${file}`)).join();
  expect(readdirSync(join(root, "examples")).filter((name) => !source.includes(name))).toEqual([]);
});
