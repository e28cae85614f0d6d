import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Duplex, Readable, Writable } from "node:stream";
import { ReeveError } from "../../domain/errors.ts";
import { boundedOutput } from "./output.ts";

/**
 * Runs outside the sandbox and outlives Reeve. Descriptor 3 is a lifeline: when Reeve closes it, or
 * dies, the job's process group is killed. With no sandbox, processes that left the group are then
 * found by the tag in their environment. The two `cat`s give the command real pipes; Node's are
 * sockets, on which /dev/stdin and /dev/stderr cannot be opened.
 */
const SUPERVISOR = `
tag=$1; shift
exec 4>&2 2>/dev/null
command -p cat 3>&- 4>&- | {
  set -m
  REEVE_COMMAND_TAG=$tag "$@" <&0 2>&4 4>&- &
  job=$!
  { read -r -u 3; kill -KILL -- "-$job"; } &
  watcher=$!
  wait "$job"
  kill -KILL -- "-$job" "$watcher"
  wait "$watcher"
  for _ in \${tag:+1 2 3 4 5}; do
    strays=$(command -p grep -lsxzF "REEVE_COMMAND_TAG=$tag" /proc/[0-9]*/environ)
    [ -n "$strays" ] || break
    for file in $strays; do kill -KILL "\${file//[^0-9]/}"; done
  done
  echo ended >&3
} | command -p cat 3>&- 4>&-`;

/**
 * The command's parent, and the sandbox's first process. It reports on the lifeline, so that an exit
 * code can only be the command's. If Reeve has gone by then, the first report fails and nothing starts.
 */
const reporter = (errorsTo: 1 | 5): string => `
trap : HUP INT TERM
echo started >&3 || exit
exec 5>&2 2>/dev/null
"$BASH" --norc -c "$0" bash "$@" 2>&${errorsTo} 3>&- 5>&-
echo "exit $?" >&3`;

/** How long output may stay open after the kill, held by a process that could not be found. */
const GRACE_MS = 2000;
const UNREAD_OUTPUT_MS = 500;

export interface Job {
  bash: string;
  /** The sandbox's program and arguments. Empty for none. */
  wrapper: readonly string[];
  /** Bash that runs in the sandbox before the command. If it exits, the command has not started. */
  prelude: string;
  script: string;
  args: readonly string[];
  cwd: string;
  env: Record<string, string>;
  /** Its input, or who takes its input and output once it has started. Then only its errors are kept. */
  stdin: string | ((input: Writable, output: Readable) => void);
  timeoutMs: number | undefined;
  signal: AbortSignal;
}

export type Ending = { kind: "ran"; exitCode: number | null; output: string } | { kind: "not_started"; reason: string };

/** Settles when the job and all that it started have ended. */
export async function supervise(job: Job): Promise<Ending> {
  job.signal.throwIfAborted();
  const tag = job.wrapper.length === 0 ? randomUUID() : "";
  const talk = typeof job.stdin === "string" ? undefined : job.stdin;
  const parent = job.prelude + reporter(talk ? 5 : 1);
  const command = [...job.wrapper, job.bash, "--norc", "-c", parent, job.script, ...job.args];
  const child = spawn(job.bash, ["--norc", "-c", SUPERVISOR, "reeve", tag, ...command], {
    cwd: job.cwd,
    env: job.env,
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  await new Promise((resolve, reject) => child.once("spawn", resolve).once("error", reject));

  const lifeline = child.stdio[3] as Duplex;
  const diagnostics = boundedOutput();
  const output = talk ? diagnostics : boundedOutput();
  let reports = "";
  let timedOut = false;
  let grace: NodeJS.Timeout | undefined;

  const stop = (): void => {
    lifeline.destroy();
    if (talk) child.stdin.destroy();
    grace ??= setTimeout(() => killGroup(Number(child.pid)), GRACE_MS);
  };
  const timeOut = (): void => {
    timedOut = true;
    stop();
  };
  const timeout = job.timeoutMs === undefined ? undefined : setTimeout(timeOut, job.timeoutMs);
  job.signal.addEventListener("abort", stop);
  if (job.signal.aborted) stop();

  if (!talk) child.stdout.on("data", output.add);
  child.stderr.on("data", diagnostics.add);
  lifeline.on("error", stop).on("data", (chunk: Buffer) => {
    if (reports === "" && chunk.includes("started")) talk?.(child.stdin, child.stdout);
    reports += chunk.toString();
    if (reports.endsWith("ended\n")) stop();
  });
  // A command need not read its input.
  child.stdin.on("error", () => child.stdin.destroy());
  if (!talk) child.stdin.end(job.stdin);
  // Output that nobody reads any more would keep the job from closing.
  else child.once("exit", () => setTimeout(() => child.stdout.destroy(), UNREAD_OUTPUT_MS).unref());

  await new Promise((resolve) => child.once("close", resolve));
  clearTimeout(timeout);
  clearTimeout(grace);
  job.signal.removeEventListener("abort", stop);

  const exitCode = /^exit (\d+)$/m.exec(reports)?.[1];
  if (exitCode !== undefined) return { kind: "ran", exitCode: Number(exitCode), output: output.text() };
  job.signal.throwIfAborted();
  if (timedOut) return { kind: "ran", exitCode: null, output: output.text() };
  if (!reports.startsWith("started")) return { kind: "not_started", reason: diagnostics.text().trim() };
  throw new ReeveError("failed", `The command's shell was killed, so it has no exit code.\n${output.text()}`.trim());
}

function killGroup(leader: number): void {
  try {
    process.kill(-leader, "SIGKILL");
  } catch (error) {
    // It has just ended by itself; macOS reports that as EPERM.
    if (!["ESRCH", "EPERM"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}
