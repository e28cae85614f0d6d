import type { EventOf, LiveNote } from "../../domain/events.ts";
import type { PolicyDecision, PolicySubject } from "../../domain/policy.ts";
import type { Models } from "../../domain/ports/model.ts";
import type { OutsideAgents } from "../../domain/ports/outside-agents.ts";
import type { Clock } from "../../domain/ports/system.ts";
import type { Workspaces } from "../../domain/ports/workspace.ts";
import type { RunState } from "../../domain/run-state.ts";
import type { Toolbox } from "../../domain/toolbox.ts";
import type { Redactor } from "../../policy/redact.ts";

export interface ExecutorPorts {
  /** The built-in and host tools, and those of the run's project. */
  toolsOf(run: RunState): Toolbox;
  evaluatePolicy(subject: PolicySubject): Promise<PolicyDecision>;
  models: Models;
  outsideAgents: Pick<OutsideAgents, "open">;
  workspaces: Pick<Workspaces, "open" | "capture" | "shared">;
  redactor: Redactor;
  clock: Clock;
  announce(runId: string, note: LiveNote): void;
}

export type ExecutorEmits =
  | "run:phase"
  | "run:pause"
  | "copy:open"
  | "copy:await"
  | "task:call"
  | "task:expand"
  | "task:end"
  | "thread:start"
  | "supervisor:brief"
  | "thread:note"
  | "thread:compact"
  | "thread:end"
  | "model:request"
  | "model:reply"
  | "script:call"
  | "call:start"
  | "call:refuse"
  | "call:end"
  | "call:settle"
  | "call:redo"
  | "inbox:open"
  | "changes:capture"
  | "changes:record"
  | "memory:store"
  | "agent:error";

export type Step = EventOf<ExecutorEmits>;
export type Steps<Result = void> = Generator<Step, Result>;
