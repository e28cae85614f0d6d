import { type AgentDetail, allowsTool, matchesTool } from "../../domain/agents.ts";
import { ReeveError } from "../../domain/errors.ts";
import { RULE_EFFECTS, type RuleEffect } from "../../domain/policy.ts";
import { parseRule } from "../../domain/policy-syntax.ts";
import { oneLine } from "../../domain/text.ts";
import { agentActions } from "../actions/agents.ts";
import { policyActions } from "../actions/policy.ts";
import { showAgent } from "../agents/registry.ts";
import { projectRefFor } from "../project.ts";
import { type Command, command, projectOf, type Turn } from "./command.ts";
import type { AgentRequest, InProject } from "./requests.ts";

const MAX_POLICIES = 100_000;

/** Others would read the reply, so a person's private agent is only for their global chat. */
export function agentIn({ audience, conversation }: Turn, projectId: string, id: string): Promise<AgentDetail> {
  const principal = conversation.kind === "global" ? audience.principal : { ...audience.principal, id: "" };
  return showAgent({ ...audience, principal }, { projectId, id });
}

function sensitive(
  projectId: string,
  { id, name, version, status }: AgentDetail,
): Pick<Command, "permission" | "risk" | "needsApproval" | "projectId" | "agents" | "pinned"> {
  return {
    permission: "manage",
    risk: "high",
    needsApproval: true,
    projectId,
    agents: [name],
    pinned: { id, version, status },
  };
}

/** The change takes effect at once only if it would carry no unpublished draft along with it. */
function update(
  projectId: string,
  agent: AgentDetail,
  changes: { tools?: string[]; deniedTools?: string[]; readOnly?: boolean },
  summary: string,
): Command {
  const publish = agent.publishedVersion === agent.version;
  return command(
    "agents.update",
    agentActions.update,
    { id: agent.id, project: projectId, ...changes, publish },
    {
      ...sensitive(projectId, agent),
      summary,
      outcome: ({ name, version }) => ({
        text: `${name} is at version ${version}${publish ? ", which runs now use" : ". Runs use it once it is published"}.`,
      }),
    },
  );
}

export function changeTools(projectId: string, agent: AgentDetail, tools: string[], grant: boolean): Command {
  const { name, deniedTools: denied = [] } = agent;
  const list = tools.join(", ");
  if (tools.every((tool) => !tool.endsWith("*") && allowsTool(agent, tool) === grant))
    throw new ReeveError("conflict", `${name} ${grant ? "may already" : "already may not"} use ${list}.`);
  if (!grant)
    return update(
      projectId,
      agent,
      { deniedTools: [...new Set([...denied, ...tools])] },
      `Take ${list} away from ${name}`,
    );
  const deniedTools = denied.filter((each) => !tools.some((tool) => matchesTool(tool, each)));
  const wider = deniedTools.find((each) => tools.some((tool) => matchesTool(each, tool)));
  if (wider) throw new ReeveError("conflict", `${name} is denied all of ${wider}. Grant that, or leave it.`);
  const allowed = agent.tools && [...new Set([...agent.tools, ...tools])];
  return update(projectId, agent, { tools: allowed, deniedTools, readOnly: agent.readOnly }, `Let ${name} use ${list}`);
}

/** `policy.set` replaces a policy whole, so the new rule joins those that the agent has. */
async function policyWith({ context }: Turn, agent: string, effect: RuleEffect, rule: string): Promise<string> {
  parseRule(rule);
  const policies = await context.store.read.policies.list({ orgId: context.principal.orgId, limit: MAX_POLICIES });
  const rules = policies.find(({ layer, target }) => layer === "agent" && target === agent)?.rules ?? [];
  if (rules.some((each) => each.kind !== "list" || each.section))
    throw new ReeveError(
      "conflict",
      `The policy of ${agent} is more than plain lists. Change it with \`reeve policy set\`.`,
    );
  const all = [...rules.filter(({ text }) => text !== rule), { effect, text: rule }];
  const lists = RULE_EFFECTS.map((name) => [name, all.filter((each) => each.effect === name).map(({ text }) => text)]);
  return JSON.stringify(Object.fromEntries(lists));
}

