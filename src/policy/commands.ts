import { type Command, type PipelineNode, parse, type Redirection, type WordPart } from "unbash";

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

function argvOf(command: Command): string[] | undefined {
  if (!command.name || !command.redirects.every(isHarmlessRedirect)) return undefined;
  const argv: string[] = [];
  for (const item of [...command.prefix, command.name, ...command.args]) {
    if (item.type === "Word") {
      if (!isLiteral(item.parts)) return undefined;
      argv.push(item.value);
    } else if (item.type === "Assignment") {
      if (item.index || item.value.type !== "Word" || !isLiteral(item.value.parts)) return undefined;
      argv.push(item.text);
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
  const script = parse(line);
  const parts = script.commands.flatMap(({ command, background }) => {
    if (background) return [undefined];
    return command.type === "AndOr" ? command.commands.flatMap(partsOfNode) : partsOfNode(command);
  });
  return !script.errors?.length && parts.length > 0 && parts.every((part) => part !== undefined) ? parts : undefined;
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
  if (granted.includes(line.trim())) return true;
  const parts = partsOf(line);
  if (!parts) return false;
  const grants = granted
    .map(partsOf)
    .filter((grant) => grant !== undefined)
    .sort((a, b) => b.length - a.length);

  for (let rest = parts; rest[0]; ) {
    const covered = grants.find((grant) => startsWith(rest, grant))?.length ?? Number(isHarmlessFilter(rest[0]));
    if (covered === 0) return false;
    rest = rest.slice(covered);
  }
  return true;
}

export function syntaxErrorIn(line: string): string | undefined {
  return parse(line).errors?.[0]?.message;
}

const ALWAYS_SUCCEED = new Set(["cat", "cut", "head", "less", "nl", "sed", "sort", "tail", "tee", "tr", "uniq", "wc"]);

/** A pipeline's exit code is its last program's, and `|| true` has none of its own, so such a check could never fail. */
export function hidesFailure(line: string): boolean {
  const nameOf = (node: PipelineNode | undefined): string => (node?.type === "Command" && node.name?.value) || "";
  const last = parse(line).commands.at(-1)?.command;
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
