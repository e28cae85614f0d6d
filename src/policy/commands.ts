import {
  type Command,
  type ParsedScript,
  type PipelineNode,
  parse,
  type Redirection,
  type Word,
  type WordPart,
} from "unbash";
import { ReeveError } from "../domain/errors.ts";

/** Linux runs no longer line. */
const MAX_LINE_CHARS = 128 * 1024;

export function unreadableLine(why: string): ReeveError {
  return new ReeveError("invalid", `the command ${why}`);
}

/** The parser works out a node's children on demand, so its limits can be met at any time during `read`. */
export function readLine<T>(line: string, read: (script: ParsedScript) => T): T {
  if (line.length > MAX_LINE_CHARS) throw unreadableLine("is over the limit of 128 KiB");
  try {
    return read(parse(line));
  } catch (error) {
    throw error instanceof RangeError ? unreadableLine("is nested too deep to read") : error;
  }
}

function readOr<T>(line: string, read: (script: ParsedScript) => T, unreadable: (why: string) => T): T {
  try {
    return readLine(line, read);
  } catch (error) {
    if (error instanceof ReeveError) return unreadable(error.message);
    throw error;
  }
}

/** One simple command of a line. Variable assignments before it count as arguments. */
interface Part {
  argv: string[];
  /** Whether it reads the output of the part before. */
  piped: boolean;
}

function isLiteral(parts: readonly WordPart[] = []): boolean {
  return parts.every((part) => {
    if (part.type === "DoubleQuoted" || part.type === "Glob") return isLiteral(part.parts);
    return part.type === "Literal" || part.type === "SingleQuoted";
  });
}

/** Joining output streams, or throwing one away, writes nothing. */
function isHarmlessRedirect(redirect: Redirection): boolean {
  if (redirect.type !== "Redirect" || redirect.descriptor?.type === "FileDescriptorVariable") return false;
  const target = redirect.target?.text ?? "";
  return target === "/dev/null" || (redirect.operator === ">&" && /^[12]$/.test(target));
}

/** Bash does more with a glob, a `~` or an assignment than with the same text in quotes, so they must not compare equal. */
function asSyntax({ text }: { text: string }): string {
  return `\0${text}`;
}

function expands({ text, parts = [] }: Word): boolean {
  return /^~|^\w+=(?:.*:)?~/.test(text) || parts.some(({ type }) => type === "Glob");
}

function argvOf(command: Command): string[] | undefined {
  if (!command.name || !command.redirects.every(isHarmlessRedirect)) return undefined;
  const argv: string[] = [];
  for (const item of [...command.prefix, command.name, ...command.args]) {
    if (item.type === "Word") {
      if (!isLiteral(item.parts)) return undefined;
      argv.push(expands(item) ? asSyntax(item) : item.value);
    } else if (item.type === "Assignment") {
      if (item.index || item.value.type !== "Word" || !isLiteral(item.value.parts)) return undefined;
      argv.push(asSyntax(item));
    }
  }
  return argv;
}

function partsOfNode(node: PipelineNode): (Part | undefined)[] {
  if (node.type === "Pipeline" && node.prefixes.length > 0) return [undefined];
  return (node.type === "Pipeline" ? node.commands : [node]).map((command, index) => {
    const argv = command.type === "Command" ? argvOf(command) : undefined;
    return argv && { argv, piped: index > 0 };
  });
}

/** Undefined when what the line would run cannot be read off it: an expansion, a subshell, a loop, a write to a file. */
function partsOf(line: string): Part[] | undefined {
  return readOr(line, partsOfScript, () => undefined);
}

function partsOfScript(script: ParsedScript): Part[] | undefined {
  const parts = script.commands.flatMap(({ command, background }) => {
    if (background) return [undefined];
    return command.type === "AndOr" ? command.commands.flatMap(partsOfNode) : partsOfNode(command);
  });
  return !script.errors?.length && parts.length > 0 && parts.every((part) => part !== undefined) ? parts : undefined;
}

/** Whether all that a line would run can be read off it. */
export function isPlainLine(line: string): boolean {
  return partsOf(line) !== undefined;
}

const FILTERS = new Set(["cat", "cut", "egrep", "fgrep", "grep", "head", "nl", "tail", "tr", "wc"]);

function isHarmlessFilter({ argv: [name = "", ...args], piped }: Part): boolean {
  if (!piped) return false;
  // Other options of these two name a file to write or a program to run.
  if (name === "sort" || name === "uniq") return args.every((arg) => /^-[cdfhinru]+$/.test(arg));
  return FILTERS.has(name);
}

/** Whether `parts` begins with the granted ones. Only a lone granted command may take more arguments. */
function startsWith(parts: readonly Part[], granted: readonly Part[]): boolean {
  return granted.every(({ argv, piped }, index) => {
    const part = parts[index];
    if (!part || (index > 0 && part.piped !== piped)) return false;
    if (granted.length > 1 && part.argv.length !== argv.length) return false;
    return argv.every((arg, position) => part.argv[position] === arg);
  });
}

/**
 * A granted command covers a line that starts with the same arguments. Each part of a compound line must
 * be covered or be a harmless filter. A granted compound line covers its parts only together and in order.
 */
export function commandIsGranted(granted: readonly string[], line: string): boolean {
  if (granted.includes(line)) return true;
  if (line.includes("\0")) return false;
  const parts = partsOf(line);
  if (!parts) return false;
  const grants = [...new Set(granted)]
    .map(partsOf)
    .filter((grant) => grant !== undefined)
    .sort((a, b) => b.length - a.length);

  let coveredTo = 0;
  return parts.every((part, at) => {
    if (at < coveredTo) return true;
    coveredTo +=
      grants.find((grant) => startsWith(parts.slice(at, at + grant.length), grant))?.length ??
      Number(isHarmlessFilter(part));
    return coveredTo > at;
  });
}

export function syntaxErrorIn(line: string): string | undefined {
  return readOr(
    line,
    ({ errors }) => errors?.[0]?.message,
    (why) => why,
  );
}

const ALWAYS_SUCCEED = new Set(["cat", "cut", "head", "less", "nl", "sed", "sort", "tail", "tee", "tr", "uniq", "wc"]);

/** A pipeline's exit code is its last program's, and `|| true` has none of its own, so such a check could never fail. */
export function hidesFailure(line: string): boolean {
  const nameOf = (node: PipelineNode | undefined): string => (node?.type === "Command" && node.name?.value) || "";
  const last = readOr(
    line,
    ({ commands }) => commands.at(-1)?.command,
    () => undefined,
  );
  if (!last) return false;
  if (
    last.type === "AndOr" &&
    last.operators.at(-1) === "||" &&
    ["true", ":", "echo"].includes(nameOf(last.commands.at(-1)))
  )
    return true;
  return (last.type === "AndOr" ? last.commands : [last]).some(
    (node) => node.type === "Pipeline" && node.commands.length > 1 && ALWAYS_SUCCEED.has(nameOf(node.commands.at(-1))),
  );
}
