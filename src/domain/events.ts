import type { Role } from "./agents.ts";
import type { Assignment, HandoffResult } from "./assignment.ts";
import type { Budget } from "./budget.ts";
import type { Decision, Grounds, InboxRequest } from "./inbox.ts";
import type { Json } from "./json.ts";
import type { OutputEvent } from "./output.ts";
import type { OutsideMark } from "./outside-agents.ts";
import type { Task } from "./plan.ts";
import type { ModelErrorKind, ModelReply, ReplyPart } from "./ports/model.ts";
import type { Access, Effect, Permit } from "./ports/tool.ts";
import type { ChangeSet, CopyRecord } from "./ports/workspace.ts";
import type { ResolvedRequest, RunPlan, RunSettings } from "./request.ts";
import type { Label, Trust } from "./trust.ts";

type AgentName = "core" | "guardian" | "planner" | "executor" | "memory" | "supervisor";
export type Phase = "planning" | "clarifying" | "executing" | "testing" | "fixing" | "verifying" | "completed";

export interface Failure {
  kind:
    | "model"
    | "budget"
    | "repetition"
    | "task"
    | "denied"
    | "cancelled"
    | "checks"
    | "crash"
    | "workspace"
    | "internal";
  message: string;
}

/** A failed model call, which Core may be able to recover from. */
export interface ModelFailure {
  kind: ModelErrorKind;
  message: string;
  retryAfterMs?: number;
}

type AgentError = { agent: AgentName } & (
  | { thread: string; error: ModelFailure }
  | { thread?: undefined; error: Failure }
);

export const CHANNELS = ["user_message", "tool_result", "external_content"] as const;
export type Channel = (typeof CHANNELS)[number];

export interface Assessment {
  safe: boolean;
  riskScore: number;
  threats: string[];
}

export interface CallOutcome {
  ok: boolean;
  /** The output, or what went wrong. */
  content: Json;
  trust: Trust;
  /** Such as `file:README.md`. Absent when Reeve wrote the content itself. */
  sources?: readonly string[];
}

/** On a shared database, what the copy held when a call that could change it stopped. */
export interface CopySaved {
  copy?: Pick<CopyRecord, "changes" | "during" | "unsaved">;
}

/** The commands that Reeve runs for itself. `baseline` runs on the files as they were before the run. */
export type ScriptPurpose = "setup" | "check" | "baseline";

/** An outside agent's calls say how Reeve learnt of them. A call whose arguments were mended keeps what was `sent`. */
export type RecordedPart = ReplyPart & { outside?: OutsideMark; sent?: string };

/** A `lost` reply is empty, though the model wrote something: a server drops a call that it cannot read. */
export type ReplyProblem = "empty" | "lost" | "cut_off" | "imitated_call" | "refusal";

/**
 * Everything that can happen to a run. The journal stores these and nothing else, so a change here is a
 * change of the stored format. A large `content` is kept in a blob.
 */
