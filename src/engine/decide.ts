import type { Examination } from "../agents/executor/inspection.ts";
import type { EventOf, RunEvent, Signal } from "../domain/events.ts";
import { isActive, statusOf } from "../domain/execution-control.ts";
import { type CallState, type RunState, type TaskState, taskOfCall } from "../domain/run-state.ts";
import { evolve } from "./evolve/index.ts";
import { type Agents, judge, react } from "./pipeline.ts";

/** All that can reach a run from outside its own state. */
export type Input =
  | { type: "claimed"; cause: "start" | "wake" | "crash"; signals: Signal[] }
  | { type: "signals"; signals: Signal[] }
  | { type: "inspected"; call: CallState; inspection: Examination }
  | { type: "outcome"; event: RunEvent }
  /** The process is leaving. Outcomes are still recorded, but nothing new is begun. */
  | { type: "parting"; event: RunEvent };

/**
 * One step of the state machine: the events that follow from an input, each folded into `run` as it is
 * made. It does no I/O, and the same state and input always give the same events.
 */
export function decide(agents: Agents, run: RunState, input: Input, at: number): RunEvent[] {
  const events: RunEvent[] = [];
  let answered = 0;

  const take = (made: Iterable<RunEvent>): void => {
    for (const event of made) {
      evolve(run, event, at);
      events.push(event);
    }
  };
  const takeAndReact = (made: Iterable<RunEvent>): void => {
    take(made);
    for (let event = events[answered]; event; event = events[++answered]) take(react(agents, event, run));
  };

  if (input.type === "claimed" && !run.halt) takeAndReact([{ type: "run:resume", cause: input.cause }]);
  if ("signals" in input) for (const signal of input.signals) takeAndReact(eventsOf(signal, run));
  else if (input.type === "inspected") takeAndReact([judge(agents, input.call, input.inspection, run)]);
  else takeAndReact([input.event]);

  for (let before = -1; input.type !== "parting" && !run.halt && events.length > before; ) {
    before = events.length;
    takeAndReact(agents.core.advance(run));
    if (!run.halt) takeAndReact(agents.supervisor.advance(run));
    // Each event is answered before the next is made, so that Guardian has seen a result before a model does.
    for (const event of agents.executor.advance(run)) {
      if (run.halt) break;
      takeAndReact([event]);
    }
  }
  return events;
}

/** A signal was checked when it was stored, but the run may have moved on since. Then it comes to nothing. */
function* eventsOf(signal: Signal, run: RunState): Generator<RunEvent> {
  const status = statusOf(run);
  switch (signal.type) {
    case "run:steer":
      if (status !== "completed") yield signal;
      return;
    case "run:pause":
      if (!run.halt) yield signal;
      return;
    case "run:cancel":
      if (isActive(status) || status === "failed") yield signal;
      return;
    case "run:resume":
      if (status === "paused") yield signal;
      return;
    case "run:retry":
      if ((status !== "failed" && status !== "cancelled") || run.delivered || run.copyRemoved) return;
      yield signal;
      return yield { type: "run:resume", cause: "person", by: signal.by };
    case "inbox:decide":
      if (run.inbox.has(signal.entry)) yield signal;
      return;
    case "call:evidence":
      if (run.calls.has(signal.call)) yield signal;
      return;
    case "task:cancel": {
      const task = run.tasks.get(signal.task);
      if (task && isActive(status)) yield* cancelTask(task, signal.by, run);
    }
  }
}

function* cancelTask(task: TaskState, by: string, run: RunState): Generator<EventOf<"inbox:withdraw" | "task:end">> {
  if (task.status !== "pending" && task.status !== "running") return;
  for (const item of task.items ?? []) yield* cancelTask(item, by, run);
  for (const { id, call } of run.inbox.values()) {
    const asking = call && run.calls.get(call.id);
    if (asking && taskOfCall(asking) === task) yield { type: "inbox:withdraw", entry: id };
  }
  yield {
    type: "task:end",
    task: task.id,
    status: "cancelled",
    failure: { kind: "cancelled", message: `Cancelled by ${by}.` },
  };
}
