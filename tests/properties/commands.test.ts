import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { commandIsGranted } from "../../src/policy/commands.ts";
import { commandsIn, resembles } from "../../src/policy/composition/shell.ts";
import { scratchFolder } from "../support/scratch.ts";
import { damaged, located, search } from "./support.ts";

// Bash itself says what a line runs. Its PATH holds no real program but bash and env, and every other name is only noted.

const DRIVER = String.raw`
  command_not_found_handle() { local IFS=$'\037'; printf '%s\0' "$CASE$IFS$*" >> "$LOG"; }
  export -f command_not_found_handle
  export CASE=0
  while IFS= read -r -d '' LINE; do (eval " $LINE"; wait) </dev/null 2>&1 | while read -r; do :; done; CASE=$((CASE + 1)); done`;

function runInBash(lines: readonly string[]) {
  const tools = scratchFolder({ log: "", wipe: `#!${located("bash")}\ncommand_not_found_handle wipe "$@"\n` });
  chmodSync(join(tools, "wipe"), 0o755);
  for (const program of ["bash", "env"]) symlinkSync(located(program), join(tools, program));
  const cwd = scratchFolder({ a: "", b: "" });
  const env = { PATH: tools, HOME: cwd, LOG: join(tools, "log") };
  execFileSync(join(tools, "bash"), ["--norc", "-c", DRIVER], { cwd, env, input: `${lines.join("\0")}\0` });
  const ran = lines.map((): string[][] => []);
  for (const entry of readFileSync(env.LOG, "utf8").split("\0").slice(0, -1)) {
    const [index, ...argv] = entry.split("\x1f");
    ran[Number(index)]?.push(argv);
  }
  return { ran, files: readdirSync(cwd).map((name) => name + readFileSync(join(cwd, name), "utf8")) };
}

test("a line that a grant covers runs only what is granted, or a filter, and writes no file", () => {
  const granted = ["tool go", "CI=1 make all", "drop '*' '~'"];
  const mayRun = /^(tool go|make all|drop \* ~|tail|grep|sort)( |$)/;
  const samples = [
    "tool go",
    "tool 'go' \"a b\" c* 2>&1 | tail -n 2",
    "tool go && CI=1 make all; tool go >/dev/null || tool go",
    "drop '*' '~'",
    "drop * '~'; drop '*' ~; 'CI=1' make all",
    "drop * '~'",
    "drop '*' ~",
    "'CI=1' make all",
    "tool go # other\ntool go | grep 'x; other' | sort -u",
    "tool go \"; other\" '$(other)' \\; other \\`other\\`",
  ];
  const pieces = [
    ..." \t\n\r\v\u00a0\ufeff'\"\\`$#;&|(){}[]<>*?!~=,",
    ...["", "other", " other ", "\\\n", "$(other)", "`other`", "<(other)", "$'", "\\'", '$"', "${x:-", "$[", "$(("],
    ...["&&", "|&", ">a", ">&a", "&>a", "<<E\n", "\nE\n", "<<<", " {x}>", "x=", "x=(", "@(", " #", "{a,b}", "time "],
  ];
  const covered = [...new Set(fc.sample(damaged(samples, pieces, 3), search(1500)))].filter((line) =>
    commandIsGranted(granted, line),
  );
  const { ran, files } = runInBash(covered);
  const joined = (argv: string[]) => argv.map((word) => word.replaceAll(" ", "␣")).join(" ");
  expect(covered.filter((_, index) => ran[index]?.some((argv) => !mayRun.test(joined(argv)))).slice(0, 20)).toEqual([]);
  expect(files).toEqual(["a", "b"]);
  expect(ran.filter((commands) => commands.length > 0).length).toBeGreaterThan(50);
});

test("a deny rule catches its command however the line spells and nests it", () => {
  const single = (line: string) => `'${line.replaceAll("'", "'\\''")}'`;
  const spellings = ["wipe all", "w\\ipe 'all'", '"wi"pe a""ll', "$'\\x77ipe' all", "wi\\\npe all", "X=1 wipe all"];
  const more = ["2>&1 wipe all", "wipe >/dev/null all", "env X=1 wipe all", "command wipe all", '$"wipe" all'];
  const expanded = ["{wipe,all}", "wipe {all,}", "wipe a{ll,}", "exec wipe all"];
  const places: ((line: string) => string)[] = [
    (line) => `tool $( ${line}\n)`,
    (line) => `tool "a $( ${line}\n)"`,
    (line) => `tool \`${line.replace(/[\\`]/g, "\\$&")}\``,
    (line) => `tool "\${unset:-$( ${line}\n)}"`,
    (line) => `tool $(( 1 $( ${line}\n) ))`,
    (line) => `tool < <( ${line}\n)`,
    (line) => `tool <<< "$( ${line}\n)"`,
    (line) => `tool <<E${line.length}\n$( ${line}\n)\nE${line.length}`,
    (line) => `tool {a,$( ${line}\n)}`,
    (line) => `x=$( ${line}\n)`,
    (line) => `x=(a $( ${line}\n))`,
    (line) => `x[0$( ${line}\n)]=1`,
    (line) => `export x="$( ${line}\n)"`,
    (line) => `[[ -n $( ${line}\n) ]]`,
    (line) => `( ${line}\n)`,
    (line) => `{ ${line}\n} &`,
    (line) => `tool | { ${line}\n}`,
    (line) => `tool && ${line}`,
    (line) => `time ${line}`,
    (line) => `if tool; then ${line}\nfi`,
    (line) => `for x in $( ${line}\n); do tool; done`,
    (line) => `case a in a) ${line}\n;; esac`,
    (line) => `f${line.length}() { ${line}\n}; f${line.length}`,
    (line) => `bash -c ${single(line)}`,
    (line) => `bash <<< ${single(line)}`,
    (line) => `echo ${single(line)} | bash`,
    (line) => `eval ${single(line)}`,
    (line) => `trap ${single(line)} EXIT`,
    (line) => `source /dev/stdin <<< ${single(line)}`,
  ];
  const line = fc
    .tuple(fc.constantFrom(...spellings, ...more, ...expanded), fc.array(fc.constantFrom(...places), { maxLength: 3 }))
    .map(([command, around]) => around.reduce((inner, place) => place(inner), command));
  const lines = [...new Set(fc.sample(fc.noBias(line), search(80)))];
  const { ran } = runInBash(lines);
  const wiping = lines.filter((_, index) => ran[index]?.some((argv) => argv.join(" ").startsWith("wipe all")));
  const missed = wiping.filter((each) => !commandsIn(each).some((words) => resembles(["wipe", "all"], words)));
  expect(missed.sort((a, b) => a.length - b.length).slice(0, 30)).toEqual([]);
  expect(wiping.length).toBeGreaterThan(lines.length * 0.8);
});
