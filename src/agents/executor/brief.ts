import { present } from "../../domain/errors.ts";
import type { EventOf } from "../../domain/events.ts";
import { SUBMIT_PLAN, SUBMIT_RESULT } from "../../domain/results.ts";
import { type CallState, nextThreadId, type RunState, type TaskState } from "../../domain/run-state.ts";
import type { AnyTool, Toolbox } from "../../domain/toolbox.ts";
import type { Label } from "../../domain/trust.ts";
import { findProfile, PLANNER_AGENT } from "../../knowledge/profiles.ts";
import { plannerPrompt, workerPrompt } from "../../knowledge/prompts.ts";

export const MAX_DELEGATION_DEPTH = 2;

interface Brief {
  task: TaskState;
  parentCall?: CallState;
  agent: string;
  goal: string;
  label: Label;
}

export function depthBelow(parentCall: CallState | undefined): number {
  if (!parentCall) return 0;
  return parentCall.owner.kind === "thread" ? parentCall.owner.thread.depth + 1 : 1;
}

/** Gives an agent its prompt and tools. A subagent never gets more than the agent that called it. */
export function startThread(run: RunState, tools: Toolbox, brief: Brief): EventOf<"thread:start"> {
  const { task, parentCall, agent, label } = brief;
  const profile = agent === PLANNER_AGENT ? undefined : present(findProfile(agent), `agent ${agent}`);
  const parent = parentCall?.owner.kind === "thread" ? parentCall.owner.thread : undefined;
  const readOnly = !profile || profile.readOnly || (parent?.readOnly ?? false);

  const isOffered = ({ name, effect, lane }: AnyTool): boolean => {
    if (name === SUBMIT_PLAN || name === SUBMIT_RESULT) return (name === SUBMIT_PLAN) === !profile;
    if (name === "delegate") return depthBelow(parentCall) < MAX_DELEGATION_DEPTH;
    return !readOnly || effect === "read" || (lane === "command" && run.settings.sandboxed);
  };
  const all = [...tools.values()];
  const system = profile
    ? workerPrompt(profile, readOnly, run)
    : plannerPrompt(all.filter(({ name, effect }) => effect !== "read" && run.settings.hostTools.includes(name)));

  return {
    type: "thread:start",
    thread: nextThreadId(run),
    task: task.id,
    parentCall: parentCall?.id,
    agent,
    tools: all.filter(isOffered).map(({ name }) => name),
    readOnly,
    label,
    content: { system, goal: [brief.goal, ...(parentCall ? [] : run.steering)].join("\n\n") },
  };
}
