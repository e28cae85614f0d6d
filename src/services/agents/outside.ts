import { DEFAULT_AGENT } from "../../domain/agents.ts";
import { programFor, requireContained } from "../../domain/outside-agents.ts";
import type { Plan } from "../../domain/plan.ts";
import type { OutsideProgram } from "../../domain/ports/outside-agents.ts";
import type { ExecutionRequest } from "../../domain/request.ts";
import type { RunState } from "../../domain/run-state.ts";
import type { Context, Services } from "../context.ts";
import type { Project } from "../project.ts";
import { userIn } from "./records.ts";
import { usableAgents } from "./usable.ts";

interface Start {
  request: ExecutionRequest;
  project: Project;
  /** The agent that the request or its work item names. */
  agent: string | undefined;
  /** The plan that it executes. */
  plan: Pick<Plan, "tasks"> | undefined;
  sandboxed: boolean;
}

/** Whether outside agents do all of a run's thinking, so that it needs no model. Refuses one that cannot be used. */
export async function isLeftToOutside(services: Services, start: Start): Promise<boolean> {
  const { request, project, agent, plan, sandboxed } = start;
  const { intent, principal, orgId, mode = "isolated" } = request;
  const named = plan ? plan.tasks.flatMap((task) => ("goal" in task ? [task.agent] : [])) : [agent];
  const hasModel = (request.model ?? project.settings.model) !== undefined;
  // With a model, a task that names nobody is routed when it runs, and judged then.
  const known = named.flatMap((name) => name ?? (hasModel ? [] : DEFAULT_AGENT));
  if (known.length === 0) return false;

  const agents = await usableAgents(services, { orgId, projectId: project.id, principalId: principal.id });
  const byName = new Map(agents.map((each) => [each.name, each]));
  const programs = new Set(known.map((name) => programFor(byName.get(name), intent)));
  for (const program of programs) {
    if (program === undefined) continue;
    requireContained(program, { intent, mode, sandboxed });
    await services.outsideAgents.requireUsable({ program, principal, source: project.source });
  }
  const callsModel = plan?.tasks.some((task) => "tool" in task && ["summarize", "delegate"].includes(task.tool));
  return known.length === named.length && !programs.has(undefined) && !callsModel;
}

/** For whoever reads a run's files: its outside agents may have written their logins there. */
export async function hideLoginsOf({ outsideAgents }: Services, { threads }: RunState): Promise<void> {
  const programs = new Set([...threads.values()].flatMap(({ assignment }) => assignment?.outside ?? []));
  for (const program of programs) await outsideAgents.hideLogin(program);
}

/** The program that both plans and works when no agent is named, if one does. */
export async function defaultProgram(context: Context, projectId: string): Promise<string | undefined> {
  const agent = (await usableAgents(context, userIn(context, projectId))).find(({ name }) => name === DEFAULT_AGENT);
  return programFor(agent, "plan_only") && programFor(agent, "execute");
}

export async function outsideProgramsIn(
  context: Context,
  projectId: string,
): Promise<(OutsideProgram & { usedBy: string[] })[]> {
  const agents = await usableAgents(context, userIn(context, projectId));
  return (await context.outsideAgents.find()).map((program) => ({
    ...program,
    usedBy: agents.filter(({ outside }) => outside === program.name).map(({ name }) => name),
  }));
}
