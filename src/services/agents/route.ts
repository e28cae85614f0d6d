import { type AgentDefinition, DEFAULT_AGENT, type Role, unknownAgent } from "../../domain/agents.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { AgentPlace, StoredAgent, WorkPlace } from "../../domain/ports/agents-store.ts";
import { oneLine } from "../../domain/text.ts";
import { chooseAgent, chooseRole, type Evidence, type FittingBehavior } from "../../knowledge/agents/routing.ts";
import { pathsIn, readTask, type TaskReading } from "../../knowledge/agents/task.ts";
import { retrieveBehaviors } from "../behaviors/retrieve.ts";
import type { Services } from "../context.ts";
import { search } from "../search.ts";
import { type AgentUser, publishedAgents, withBuiltIns } from "./usable.ts";

export interface RouteRequest extends AgentUser {
  goal: string;
  named?: string;
  needsWrite: boolean;
  /** The approved behaviors that fit the goal, best first. */
  behaviors: readonly FittingBehavior[];
  hasBehaviors: boolean;
}

export interface Route {
  agent: AgentDefinition;
  role: Role;
  /** Whether a Student's task went to a Strategist for want of a behavior. */
  escalated: boolean;
  reasons: string[];
}

const MAX_HITS = 50;
const MAX_ACCEPTED_REQUESTS = 30;
const MAX_REQUEST_CHARS = 400;

const acceptedId = ({ projectId, work }: WorkPlace, agent: string): string => `accepted/${projectId}/${work}/${agent}`;
const workIn = (task: TaskReading): string => task.work?.kind ?? "change";

async function likeness(
  services: Services,
  { orgId, projectId }: AgentPlace,
  task: TaskReading,
  published: readonly StoredAgent[],
): Promise<Pick<Evidence, "described" | "accepted">> {
  const place = { orgId, projectId, work: workIn(task) };
  const accepted = await services.store.read.agents.acceptedAgents(place);
  const canMatter =
    task.subject.length > 0 && (published.length > 0 || accepted.some((name) => name !== DEFAULT_AGENT));
  // An assigned agent is indexed under the project that it belongs to.
  const projectIds = [...new Set([projectId, ...published.map(({ record }) => record.projectId ?? projectId)])];
  const query = { collection: "agents", orgId, projectIds, text: task.subject.join(" "), limit: MAX_HITS } as const;
  const hits = new Map((canMatter ? await search(services, query) : []).map(({ id, relevance }) => [id, relevance]));
  return {
    described: new Map(published.map(({ record }) => [record.name, hits.get(record.id) ?? 0])),
    accepted: new Map(accepted.map((name) => [name, hits.get(acceptedId(place, name)) ?? 0])),
  };
}

/** Picks the agent and the role for a task, with no model, and says why. */
export async function route(services: Services, request: RouteRequest): Promise<Route> {
  const { goal, named, needsWrite, behaviors, hasBehaviors } = request;
  const published = await publishedAgents(services, request);
  const agents = withBuiltIns(published);
  const task = readTask(goal);
  const { agent, reasons } =
    named === undefined
      ? chooseAgent(agents.filter(isRoutable), {
          task,
          needsWrite,
          behaviors,
          ...(await likeness(services, request, task, published)),
        })
      : namedAgent(agents, named);
  const role = chooseRole(task, agent, behaviors, hasBehaviors);
  return { agent, ...role, reasons: [...role.reasons, ...reasons] };
}

/** Work goes to an outside agent, and so to its provider, only by name or when it has been made the default. */
function isRoutable({ name, outside }: AgentDefinition): boolean {
  return outside === undefined || name === DEFAULT_AGENT;
}

function namedAgent(agents: readonly AgentDefinition[], named: string): Pick<Route, "agent" | "reasons"> {
  const agent = agents.find(({ name }) => name === named);
  if (!agent) throw new ReeveError("invalid", `The task cannot be given out: ${unknownAgent(named, agents)}.`);
  return { agent, reasons: [`${named} was asked for by name.`] };
}

export interface RouteExplanation extends Omit<Route, "agent"> {
  agent: string;
  version: number;
  behaviors: string[];
}

/** What `route` would say of a task that is not running. */
export async function explainRoute(
  services: Services,
  request: Omit<RouteRequest, "behaviors" | "hasBehaviors">,
): Promise<RouteExplanation> {
  const { orgId, projectId, goal } = request;
  const scope = { orgId, projectId };
  const { given } = await retrieveBehaviors(services, {
    ...scope,
    runId: "",
    request: goal,
    phase: "executing",
    paths: pathsIn(goal),
    tags: [],
  });
  const hasBehaviors = await services.store.read.behaviors.anyApproved(scope);
  const { agent, ...rest } = await route(services, { ...request, behaviors: given, hasBehaviors });
  return { agent: agent.name, version: agent.version, ...rest, behaviors: given.map(({ name }) => name) };
}

/** Makes later tasks like `request` more likely to go to `agent`. */
export async function noteAcceptedRoute(
  { committer, redactor }: Services,
  { orgId, projectId, agent, request }: AgentPlace & { agent: string; request: string },
): Promise<void> {
  const place = { orgId, projectId, work: workIn(readTask(request)) };
  const latest = oneLine(redactor.text(request), MAX_REQUEST_CHARS);
  await committer.commit(
    async (tx) => {
      const earlier = await tx.agents.acceptedRequests(place, agent);
      const examples = [...earlier.filter((each) => each !== latest), latest].slice(-MAX_ACCEPTED_REQUESTS);
      await tx.agents.saveAcceptedRequests(place, agent, examples);
      const id = acceptedId(place, agent);
      await tx.search.put({ collection: "agents", id, orgId, projectId, name: "", text: "", examples });
    },
    { flush: false },
  );
}
