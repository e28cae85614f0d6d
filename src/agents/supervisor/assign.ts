import { type AgentDefinition, allowsTool, DEFAULT_AGENT, PLANNER_AGENT, type Role } from "../../domain/agents.ts";
import { type Assignment, SUMMARIZER_AGENT } from "../../domain/assignment.ts";
import { describeRule } from "../../domain/behavior-rules.ts";
import type { SuppliedBehavior } from "../../domain/behaviors.ts";
import { ReeveError } from "../../domain/errors.ts";
import { OUTSIDE_TOOL, programFor, requireContained } from "../../domain/outside-agents.ts";
import type { RunState, ThreadState } from "../../domain/run-state.ts";
import { offerOf } from "../../domain/toolbox.ts";
import { type Label, mergeLabels } from "../../domain/trust.ts";
import { isReflection } from "../../knowledge/behaviors/reflection.ts";
import { composeContext } from "../../knowledge/context.ts";
import {
  PLANNER_CUE,
  plannerPrompt,
  REFLECTION_PROMPT,
  SUMMARIZER_PROMPT,
  workingRules,
} from "../../knowledge/prompts.ts";
import { ROLES } from "../../knowledge/roles.ts";
import { placesDescribed } from "../../policy/flow.ts";
import type { SupervisorPorts } from "./ports.ts";
import { isOutside, toolsAllowed, toolsShown } from "./rights.ts";

const READ_BEHAVIOR = "read_behavior";

const SUMMARIZER: Assignment = {
  agent: SUMMARIZER_AGENT,
  reasons: [],
  system: SUMMARIZER_PROMPT,
  background: "",
  tools: [],
  offered: [],
  readOnly: true,
  behaviors: [],
  heldOut: [],
  context: [],
};

function behaviorPart({
  name,
  description,
  instruction,
  rules,
  files,
}: SuppliedBehavior): Parameters<typeof composeContext>[0][number] {
  const checked = rules.map((rule) => `Checked: ${describeRule(rule)}.`);
  const bundled = files ? [`${READ_BEHAVIOR} gives its files: ${files.join(", ")}`] : [];
  const text = [`[behavior:${name}] ${description}`, instruction, ...bundled, ...checked].join("\n");
  const summary = [`[behavior:${name}] ${description} (${READ_BEHAVIOR} gives the rest.)`, ...checked].join("\n");
  return { kind: "behavior", name, text, summary };
}

/** A plan's task must be able to use the plan's grant, unless the plan itself names an agent that only reads. */
function needsWrite({ plan, grant }: RunState, { parentCall }: ThreadState): boolean {
  if (parentCall || !plan) return false;
  return (
    grant.write.length + grant.tools.length > 0 || grant.commands.some((command) => !plan.checks.includes(command))
  );
}

/** The outside program that does this work, if one does. A person sees it in the plan, so no agent can delegate to one. */
function outsideProgram(entry: AgentDefinition | undefined, thread: ThreadState, run: RunState): string | undefined {
  const program = programFor(entry, run.request.intent);
  if (program === undefined) {
    if (run.settings.models.length > 0) return undefined;
    throw new ReeveError("invalid", `The ${entry?.name} agent needs a model, and this run was started without one.`);
  }
  if (thread.parentCall && thread.named === undefined) return undefined;
  if (thread.parentCall)
    throw new ReeveError("denied", `${thread.named} is an outside agent, which takes no delegated work.`);
  requireContained(program, { ...run.request, sandboxed: run.settings.sandboxed });
  return program;
}

function promptOf(agent: AgentDefinition, role: Role, reads: boolean, run: RunState): string {
  if (isReflection(run.request.task)) return REFLECTION_PROMPT;
  return [agent.prompt, ROLES[role].prompt, workingRules(reads, run)].join("\n");
}