export type RunEvent =
  // The run as a whole.
  | { type: "run:create"; request: ResolvedRequest; settings: RunSettings; content: RunPlan | null }
  /** Opens each stretch of work. Whatever was in flight before it was cut off. */
  | { type: "run:resume"; cause: "start" | "wake" | "crash" | "person"; by?: string }
  /** A worker has taken its job, whose payload has this hash. */
  | { type: "run:dequeue"; worker: string; payload: string }
  | { type: "run:phase"; phase: Exclude<Phase, "clarifying" | "completed"> }
  | { type: "run:steer"; text: string; by: string; trust: Trust }
  /** These three name the `token` that they came with, if its holder cannot decide. */
  | { type: "run:pause"; by: string; token?: string; failure?: Failure }
  | { type: "run:cancel"; by: string; token?: string }
  | { type: "run:retry"; by: string; token?: string; skip: string[]; budget?: Partial<Budget> }
  /** A reviewer's comments on its result, which start another pass. */
  | { type: "run:revise"; by: string; trust: Trust; content: string }
  | { type: "run:fail"; failure: Failure }
  | { type: "run:complete"; content: string }
  // The pipeline between the five agents.
  /** `model` is set when a second opinion is to be asked. */
  | { type: "guardian:assess"; trust: Trust; rate?: RunSettings["senderRate"]; model?: string; content: string }
  /** A result that tries to instruct its reader. It is hostile from then on. */
  | { type: "guardian:flag"; call: string; riskScore: number; threats: string[] }
  | ({ type: "core:guardian_result" } & Assessment)
  | { type: "planner:decompose" }
  /** `content` is null for the approved plan's own graph, which the journal already holds. */
  | { type: "executor:execute"; content: Task[] | null }
  | { type: "memory:store"; trust: Trust; sources: readonly string[] }
  | { type: "core:aggregate" }
  | ({ type: "agent:error" } & AgentError)
  | { type: "audit:log"; action: "agent_error"; agent: AgentName; error: string }
  | ({ type: "core:agent_failure" } & AgentError)
  | { type: "core:recover"; thread: string; action: "retry" | "fallback" | "compact"; delayMs: number }
  // Tasks.
  | { type: "task:call"; task: string; call: string; tool: string; label: Label; content: Json }
  | { type: "task:expand"; task: string; label: Label; content: Json[] }
  | { type: "task:end"; task: string; status: "completed" | "skipped"; reason?: string }
  | { type: "task:end"; task: string; status: "failed" | "blocked" | "cancelled"; failure: Failure }
  // An agent's conversation, for a task or for a call that delegates.
  /** `request` is the bare goal, by which it is routed. `goal` also holds its inputs. */
  | {
      type: "thread:start";
      thread: string;
      task: string;
      parentCall?: string;
      named?: string;
      label: Label;
      content: { request: string; goal: string };
    }
  | { type: "supervisor:brief"; thread: string }
  | { type: "supervisor:assign"; thread: string; agent: string; role?: Role; content: Assignment }
  | { type: "supervisor:breach"; thread: string; behavior: string; content: string }
  | { type: "supervisor:escalate"; thread: string; role: Role; reason: string; content: string }
  | { type: "thread:note"; thread: string; kind: "repair" | "reminder" | "repetition" | "fix"; content: string }
  | { type: "thread:compact"; thread: string; keep: number; resultChars: number; content: string[] }
  | { type: "thread:end"; thread: string; failure?: Failure }
  | { type: "model:request"; thread: string; model: string; delayMs?: number }
  | ({ type: "model:reply"; thread: string; trust: Trust; problem?: ReplyProblem; content: RecordedPart[] } & Pick<
      ModelReply,
      "usage" | "usd" | "window"
    > &
      CopySaved)
  // Tool calls. `call:start` is the gate's verdict and the intent in one.
  | { type: "script:call"; call: string; purpose: ScriptPurpose; command: string }
  | ({ type: "call:start"; call: string; rule: string; effect: Effect; access: Access; permit?: Permit } & Grounds)
  | ({ type: "call:refuse"; call: string; rule: string; effect?: Effect; access?: Access; content: string } & Grounds)
  /** `unmade` is for an outside agent's call that was allowed after its process had gone. It may ask again. */
  | ({ type: "call:end"; call: string; unmade?: true } & CallOutcome & CopySaved)
  | { type: "call:settle"; call: string }
  | { type: "call:redo"; call: string }
  /** The run works in this copy from now on. Any other is stale. `thread` was waiting for it. */
  | { type: "copy:open"; id: string; head: string | null; thread?: string }
  /** The call waits until the setup commands have run in a copy that was rebuilt. */
  | { type: "copy:await"; call: string }
  /** An outcome that came after its process had lost or left the run. */
  | ({ type: "call:evidence"; call: string } & CallOutcome & CopySaved)
  // People.
  | ({ type: "inbox:open"; content: InboxRequest } & CopySaved)
  | { type: "inbox:decide"; entry: string; call?: string; decision: Decision; by: string }
  | { type: "inbox:withdraw"; entry: string }
  // The result, and its way to the user.
  | { type: "supervisor:conclude" }
  | { type: "supervisor:handoff"; results: HandoffResult[] }
  | { type: "run:correct"; by: string; content: string }
  | { type: "changes:capture" }
  | { type: "changes:record"; content: ChangeSet | null }
  | OutputEvent
  | { type: "copy:remove" };

export type EventType = RunEvent["type"];
export type EventOf<Type extends EventType> = Extract<RunEvent, { type: Type }>;

/** What other processes, and people, tell a run. It is stored first, and the run's driver then journals it. */
export type Signal =
  | EventOf<"run:steer" | "run:pause" | "run:cancel" | "run:retry" | "inbox:decide" | "call:evidence">
  | { type: "run:resume"; cause: "person"; by: string }
  | { type: "task:cancel"; task: string; by: string };

/** An attempt that belongs to no run or plan, in the org's own stream. */
export interface AuditEvent {
  type: "audit:refused";
  action: string;
  by: string;
  surface: string;
  code: string;
  reason: string;
}

/** An event as the journal holds it. */
export interface Recorded<Event = RunEvent> {
  seq: number;
  at: number;
  event: Event;
}

/** Never stored, and dropped if the reader falls behind. */
export type LiveNote = { type: "text"; thread: string; text: string } | { type: "notice"; text: string };
