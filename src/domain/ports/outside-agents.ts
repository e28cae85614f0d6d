import type { Principal } from "../request.ts";
import type { TokenUsage } from "./model.ts";
import type { CommandView, Source } from "./workspace.ts";

/** A coding agent that this machine has, or that its owner's config names. */
export interface OutsideProgram {
  name: string;
  /** Where it is, if it can be started. */
  path?: string;
  /** The files and variables that hold its login, of those that it would be given. */
  login: string[];
  /** What stands in its way, and the line that mends that. */
  problem?: { detail: string; fix?: string };
}

/** One of an outside agent's calls, in the terms of Reeve's own tools. */
export interface OutsideCall {
  tool: string;
  args: Record<string, string | string[]>;
}

export interface OutsideResult {
  ok: boolean;
  output: string;
}

/** A call that the agent holds back until it is answered. */
export interface PermissionRequest {
  call: OutsideCall;
  /** Lets it go on, this once, with `hosts` in reach until it ends. Resolves with what the agent says came of it. */
  allow(hosts: readonly string[]): Promise<OutsideResult>;
  /** Does nothing once it has been answered. */
  refuse(): void;
}

/** What the agent did next, with what it said on the way and, as far as it tells, what that cost. */
export type OutsideStep = { text: string; usage: TokenUsage; usd: number | null } & (
  | { kind: "asked"; request: PermissionRequest }
  | { kind: "reported"; call: OutsideCall; result: OutsideResult }
  | { kind: "ended"; finish: "complete" | "length" | "refusal" }
);

/** A running agent. Its methods throw a ReeveError that says why if it has failed or exited. */
export interface OutsideSession {
  /** How many messages of its conversation it has been given. It is 0 unless it took up an earlier session. */
  readonly heard: number;
  /** Begins a turn. */
  prompt(text: string, heard: number): Promise<void>;
  next(onText: (text: string) => void): Promise<OutsideStep>;
  /** Resolves when every process that it started has ended. */
  close(): Promise<void>;
}

export interface OutsideUse {
  program: string;
  principal: Principal;
  source: Source;
}

export interface OutsideStart extends OutsideUse {
  runId: string;
  view: CommandView;
  /** A folder for this one conversation, which outlasts the process. */
  stateDir: string;
  /** Gives up on starting. */
  signal: AbortSignal;
}

export interface OutsideAgents {
  /** Looks at files only, and starts nothing. Known programs that are not installed are left out. */
  find(): Promise<OutsideProgram[]>;
  /** Throws unless it is a known program or one that the config names. */
  requireKnown(program: string): Promise<void>;
  /** Throws unless it is installed, and the machine's owner lets this person use it. */
  requireUsable(use: OutsideUse): Promise<void>;
  /** Has the secrets in its login redacted, as `open` does, in a process that has not started it. */
  hideLogin(program: string): Promise<void>;
  open(start: OutsideStart): Promise<OutsideSession>;
  close(): Promise<void>;
}
