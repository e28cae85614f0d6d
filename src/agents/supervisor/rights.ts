import { type AgentDefinition, allowsTool, type Role } from "../../domain/agents.ts";
import { FIND_TOOLS, MAX_DELEGATION_DEPTH, PROPOSE_BEHAVIOR } from "../../domain/assignment.ts";
import { READ_ARTIFACT, SUBMIT_PLAN, SUBMIT_RESULT } from "../../domain/results.ts";
import type { RunState, ThreadState } from "../../domain/run-state.ts";
import type { AnyTool } from "../../domain/toolbox.ts";
import { isReflection } from "../../knowledge/behaviors/reflection.ts";
import { ROLES } from "../../knowledge/roles.ts";
import type { SupervisorPorts } from "./ports.ts";

/** Of use between tasks. A model does these itself, so their schemas would only take up its window. */
const NOT_WORTH_OFFERING = ["parse_json", "summarize"];
/** Nobody watches a reflection, so it has nothing that writes or asks. */
const FOR_REFLECTION = ["read_file", "list_files", "search_files", "read_behavior", READ_ARTIFACT, PROPOSE_BEHAVIOR];
const MAX_OUTSIDE_TOOLS_SHOWN = 20;
export const TOOLS_FOUND = 8;

export interface Holder {
  /** Unset for the Planner. */
  agent?: AgentDefinition;
  role?: Role;
  readOnly: boolean;
}

/** What an agent may call. A subagent never gets more than the agent that called it. */
export function toolsAllowed(
  all: readonly AnyTool[],
  { agent, role, readOnly }: Holder,
  thread: ThreadState,
  run: RunState,
): AnyTool[] {
  const parent = thread.parentCall?.owner.kind === "thread" ? thread.parentCall.owner.thread : undefined;
  const planning = run.request.intent === "plan_only";
  const reflecting = !planning && isReflection(run.request.task);
  return all.filter(({ name, effect, lane }) => {
    if (reflecting && !FOR_REFLECTION.includes(name)) return false;
    if (name === SUBMIT_PLAN || name === SUBMIT_RESULT) return (name === SUBMIT_PLAN) === !agent;
    if (parent && !parent.tools.includes(name)) return false;
    if (name === PROPOSE_BEHAVIOR) return !planning && role !== undefined && ROLES[role].mayProposeBehaviors;
    if (agent && !allowsTool(agent, name)) return false;
    if (name === "delegate")
      return thread.depth < MAX_DELEGATION_DEPTH && (role === undefined || ROLES[role].mayDelegate);
    return !readOnly || effect === "read" || (lane === "command" && run.settings.sandboxed);
  });
}

export function isOutside({ name }: AnyTool, run: RunState): boolean {
  return name.includes(".") || run.settings.hostTools.includes(name);
}

/** With many outside tools, an agent is shown the granted ones and those that fit its goal, and can search for the rest. */
export async function toolsShown(
  ports: SupervisorPorts,
  tools: readonly AnyTool[],
  goal: string,
  run: RunState,
): Promise<AnyTool[]> {
  const worthIt = tools.filter(({ name }) => !NOT_WORTH_OFFERING.includes(name));
  const searchable = worthIt.filter(({ name }) => name.includes(".") && !run.settings.hostTools.includes(name));
  if (searchable.length <= MAX_OUTSIDE_TOOLS_SHOWN) return worthIt.filter(({ name }) => name !== FIND_TOOLS);
  const wanted = new Set([
    ...run.grant.tools.slice(0, MAX_OUTSIDE_TOOLS_SHOWN),
    ...(await ports.findTools(run.request, goal, TOOLS_FOUND)),
  ]);
  return worthIt.filter((tool) => !searchable.includes(tool) || wanted.has(tool.name));
}
