import type { EventOf } from "../../domain/events.ts";
import { type CallState, nextThreadId, type RunState, type TaskState } from "../../domain/run-state.ts";
import type { Label } from "../../domain/trust.ts";

/** Enough to route and search by. */
const MAX_REQUEST_CHARS = 2000;

interface Work {
  task: TaskState;
  parentCall?: CallState;
  named?: string;
  request: string;
  /** The request with what goes around it, where there is any. */
  goal?: string;
  label: Label;
}

/** Opens a conversation for a piece of work. Who does it, and with what, is the Supervisor's to say. */
export function startThread(
  run: RunState,
  { task, parentCall, named, request, goal = request, label }: Work,
): EventOf<"thread:start"> {
  const content = {
    request: request.slice(0, MAX_REQUEST_CHARS),
    goal: [goal, ...(parentCall ? [] : run.steering)].join("\n\n"),
  };
  return {
    type: "thread:start",
    thread: nextThreadId(run),
    task: task.id,
    parentCall: parentCall?.id,
    named,
    label,
    content,
  };
}
