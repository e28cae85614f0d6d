import type { CallState, RunState } from "./run-state.ts";

export const RUN_STATUSES = [
  "queued",
  "running",
  "paused",
  "needs_clarification",
  "needs_approval",
  "failed",
  "completed",
  "cancelled",
] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export type RunAction =
  "start" | "pause" | "resume" | "steer" | "cancel" | "retry" | "skip" | "answer" | "decide" | "apply" | "undo";

export interface ExecutionControl {
  state: RunStatus | "idle";
  label: string;
  /** Whether it keeps another run from starting on its work item. */
  active: boolean;
  actions: RunAction[];
}

/** What the model needs to know about a run. */
export interface ControlFacts {
  status: RunStatus;
  /** Whether checks have shown that the work is right. Null for a planning run. */
  verified: boolean | null;
  /** Whether it was to change files, or tried to, and none changed. */
  idle?: boolean;
  changes: "none" | "ready" | "applied" | "in_place";
}

const STEER: RunAction[] = ["steer", "pause", "cancel"];

const CONTROLS: Record<ExecutionControl["state"], Omit<ExecutionControl, "state">> = {
  idle: { label: "Not started", active: false, actions: ["start"] },
  queued: { label: "Queued", active: true, actions: STEER },
  running: { label: "Running", active: true, actions: STEER },
  paused: { label: "Paused", active: true, actions: ["resume", "steer", "cancel"] },
  needs_clarification: { label: "Needs an answer", active: true, actions: ["answer", ...STEER] },
  needs_approval: { label: "Needs a decision", active: true, actions: ["decide", ...STEER] },
  failed: { label: "Failed", active: false, actions: ["retry", "skip", "cancel"] },
  completed: { label: "Completed", active: false, actions: [] },
  cancelled: { label: "Cancelled", active: false, actions: ["retry"] },
};

function completedLabel({ verified, idle }: ControlFacts): string {
  if (verified === null) return "Planned";
  if (idle) return "Completed, nothing changed";
  return verified ? CONTROLS.completed.label : "Completed, unverified";
}

/** The one mapping from a run, or from none, to what people see and may do. */
export function executionControl(run: ControlFacts | undefined): ExecutionControl {
  if (!run) return { state: "idle", ...CONTROLS.idle };
  const { label, active, actions } = CONTROLS[run.status];
  const delivery: RunAction[] = active || run.changes === "none" ? [] : [run.changes === "ready" ? "apply" : "undo"];
  return {
    state: run.status,
    label: run.status === "completed" ? completedLabel(run) : label,
    active,
    // Going on would change the copy under changes that the user already holds.
    actions: run.changes === "applied" ? delivery : [...actions, ...delivery],
  };
}

export function isActive(status: RunStatus): boolean {
  return CONTROLS[status].active;
}

export function isWorking(status: RunStatus): boolean {
  return status === "queued" || status === "running";
}

/** A call that follows, in the same reply, one which waits for a person may have to wait with it. */
function isBehindQuestion(call: CallState): boolean {
  const siblings = call.owner.kind === "thread" ? call.owner.thread.calls : [];
  return siblings.slice(0, siblings.indexOf(call)).some(({ status }) => status === "waiting");
}

/** A run needs a person only once nothing else in it can move. */
export function statusOf(run: RunState): RunStatus {
  if (run.halt) return run.halt.status;
  if (run.stage === "new") return "queued";
  if (run.inbox.size === 0 || run.thinking.size + run.running.size + run.unsettled.size > 0) return "running";
  if (![...run.proposed].every(isBehindQuestion)) return "running";
  return [...run.inbox.values()].every(({ kind }) => kind === "question") ? "needs_clarification" : "needs_approval";
}
