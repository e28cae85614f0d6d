import type { Performance, Reaction } from "../agents/agent.ts";
import type { Arbiter } from "../agents/arbiter/arbiter.ts";
import type { Core } from "../agents/core/core.ts";
import type { Executor } from "../agents/executor/executor.ts";
import type { Examination } from "../agents/executor/inspection.ts";
import type { Guardian } from "../agents/guardian/guardian.ts";
import type { Memory } from "../agents/memory/memory.ts";
import type { Planner } from "../agents/planner/planner.ts";
import type { Supervisor } from "../agents/supervisor/supervisor.ts";
import type { EventOf, EventType, RunEvent } from "../domain/events.ts";
import type { CallState, RunState } from "../domain/run-state.ts";
import { isOutward, riskOf } from "../policy/subject.ts";

export interface Agents {
  core: Core;
  guardian: Guardian;
  planner: Planner;
  executor: Executor;
  memory: Memory;
  arbiter: Arbiter;
  supervisor: Supervisor;
}

const INTENTS = [
  "guardian:assess",
  "supervisor:brief",
  "model:request",
  "call:start",
  "call:settle",
  "changes:capture",
  "supervisor:conclude",
  "memory:store",
] as const;
export type Intent = EventOf<(typeof INTENTS)[number]>;

/**
 * Who answers each event, in the pipeline's order: Core, Guardian, Planner, Executor, Memory, Core.
 * Nothing subscribes: only Guardian's result leads to the Planner, so no missing listener can skip it.
 */
export function react(agents: Agents, event: RunEvent, run: RunState): ReturnType<Reaction<EventType, EventType>> {
  const { core, guardian, planner, executor, supervisor } = agents;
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
    case "call:end":
      return [...guardian.on[event.type](event, run), ...supervisor.on[event.type](event, run)];
    case "model:reply":
      return event.content.at(-1)?.outside?.how === "reported"
        ? executor.on[event.type](event, run)
        : supervisor.on[event.type](event, run);
    case "thread:note":
      return supervisor.on[event.type](event, run);
    case "changes:record":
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

/** All that must be looked up before a call can be judged. It changes nothing, so it needs no intent. */
export async function examine({ executor, guardian }: Agents, call: CallState, run: RunState): Promise<Examination> {
  const inspection = await executor.inspect(call, run);
  if (!inspection.valid || riskOf(run, call, inspection.access, inspection.effect) !== "high") return inspection;
  return {
    ...inspection,
    highRisk: true,
    vote: await guardian.vote(run, call, isOutward(run, inspection.access, inspection.effect)),
  };
}

/** A high-risk call needs the votes of both Guardian and the Arbiter. */
export function judge(
  { executor, arbiter }: Agents,
  call: CallState,
  examination: Examination,
  run: RunState,
): RunEvent {
  const { highRisk, vote } = examination;
  return executor.judge(call, examination, run, (ruling) =>
    highRisk ? [...(vote ? [vote] : []), arbiter.vote(run, ruling)] : undefined,
  );
}

export function isIntent(event: RunEvent): event is Intent {
  if (event.type === "guardian:assess") return event.model !== undefined;
  return INTENTS.some((type) => type === event.type);
}

/** Who carries out each intent, once it is committed. */
export function perform(
  { guardian, executor, memory, supervisor }: Agents,
  intent: Intent,
  run: RunState,
  signal: AbortSignal,
): ReturnType<Performance<EventType, EventType>> {
  switch (intent.type) {
    case "guardian:assess":
      return guardian.perform[intent.type](intent, run, signal);
    case "supervisor:brief":
      return supervisor.perform[intent.type](intent, run, signal);
    case "supervisor:conclude":
      return supervisor.perform[intent.type](intent, run, signal);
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
