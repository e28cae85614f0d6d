import type { Performance, Reaction } from "../agents/agent.ts";
import type { Core } from "../agents/core/core.ts";
import type { Executor } from "../agents/executor/executor.ts";
import type { Guardian } from "../agents/guardian/guardian.ts";
import type { Memory } from "../agents/memory/memory.ts";
import type { Planner } from "../agents/planner/planner.ts";
import type { EventOf, EventType, RunEvent } from "../domain/events.ts";
import type { RunState } from "../domain/run-state.ts";

export interface Agents {
  core: Core;
  guardian: Guardian;
  planner: Planner;
  executor: Executor;
  memory: Memory;
}

export type Intent = EventOf<"model:request" | "call:start" | "call:settle" | "changes:capture" | "memory:store">;

/**
 * Who answers each event, in the pipeline's order: Core, Guardian, Planner, Executor, Memory, Core.
 * Nothing subscribes: only Guardian's result leads to the Planner, so no missing listener can skip it.
 */
export function react(agents: Agents, event: RunEvent, run: RunState): ReturnType<Reaction<EventType, EventType>> {
  const { core, guardian, planner, executor } = agents;
  switch (event.type) {
    case "guardian:assess":
      return guardian.on[event.type](event, run);
    case "core:guardian_result":
      return core.on[event.type](event, run);
    case "planner:decompose":
      return planner.on[event.type](event, run);
    // After `executor:execute`, the Executor advances the graph until it emits `memory:store`.
    case "call:start":
      return executor.on[event.type](event, run);
    case "core:aggregate":
      return core.on[event.type](event, run);

    case "inbox:decide":
      return (event.call === undefined ? core : executor).on[event.type](event, run);
    case "agent:error":
      return [
        { type: "audit:log", action: "agent_error", agent: event.agent, error: event.error.message },
        { ...event, type: "core:agent_failure" },
      ];
    case "core:agent_failure":
      return core.on[event.type](event, run);
    case "run:cancel":
    case "run:fail":
      return [...run.inbox.keys()].map((entry) => ({ type: "inbox:withdraw", entry }));
    default:
      return [];
  }
}

export function isIntent(event: RunEvent): event is Intent {
  const { type } = event;
  return (
    type === "model:request" ||
    type === "call:start" ||
    type === "call:settle" ||
    type === "changes:capture" ||
    type === "memory:store"
  );
}

/** Who carries out each intent, once it is committed. */
export function perform(
  { executor, memory }: Agents,
  intent: Intent,
  run: RunState,
  signal: AbortSignal,
): ReturnType<Performance<EventType, EventType>> {
  switch (intent.type) {
    case "model:request":
      return executor.perform[intent.type](intent, run, signal);
    case "call:start":
      return executor.perform[intent.type](intent, run, signal);
    case "call:settle":
      return executor.perform[intent.type](intent, run, signal);
    case "changes:capture":
      return executor.perform[intent.type](intent, run, signal);
    case "memory:store":
      return memory.perform[intent.type](intent, run, signal);
  }
}
