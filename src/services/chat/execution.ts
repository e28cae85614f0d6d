import { allowsTool } from "../../domain/agents.ts";
import { ReeveError } from "../../domain/errors.ts";
import { fingerprint } from "../../domain/json.ts";
import { oneLine } from "../../domain/text.ts";
import { loadRun } from "../../engine/journal.ts";
import { itemActions } from "../actions/items.ts";
import { planActions } from "../actions/plans.ts";
import { runActions } from "../actions/runs.ts";
import { workItemEndpoint } from "../actions/work-item-endpoint.ts";
import { loadItem } from "../items/records.ts";
import { latestVersion, requireOpen } from "../plan-store.ts";
import { requireDrafted } from "../plans.ts";
import { projectFor } from "../project.ts";
import { requireRun } from "../run-view.ts";
import { showTool } from "../tool-catalogue.ts";
import { agentIn } from "./agent-lifecycle.ts";
import { type Command, command, type Outcome, projectOf, type Turn } from "./command.ts";
import { type ExecutionAsk, type InProject, Unclear } from "./requests.ts";

type Ask<Op extends ExecutionAsk["op"]> = InProject<ExecutionAsk & { op: Op }>;

const following = (text: string, id: string): Outcome => ({ text, card: { kind: "run", id } });

/** A group's work goes to one of its agents, and never to routing. */
function groupAgent({ conversation: { agents }, message }: Turn): string | undefined {
  if (agents.length <= 1) return agents[0];
  throw new Unclear(
    "Which agent should do it?",
    agents.map((name) => ({ label: name, text: `${message.text} @${name}` })),
  );
}

async function startCommand(turn: Turn, request: Ask<"plan.draft" | "run.start">): Promise<Command> {
  const { store, principal } = turn.audience;
  const item = request.item === undefined ? undefined : await loadItem(store.read, principal, request.item);
  const project = item?.projectId ?? (await projectOf(turn, request.project));
  const assigned = item?.assignee?.kind === "agent" ? item.assignee.name : undefined;
  const agent = request.agent ?? assigned ?? groupAgent(turn);
  if (request.agent !== undefined) await agentIn(turn, project, request.agent);
  const { task } = request;
  const what = `${task === undefined ? `${item?.id}, "${item?.title}"` : `"${oneLine(task, 200)}"`}${agent ? `, with ${agent}` : ""}`;
  const terms = { permission: "execute", projectId: project, agents: [agent] } as const;
  const onTask = { task: task ?? "", item: item?.id, project, agent };

  if (request.op === "plan.draft") {
    const planning = {
      ...terms,
      risk: "medium",
      summary: `Plan ${what}`,
      outcome: ({ id }: { id: string }) => following("The Planner is at work. It writes nothing.", id),
    } as const;
    return item && task === undefined
      ? command("items.plan", itemActions.plan, { id: item.id, agent }, planning)
      : command("plans.draft", planActions.draft, onTask, planning);
  }
  const started = "Started. It has no plan, so each write will ask.";
  const pinned = item && fingerprint([item.title, item.description]);
  const proposal = { ...terms, risk: "high", needsApproval: true, summary: `Start a run on ${what}`, pinned } as const;
  return item && task === undefined
    ? command(
        "items.execute",
        workItemEndpoint.execute,
        { id: item.id, agent },
        { ...proposal, outcome: ({ run_id }) => following(started, run_id) },
      )
    : command("runs.start", runActions.start, onTask, { ...proposal, outcome: ({ id }) => following(started, id) });
}

async function planCommand(
  { audience }: Turn,
  request: Ask<"plan.start" | "plan.revise" | "plan.discard">,
): Promise<Command> {
  const artifact = await requireDrafted(audience, request.id);
  requireOpen(artifact);
  const { id, projectId, agent } = artifact;
  const { version, hash, plan } = latestVersion(artifact);
  const card = { kind: "plan", id } as const;
  if (request.op === "plan.revise")
    return command(
      "plans.draft",
      planActions.draft,
      { id, feedback: request.feedback },
      {
        permission: "execute",
        risk: "medium",
        projectId,
        agents: [agent],
        summary: `Revise ${id}`,
        outcome: (run) => following("The Planner is revising it.", run.id),
      },
    );
  if (request.op === "plan.discard")
    return command(
      "plans.discard",
      planActions.discard,
      { id },
      {
        permission: "manage",
        risk: "medium",
        projectId,
        summary: `Discard ${id}`,
        outcome: () => ({ text: `Discarded ${id}.`, card }),
      },
    );
  return command(
    "plans.approve",
    planActions.approve,
    { id, version, start: true },
    {
      permission: "execute",
      risk: "high",
      needsApproval: true,
      projectId,
      agents: [...new Set(plan.tasks.map((task) => ("goal" in task ? (task.agent ?? agent) : agent)))],
      pinned: hash,
      card,
      summary: `Approve version ${version} of ${id} and start it: ${oneLine(plan.summary, 200)}`,
      outcome: (result) =>
        "runType" in result
          ? following("Started.", result.id)
          : { text: "Your approval is recorded. It has not started yet.", card },
    },
  );
}

/** A call from chat is a plan of one task, so it passes the same gate as any other. */
async function toolCallCommand(turn: Turn, { tool, params, project: named }: Ask<"tool.call">): Promise<Command> {
  const project = await projectOf(turn, named);
  await showTool(turn.audience, await projectFor(turn.audience, project), tool);
  const agents = await Promise.all(turn.conversation.agents.map((name) => agentIn(turn, project, name)));
  const agent = agents.find((each) => allowsTool(each, tool))?.name;
  if (agents.length > 0 && !agent) throw new ReeveError("denied", `None of this group's agents may use ${tool}.`);
  const plan = {
    summary: `Call ${tool} with ${oneLine(JSON.stringify(params), 150)}`,
    tasks: [{ id: "call", tool, params }],
  };
  return command(
    "plans.create",
    planActions.create,
    { plan, project, agent },
    {
      permission: "execute",
      risk: "medium",
      projectId: project,
      agents: [agent],
      summary: `Plan one call to ${tool}`,
      outcome: ({ id }) => ({ text: `Planned one call to ${tool}.`, next: { op: "plan.start", id } }),
    },
  );
}

async function controlCommand({ audience }: Turn, { id, verb }: Ask<"run.control">): Promise<Command> {
  const { projectId } = (await requireRun(audience, id)).summary;
  const goesOn = verb === "resume" || verb === "retry";
  return command(
    `runs.${verb}`,
    runActions[verb],
    { id },
    {
      permission: goesOn ? "execute" : "manage",
      risk: goesOn ? "high" : "medium",
      needsApproval: goesOn,
      projectId,
      agents: [(await loadRun(audience.store.read, id)).request.agent],
      summary: `${verb.charAt(0).toUpperCase()}${verb.slice(1)} ${id}`,
      outcome: () => following(`Told ${id} to ${verb}.`, id),
    },
  );
}

/** Binds a request to plan or to execute to an action that enters the gateway. */
export function executionCommand(turn: Turn, request: InProject<ExecutionAsk>): Promise<Command> {
  switch (request.op) {
    case "plan.draft":
    case "run.start":
      return startCommand(turn, request);
    case "tool.call":
      return toolCallCommand(turn, request);
    case "run.control":
      return controlCommand(turn, request);
    default:
      return planCommand(turn, request);
  }
}
