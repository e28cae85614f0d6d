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

export interface Sandbox {
  status(): Promise<SandboxStatus>;
  /** Settles only when every process that the command started has ended. Rejects if `signal` aborts. */
  run(request: CommandRequest): Promise<CommandResult>;
}
