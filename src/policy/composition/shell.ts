import type { Command, Word } from "unbash";
import { readLine, unreadableLine } from "../commands.ts";
import { like } from "./values.ts";

type Words = readonly string[];

const SHELLS = /^(?:(?:ba|z|da|k|a|fi)?sh|eval|su|ssh|watch|script|trap|parallel)$/;
const WRAPPERS = new Set([
  ...["sudo", "doas", "env", "command", "builtin", "exec", "nice", "ionice", "nohup", "setsid", "stdbuf", "time"],
  ...["timeout", "xargs", "flock", "chroot", "busybox", "strace", "npx", "pnpx", "bunx", "uvx", "corepack"],
]);
/** Programs that run another after a word such as `exec`. */
const RUNNERS = /^(?:npm|pnpm|yarn|bundle|uv|poetry|pipenv|python[\d.]*|find)$/;
const RUN_WORDS = /^(?:exec|dlx|run|-m|-exec(?:dir)?|-ok(?:dir)?)$/;
/** With one of these, `source` runs what it is fed. */
const STREAM = /^(?:\/dev\/|\/proc\/|<\()/;
const MAX_DEPTH = 8;
const MAX_WRAPPER_WORDS = 32;
const MAX_PARTS = 20_000;
const MAX_BRACE_CHARS = 100_000;

const isAssignment = (word: string): boolean => /^\w+\+?=/.test(word);
const programOf = (word = ""): string => word.slice(word.lastIndexOf("/") + 1);

export interface SimpleCommand {
  words: Words;
  /** The same words as they were written, with their quotes. */
  text: string;
}

interface Script {
  /** Each simple command, wherever it stands, with the assignments before it. */
  parts: SimpleCommand[];
  /** Here-documents and here-strings. */
  inputs: string[];
}

export function readScript(line: string): Script {
  const script: Script = { parts: [], inputs: [] };
  // The parser's nodes work out their children on demand, and serialising them is its one full walk.
  readLine(line, (parsed) =>
    JSON.stringify(parsed, (_, node) => {
      if (node?.type === "Command") script.parts.push(simpleCommand(node));
      // The parser leaves out what lies past its limit.
      if (node?.errors?.some(({ message }: Error) => message.includes("nesting depth")))
        throw unreadableLine("is nested too deep to read");
      if (node?.type === "HereDocBody") script.inputs.push(node.text);
      if (node?.type === "HereString" && node.target) script.inputs.push(node.target.value);
      return node;
    }),
  );
  return script;
}

function simpleCommand({ prefix, name, suffix }: Command): SimpleCommand {
  const items = [...prefix, ...(name ? [name] : []), ...suffix].filter(
    (item) => item.type === "Assignment" || item.type === "Word",
  );
  return {
    words: items.flatMap((item) => {
      if (item.type !== "Word") return item.text;
      // In quotes, `A=b` is the name of a program.
      return item === name && isAssignment(item.value) ? `./${item.value}` : expanded(item);
    }),
    text: items.map(({ text }) => text).join(" "),
  };
}

/** `--{force,all}` is two words. */
function expanded({ value, parts }: Word): Words {
  if (!parts?.some(({ type }) => type === "BraceExpansion")) return [value];
  const words: string[] = [];
  const pending = [value];
  let chars = 0;
  for (let word = pending.pop(); word !== undefined; word = pending.pop()) {
    chars += word.length + 1;
    if (chars > MAX_BRACE_CHARS) throw unreadableLine("has braces that make too many words");
    const choice = /\{([^{},]*,[^{}]*)\}/.exec(word);
    if (!choice) words.push(word);
    else {
      const [head, tail] = [word.slice(0, choice.index), word.slice(choice.index + choice[0].length)];
      for (const one of (choice[1] ?? "").split(",").reverse()) pending.push(head + one + tail);
    }
  }
  return words.filter(Boolean);
}

export function withoutSetting(words: Words): Words {
  const [program, ...args] = words.slice(
    Math.max(
      0,
      words.findIndex((word) => !isAssignment(word)),
    ),
  );
  return [programOf(program), ...args];
}

/** Every command that a line may run, as far as can be read: in lists, substitutions, wrappers and shells' scripts. */
export function commandsIn(line: string, stdin?: string): Words[] {
  const found: Words[] = [];
  const read = new Set<string>();

  function visit(text: string, fed: readonly string[], depth: number): void {
    if (read.has(text)) return;
    read.add(text);
    if (depth > MAX_DEPTH) throw unreadableLine(`nests shells more than ${MAX_DEPTH} deep`);
    const { parts, inputs } = readScript(text);
    const commands = parts.map(({ words }) => withoutSetting(words)).flatMap((words) => [words, ...wrappedBy(words)]);
    if (found.length + commands.length > MAX_PARTS) throw unreadableLine(`has over ${MAX_PARTS} parts`);
    found.push(...commands);

    const shells = commands.filter(
      ([program = "", first = ""]) =>
        SHELLS.test(program) ||
        (program === "env" && first === "-S") ||
        (/^(?:source|\.)$/.test(program) && STREAM.test(first)),
    );
    if (shells.length === 0) return;
    const printed = commands.filter(([program]) => program === "echo" || program === "printf");
    const scripts = [...shells, ...printed].flatMap(([program, ...args]) =>
      program === "eval" ? [args.join(" ")] : args,
    );
    for (const script of [...scripts, ...inputs, ...fed]) visit(script, [], depth + 1);
  }
  visit(line, stdin ? [stdin] : [], 0);
  return found;
}

/** Which of a wrapper's options take a value is not known, so the wrapped command may start at any word. */
function wrappedBy(words: Words): Words[] {
  const [program = ""] = words;
  const wraps = WRAPPERS.has(program) || /^(?:ssh|watch|parallel)$/.test(program);
  if (!wraps && !RUNNERS.test(program)) return [];
  const starts = words.flatMap((word, at) => {
    const follows = wraps || RUN_WORDS.test(words[at - 1] ?? "") || words[at - 1] === "--";
    return at > 0 && follows && !word.startsWith("-") && !isAssignment(word) ? [at] : [];
  });
  return starts.slice(0, MAX_WRAPPER_WORDS).map((at) => withoutSetting(words.slice(at)));
}

/** Whether a command starts with the pattern's words. A `*` may stretch over several. */
export function startsLike(pattern: Words, words: Words): boolean {
  const stem = pattern.length > 1 && pattern.at(-1) === "*" ? pattern.slice(0, -1) : pattern;
  const text = `${words.join("\0")}\0`;
  // Other agent tools write "and any arguments" as `:*`.
  return [stem.join("\0"), stem.join("\0").replace(/:\*$/, "")].some((start) => like(`${start}\0*`, text));
}

const isOption = (word = ""): boolean => /^-./.test(word);

/** As `startsLike`, but options may come anywhere, so `git push --force` catches `git -C app push origin --force`. */
export function resembles(pattern: Words, words: Words): boolean {
  const [program = "", ...wanted] = pattern;
  if (!program.includes("*") && program !== words[0]) return false;
  if (startsLike(pattern, words)) return true;
  if (!like(program, words[0] ?? "")) return false;
  const args = words.slice(1);
  const letters = args.filter((arg) => /^-[a-z]+$/i.test(arg)).join("");
  const loose = wanted.filter((word) => word !== "*").map((word) => word.replace(/:\*$/, "*"));
  const hasOption = (option: string): boolean =>
    args.some((arg) => like(option, arg) || like(`${option}=*`, arg)) ||
    (/^-[a-z]{1,3}\*?$/i.test(option) && [...option.replace("*", "")].every((letter) => letters.includes(letter)));
  if (!loose.filter(isOption).every(hasOption)) return false;

  const operands = loose.filter((word) => !isOption(word));
  for (const [at, arg] of args.entries()) {
    if (operands[0] === undefined) break;
    if (like(operands[0], arg)) operands.shift();
    else if (!isOption(arg) && !isOption(args[at - 1])) return false;
  }
  return operands.length === 0;
}

export function quoted(words: Words): string {
  return words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
}