/** AgentLifecycleActionService: binds a request about an agent to the registry's action. `govern` does the rest. */
export async function agentLifecycleCommand(turn: Turn, request: InProject<AgentRequest>): Promise<Command> {
  const project = await projectOf(turn, request.project);
  if (request.op === "agent.discover") {
    const isGlobal = turn.conversation.kind === "global";
    return command(
      "agents.list",
      agentActions.list,
      { project },
      {
        permission: "read",
        risk: "low",
        projectId: project,
        summary: "List the agents",
        outcome: (agents) => ({
          text: agents
            .filter(({ visibility }) => isGlobal || visibility !== "private")
            .map(({ name, status, description }) => `- ${name} (${status}): ${oneLine(description, 100)}`)
            .join("\n"),
        }),
      },
    );
  }
  if (request.op === "agent.create") {
    const { agent: name, purpose } = request;
    const input = {
      name,
      description: oneLine(purpose, 300),
      prompt: `You are ${name}. Your job: ${purpose}`,
      project,
    };
    return command("agents.create", agentActions.create, input, {
      permission: "manage",
      risk: "high",
      projectId: project,
      agents: [name],
      summary: `Create the agent ${name}`,
      outcome: () => ({ text: `Created ${name} as a draft. Runs use it once it is published.` }),
    });
  }

  const agent = await agentIn(turn, project, request.agent);
  const { name, version } = agent;
  const target = { id: agent.id, project };
  const terms = sensitive(project, agent);
  if (request.op === "agent.tools") return changeTools(project, agent, request.tools, request.grant);
  if (request.op === "agent.access")
    return update(
      project,
      agent,
      { readOnly: request.readOnly },
      `Make ${name} ${request.readOnly ? "read-only" : "able to write"}`,
    );
  if (request.op === "agent.policy") {
    const text = await policyWith(turn, name, request.effect, request.rule);
    return command(
      "policy.set",
      policyActions.set,
      { layer: "agent", target: name, text },
      {
        ...terms,
        summary: `Add the rule "${request.effect} ${request.rule}" to the policy of ${name}, in every project`,
        outcome: () => ({ text: `The policy of ${name} now says: ${request.effect} ${request.rule}` }),
      },
    );
  }

  if (agent.builtIn) throw new ReeveError("invalid", `${name} is built in, and every project has it.`);
  switch (request.op) {
    case "agent.assign": {
      const { id: to } = await projectRefFor(turn.audience, request.to);
      return command(
        "agents.assign",
        agentActions.assign,
        { ...target, to },
        {
          ...terms,
          needsApproval: false,
          alsoAbout: [to],
          summary: `Let ${request.to} use ${name}`,
          outcome: () => ({ text: `${request.to} may now use ${name}.` }),
        },
      );
    }
    case "agent.publish":
      return command(
        "agents.publish",
        agentActions.publish,
        { ...target, version },
        {
          ...terms,
          permission: "publish",
          summary: `Publish version ${version} of ${name}`,
          outcome: () => ({ text: `Published version ${version} of ${name}.` }),
        },
      );
    case "agent.archive":
      return command("agents.archive", agentActions.archive, target, {
        ...terms,
        summary: `Archive ${name}`,
        outcome: () => ({ text: `Archived ${name}.` }),
      });
    case "agent.delete":
      if (agent.status === "published") throw new ReeveError("conflict", `${name} is published. Archive it first.`);
      return command("agents.delete", agentActions.delete, target, {
        ...terms,
        summary: `Delete ${name}, with all its versions`,
        outcome: () => ({ text: `Deleted ${name}.` }),
      });
  }
}
