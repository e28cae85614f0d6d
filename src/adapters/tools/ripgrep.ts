import { spawn } from "node:child_process";
import { once } from "node:events";
import { ReeveError } from "../../domain/errors.ts";

const MAX_ERROR_CHARS = 2000;

/**
 * Yields the matches of `record` in ripgrep's output as they come, and stops ripgrep when the caller
 * has had enough. `record` is sticky and global, and ends in its terminator.
 */
export async function* ripgrep(
  args: readonly string[],
  record: RegExp,
  { cwd, signal }: { cwd: string; signal: AbortSignal },
): AsyncGenerator<RegExpExecArray[]> {
  const { rgPath } = await import("@vscode/ripgrep");
  // With --no-messages, a file that vanishes or cannot be read is passed over, and any message is about usage.
  const always = ["--no-config", "--no-messages", "--null", "--path-separator=/"];
  const child = spawn(rgPath, [...always, ...args], { cwd, stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn");
  const closed = once(child, "close");
  const stop = (): void => void child.kill("SIGKILL");
  signal.addEventListener("abort", stop);
  let problem = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    problem = (problem + text).slice(0, MAX_ERROR_CHARS);
  });

  try {
    signal.throwIfAborted();
    let pending = "";
    for await (const text of child.stdout.setEncoding("utf8")) {
      pending += text;
      const records = [...pending.matchAll(record)];
      const last = records.at(-1);
      if (last) pending = pending.slice(last.index + last[0].length);
      yield records;
    }
    const [code, killedBy] = await closed;
    signal.throwIfAborted();
    if (killedBy) throw new ReeveError("failed", `The search was stopped by ${killedBy}.`);
    if (code === 2 && problem !== "") {
      const advice = "A pattern matches within one line. To search for plain text, set literal.";
      throw new ReeveError("invalid", `${problem.replace(/^rg: /, "").split("\n\n")[0]?.trim()}\n${advice}`);
    }
  } finally {
    signal.removeEventListener("abort", stop);
    stop();
    await closed;
  }
}
