import { type AgentDefinition, DEFAULT_AGENT, type Role } from "../../domain/agents.ts";
import { present } from "../../domain/errors.ts";
import { isWork, type TaskReading, WORK, wordsOf } from "./task.ts";

export interface FittingBehavior {
  name: string;
  roles?: readonly Role[];
  score: number;
}

export interface Evidence {
  task: TaskReading;
  needsWrite: boolean;
  behaviors: readonly FittingBehavior[];
  /** By agent name, from 0 to 1: how like the task its description is, and the requests that people accepted from it. */
  described: ReadonlyMap<string, number>;
  accepted: ReadonlyMap<string, number>;
}

interface Point {
  weight: number;
  reason: string;
}

/** More than a role and a behavior give together, so that those alone take no task from the default agent. */
const STANDS_OUT = 2.5;
const MIN_DESCRIBED = 0.3;
const MIN_ACCEPTED = 0.4;

const titled = (role: Role): string => role.charAt(0).toUpperCase() + role.slice(1);
const singular = (words: readonly string[]): string => ` ${words.join(" ")} `.replace(/(?<=\w{3})s /g, " ");

function roleAskedFor({ work, novelty }: TaskReading): { role: Role; reason: string } | undefined {
  const role = work && WORK[work.kind].role;
  if (novelty && role !== "teacher")
    return { role: "strategist", reason: `The task is new work ("${novelty}"), which is for a Strategist.` };
  if (!work || !role) return undefined;
  return { role, reason: `The task asks for ${WORK[work.kind].asks} ("${work.cue}"), which is for a ${titled(role)}.` };
}

function pointsFor(agent: AgentDefinition, evidence: Evidence, subject: string): Point[] {
  const { name, role, capabilities } = agent;
  const { task } = evidence;
  const points: Point[] = [];
  const add = (weight: number, reason: string): void => void points.push({ weight, reason });

  const kinds = capabilities.filter(isWork);
  if (task.work && kinds.includes(task.work.kind)) add(3, `${name} has the capability "${task.work.kind}".`);
  else if (kinds.length > 0) add(-1.5, `${name} is meant for ${kinds.join(" and ")}.`);
  if (role === (roleAskedFor(task)?.role ?? "student")) add(1, `${name} declares the role ${titled(role)}.`);

  const named = capabilities.filter((each) => !isWork(each) && subject.includes(singular(wordsOf(each))));
  for (const capability of named.slice(0, 2)) add(1.5, `The task mentions "${capability}", a capability of ${name}.`);

  const behavior = evidence.behaviors.find(({ roles }) => roles?.includes(role));
  if (behavior) add(1, `The behavior ${behavior.name} fits the task, and is meant for a ${titled(role)}.`);

  const described = evidence.described.get(name) ?? 0;
  if (described >= MIN_DESCRIBED) add(3 * described, `The description of ${name} is like the task.`);
  const accepted = evidence.accepted.get(name) ?? 0;
  if (accepted >= MIN_ACCEPTED) add(3 + 4 * accepted, `People accepted the work of ${name} on tasks like this one.`);
  return points;
}

/** Of two agents with the same score, the earlier wins. */
export function chooseAgent(
  agents: readonly AgentDefinition[],
  evidence: Evidence,
): { agent: AgentDefinition; reasons: string[] } {
  const mustWrite = evidence.needsWrite || evidence.task.changesFiles;
  const subject = singular(evidence.task.subject);
  const ranked = agents
    .map((agent) => {
      const points = pointsFor(agent, evidence, subject);
      return { agent, points, score: points.reduce((sum, { weight }) => sum + weight, 0) };
    })
    .filter(({ score }) => score >= STANDS_OUT)
    .sort((a, b) => b.score - a.score);
  const best = ranked.find(({ agent }) => !(mustWrite && agent.readOnly));
  const passedOver =
    ranked[0] && ranked[0] !== best ? [`${ranked[0].agent.name} fits, but is read-only, and the task must write.`] : [];
  if (best) {
    const reasons = best.points.filter(({ weight }) => weight > 0).map(({ reason }) => reason);
    return { agent: best.agent, reasons: [...passedOver, ...reasons] };
  }
  const agent = present(
    agents.find(({ name }) => name === DEFAULT_AGENT),
    "the default agent",
  );
  return { agent, reasons: [...passedOver, `No other agent stands out, so ${DEFAULT_AGENT} takes it.`] };
}

export function chooseRole(
  task: TaskReading,
  agent: AgentDefinition,
  behaviors: readonly FittingBehavior[],
  hasBehaviors: boolean,
): { role: Role; escalated: boolean; reasons: string[] } {
  const { role, reason } = roleAskedFor(task) ?? {
    role: agent.role,
    reason: `The task calls for no particular role, so ${agent.name} works as a ${titled(agent.role)}.`,
  };
  const isGuided = behaviors.some(({ roles }) => !roles?.length || roles.includes("student"));
  if (role !== "student" || !hasBehaviors || isGuided) return { role, escalated: false, reasons: [reason] };
  const escalation = "No approved behavior fits the task, so it is escalated from Student to Strategist.";
  return { role: "strategist", escalated: true, reasons: [reason, escalation] };
}
