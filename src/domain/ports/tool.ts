import type { z } from "zod";
import type { Json } from "../json.ts";
import type { Label, Trust } from "../trust.ts";
import type { ResolvedPath, Workspace } from "./workspace.ts";

/** What may be done after a crash: a `read` is redone, an `idempotent` write is resent, a `write` never is. */
export type Effect = "read" | "idempotent" | "write";

/** What one call would touch. The gate judges this, never the raw arguments. */
export type Access =
  /** Only Reeve's own records. */
  | { kind: "internal" }
  | { kind: "read"; target: ResolvedPath }
  | { kind: "write"; target: ResolvedPath }
  /** `writable` and `hosts` are what the caller asks for beyond a read-only run. */
  | { kind: "command"; line: string; args: string[]; writable: boolean; hosts: string[] }
  | { kind: "fetch"; url: string }
  /** Whatever the tool does, as its `effect` describes. */
  | { kind: "external" };

/** What the gate lets a command or a fetch do. */
export interface Permit {
  writable: boolean;
  hosts: string[];
  sandboxed: boolean;
}

export interface InspectContext {
  workspace(): Promise<Workspace>;
}

export interface ToolContext extends InspectContext {
  runId: string;
  scope: { orgId: string; projectId: string };
  /** Unique in the run, safe as a file name, and the same when the call is redone. */
  callId: string;
  /** The same every time that this call is sent. */
  idempotencyKey: string;
  signal: AbortSignal;
  /** What the gate judged. A path that no longer resolves to this must not be touched. */
  access: Access;
  permit: Permit;
  /** How much text the caller reads at once; a tool that can page its output keeps under it. Infinite for tasks. */
  pageChars: number;
  /** Of all that the caller had seen when it made the call. */
  label: Label;
}

/** Whether a call that was cut off took effect. */
export type Settlement =
  { outcome: "happened"; ok: boolean; output: Json } | { outcome: "not_happened" } | { outcome: "unknown" };

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  effect: Effect;
  /** The most that its output can be trusted. */
  outputTrust: Trust;
  /** How it uses the workspace, which orders it among the calls of one reply. */
  lane?: "read" | "edit" | "command";
  /** The arguments that say where a write lands. Unset, all of them do. */
  authority?: readonly string[];
  /** Changes nothing. Unset, the access is `external`. */
  inspect?(input: Input, context: InspectContext): Promise<Access>;
  /** Returns JSON. What it throws is the call's result too: the message goes back to the caller. */
  run(input: Input, context: ToolContext): Promise<unknown>;
  /**
   * For a write with no recorded outcome. A run's calls are settled one at a time while nothing else
   * runs. After `not_happened` the call runs again, so any partial effect must be gone by then.
   */
  settle?(input: Input, context: ToolContext): Promise<Settlement>;
}
