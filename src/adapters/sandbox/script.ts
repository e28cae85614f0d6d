import { ReeveError } from "../../domain/errors.ts";

/** Linux takes no longer argument. */
const MAX_ARGUMENT_BYTES = 128 * 1024 - 16;

/** The Bash for a line, with `args` as the positional parameters that follow it. */
export async function scriptOf(line: string, args: readonly string[]): Promise<string> {
  if ([line, ...args].some((text) => text.includes("\0") || Buffer.byteLength(text) > MAX_ARGUMENT_BYTES)) {
    throw new ReeveError("invalid", "A command or argument cannot hold a NUL or exceed 128 KiB. Use stdin or a file.");
  }
  // With the space, Bash does not take a line that starts with a dash for one of its own options.
  if (args.length === 0) return ` ${line}`;

  // After `;`, `|` or an assignment, the first argument would be run as a program.
  const script = ` ${line.trimEnd()} "$@"`;
  const { parse } = await import("unbash");
  let last = parse(script).commands.at(-1)?.command;
  while (last?.type === "AndOr" || last?.type === "Pipeline") last = last.commands.at(-1);
  const argument = last?.type === "Command" && last.name ? last.args.at(-1) : undefined;
  if (argument?.text !== '"$@"' || argument.end !== script.length) {
    throw new ReeveError("invalid", "With args, the command must end in a program that takes them.");
  }
  return script;
}