/** Picks the agent and its role, finds the know-how that fits, and composes what it is told. */
export async function assign(ports: SupervisorPorts, thread: ThreadState, run: RunState): Promise<Assignment> {
  const { named, request: goal, parentCall } = thread;
  if (named === SUMMARIZER_AGENT) return SUMMARIZER;
  const { parts: background, tags } = await ports.background(run, goal);
  const found = await ports.behaviors(run, goal, tags);
  // A run that has no model was let start because its default agent is an outside one.
  const wanted = named ?? (run.settings.models.length === 0 ? DEFAULT_AGENT : undefined);
  const routed =
    named === PLANNER_AGENT
      ? undefined
      : await ports.route(run, { goal, named: wanted, needsWrite: needsWrite(run, thread), behaviors: found.given });
  const { agent, role } = routed ?? {};
  const agents = agent ? [] : await ports.agents(run);
  const entry = agent ?? agents.find(({ name }) => name === (run.request.agent ?? DEFAULT_AGENT));
  const outside = outsideProgram(entry, thread, run);

  const inherited =
    run.request.intent === "plan_only" || (parentCall?.owner.kind === "thread" && parentCall.owner.thread.readOnly);
  const reads = inherited || (agent?.readOnly ?? true);
  // Without a plan every write asks, and a guess about the agent must not turn that into a refusal.
  const readOnly =
    reads &&
    (inherited || outside !== undefined || run.plan !== null || named !== undefined || agent?.tools !== undefined);
  const all = [...ports.toolsOf(run).values()];
  const shown = await toolsShown(ports, toolsAllowed(all, { agent, role, readOnly: reads }, thread, run), goal, run);

  const writesOutside = all.filter((tool) => tool.effect !== "read" && isOutside(tool, run));
  const prompt =
    agent && role
      ? promptOf(agent, role, reads, run)
      : plannerPrompt(agents, (await toolsShown(ports, writesOutside, goal, run)).map(offerOf));
  const fitsRole = ({ roles }: SuppliedBehavior): boolean => !roles || (role !== undefined && roles.includes(role));
  const fitting = found.given.filter(fitsRole);
  const { system, preamble, report } = composeContext(
    [
      { kind: "role", name: agent?.name ?? PLANNER_AGENT, text: prompt, required: true },
      ...fitting.map(behaviorPart),
      ...background,
    ],
    run.settings.contextTokens,
  );
  const outcomeOf = (kind: string, name: string): string | undefined =>
    report.find((entry) => entry.kind === kind && entry.name === name)?.outcome;
  // An agent is held only to what it was told.
  const given = fitting.filter(({ name }) => outcomeOf("behavior", name) !== "cut");
  const heldOut = found.heldOut.filter(fitsRole);
  await ports.recordUses(run, { given, heldOut });

  const shortened = given.some(({ name }) => outcomeOf("behavior", name) !== "included");
  const labels = background.flatMap(({ kind, name, label }): Label[] =>
    label && outcomeOf(kind, name) !== "cut" ? [label] : [],
  );
  // Nobody sees what an outside agent reads.
  if (outside) labels.push({ trust: "untrusted", sources: [`agent:${outside}`] });
  const tools = toolsAllowed(all, { agent, role, readOnly }, thread, run).map(({ name }) => name);
  if (outside && allowsTool(agent ?? {}, OUTSIDE_TOOL)) tools.push(OUTSIDE_TOOL);
  return {
    agent: agent?.name ?? PLANNER_AGENT,
    version: agent?.version,
    role,
    reasons: routed?.reasons ?? [],
    escalated: routed?.escalated || undefined,
    system,
    background: agent || outside ? preamble : `${preamble}\n\n${PLANNER_CUE}`.trimStart(),
    tools,
    offered: shown
      .map(({ name }) => name)
      .filter((name) => name !== READ_BEHAVIOR || shortened || given.some(({ files }) => files)),
    described: placesDescribed([...shown, ...all].filter(({ name }) => name.includes(".")).map(offerOf)),
    readOnly,
    model: agent?.model === undefined || run.request.model ? undefined : ports.usableModel(agent.model),
    outside,
    maxTurns: (outside ? entry : agent)?.limits.turns,
    behaviors: given.map(({ name, version, rules }) => ({ name, version, rules })),
    heldOut: heldOut.map(({ name }) => name),
    context: report,
    label: labels.length > 0 ? labels.reduce(mergeLabels) : undefined,
  };
}
