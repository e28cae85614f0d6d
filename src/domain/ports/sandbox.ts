import type { CommandView } from "./workspace.ts";

export type SandboxStatus = { available: true; name: string } | { available: false; reason: string; fix: string };

/** Set in every command's environment, so that the CLI can refuse decisions from a run's own processes. */
export const RUN_MARKER_VARIABLE = "REEVE_RUN_ID";

export interface CommandRequest {
  runId: string;
  /** A Bash line. */
  line: string;
  /** Appended to the line as arguments, which the shell never reads as code. */
  args: readonly string[];
  stdin?: string;
  /** A view of the workspace inside the sandbox, or a host folder for a command that runs without one. */
  place: { sandboxed: true; view: CommandView } | { sandboxed: false; cwd: string };
  /** What the command may reach, in the form that `hostIsGranted` reads. Empty means no network. */
  hosts: readonly string[];
  timeoutMs: number;
  signal: AbortSignal;
}

export interface CommandResult {
  /** Null when it was stopped at its timeout. */
  exitCode: number | null;
  /** Standard output and error as they came. Past a bound, the middle is left out and marked. */
  output: string;
  /** Hosts that it tried to reach and could not. */
  blockedHosts: string[];
}

/** A program that stays up, and is spoken to over its standard input and output. */
export interface ProgramRequest {
  runId: string;
  /** The program's absolute path, and its arguments. */
  command: readonly [string, ...string[]];
  view: CommandView;
  /** Beside the variables that any command gets. */
  env: Readonly<Record<string, string>>;
  /** More host paths that it may read. */
  shown: readonly string[];
  /** Files and folders that look empty to it, by their names in its folder and the workspace's folders above. */
  hidden: readonly string[];
  /** Files in the user's home folder, each as `~/path`. It gets copies, which go when it ends. */
  login: readonly string[];
  /** Host folders that it may write, each of which stands `at` a `~/path`. */
  kept: readonly { from: string; at: string }[];
  /** What it may reach, asked again for each connection. */
  hosts(): readonly string[];
  onStart(input: WritableStream<Uint8Array>, output: ReadableStream<Uint8Array>): void;
  onBlocked(host: string): void;
  signal: AbortSignal;
}

/** Runs programs in the sandbox, and never without one. */
export interface ProgramSandbox {
  /** Settles as `Sandbox.run` does. The output is its standard error. */
  serve(request: ProgramRequest): Promise<CommandResult>;
}

export interface Sandbox {
  status(): Promise<SandboxStatus>;
  /** Settles only when every process that the command started has ended. Rejects if `signal` aborts. */
  run(request: CommandRequest): Promise<CommandResult>;
}
