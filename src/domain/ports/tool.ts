import type { z } from "zod";
import type { Json, JsonObject } from "../json.ts";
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
  | {
      kind: "external" /** Why it must ask whatever the grant says, as when its definition has changed. */;
      unconfirmed?: string /** From the tool, so that the journal holds all that the verdict rested on. */;
      authority?: readonly string[];
      destructive?: boolean;
    };

/** What the gate lets a command, a fetch or a search do. */
export interface Permit {
  writable: boolean;
  hosts: string[];
  sandboxed: boolean;
  /** Globs in lower case, for what policy keeps from being read. */
  unreadable?: string[];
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
  /** Whether a search or listing must leave a path out. */
  isUnreadable?(path: string): boolean;
  /** How much text the caller reads at once; a tool that can page its output keeps under it. Infinite for tasks. */
  pageChars: number;
  /** Of all that the caller had seen when it made the call. */
  label: Label;
  /** Every source that the run has read so far. A label holds only the first few. */
  sourcesSeen(): string[];
  /** Says what the output was made from. It then carries these labels in place of the tool's own trust. */
  cite(label: Label): void;
}

/** Thrown by a write that cannot tell whether it took effect, as when its server exits. The call is then in doubt. */
export class OutcomeUnknown extends Error {
  override readonly name = "OutcomeUnknown";
}

/** Whether a call that was cut off took effect. */
export type Settlement =
  { outcome: "happened"; ok: boolean; output: Json } | { outcome: "not_happened" } | { outcome: "unknown" };

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** What a model is shown, for a tool that brings its own JSON Schema. */
  inputSchema?: JsonObject;
  /** It and `outputTrust` are read after `inspect`, which may bring them up to date. */
  effect: Effect;
  /** Whether it can destroy data or change permissions. */
  destructive?: boolean;
  /** The most that its output can be trusted. */
  outputTrust: Trust;
  /** How it uses the workspace, which orders it among the calls of one reply. */
  lane?: "read" | "edit" | "command";
  /** The arguments that say where a write lands. Unset, Reeve tells them by name and value. */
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
