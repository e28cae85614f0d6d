import { join, relative } from "node:path";
import { DEFAULT_AGENT } from "../../domain/agents.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { FoundText } from "../../domain/ports/files.ts";
import type { OutsideProgram } from "../../domain/ports/outside-agents.ts";
import { isSkillFile } from "../../knowledge/behaviors/skill-file.ts";
import { installStarters } from "../behaviors/lifecycle.ts";
import { type ImportedBehavior, importSkills } from "../behaviors/skills.ts";
import type { Context } from "../context.ts";
import { projectFor, settingsFor } from "../project.ts";
import { type AgentImport, type ImportedAgent, importAgentTexts, isUsualAgentFile } from "./import.ts";
import { projectInstructions } from "./instructions.ts";
import { outsideProgramsIn } from "./outside.ts";

export interface InitReport {
  config: { path: string; created: boolean };
  /** The files that every agent is given. */
  instructions: string[];
  behaviors: ImportedBehavior[];
  /** The starter behaviors that were added this time. */
  starters: string[];
  agents: ImportedAgent[];
  mcpServers: { name: string; trusted: boolean }[];
  /** The outside coding agents on this machine, each with the agents here that use it. */
  outsideAgents: (OutsideProgram & { usedBy: string[] })[];
  problems: AgentImport["problems"];
  next: { why: string; command: string }[];
}

const CONFIG_FILE = ".reeve/config.yaml";
const CONFIG_TEXT = `# Reeve's settings for this project. Every key is optional: remove the # to use one.
# Keys that start a program or loosen a rule take effect after \`reeve trust\`.
# \`reeve settings\` shows what applies.

# The model, as provider/id. REEVE_MODEL overrides it.
# model: ollama/qwen3

# Limits for each run.
# budget: { usd: 2, turns: 60 }

# How often a failed check goes back to the agent.
# fixAttempts: 3

# What applying a run does: local_sync, branch, patch or pull_request.
# output: local_sync

# What a fresh working copy needs.
# workspace:
#   copy: [generated]
#   setup: [npm run build]

# The budget for what an agent is told before it starts: AGENTS.md, behaviors and memory.
# contextTokens: 6000

# When new behaviors are proposed: corrections, always or never.
# learning: { reflect: corrections }
`;

type Step = [applies: boolean, why: string, command: string];

function nextSteps(report: Omit<InitReport, "next">, needsTrust: boolean, hasModel: boolean): InitReport["next"] {
  const waits =
    report.agents.some(({ status }) => status === "draft") ||
    report.behaviors.some(({ status }) => status === "in_review");
  const steps: Step[] = [
    [waits, "Use what was imported, once you have read it", "init --approve"],
    [needsTrust, "Let this repository's settings and MCP servers take effect", "trust"],
    ...report.outsideAgents.map(
      ({ name, path, usedBy }): Step => [
        path !== undefined && usedBy.length === 0,
        `Let ${name} do the work, with its own login`,
        `agents update ${DEFAULT_AGENT} --outside ${name} --publish`,
      ],
    ),
    [
      !hasModel && !report.outsideAgents.some(({ usedBy }) => usedBy.includes(DEFAULT_AGENT)),
      "See how to set a model",
      "doctor",
    ],
    [true, "Give it work", 'run "TASK"'],
  ];
  return steps.filter(([applies]) => applies).map(([, why, command]) => ({ why, command: `reeve ${command}` }));
}

/** Takes in what the repository already has. It starts no program, and a second time it changes nothing. */
export async function initialise(
  context: Context,
  options: { approve: boolean; starters: boolean },
): Promise<InitReport> {
  const { id, source } = await projectFor(context, undefined);
  if (source.kind === "remote") throw new ReeveError("invalid", "Only a local workspace can be set up.");
  const folder = relative(context.workingFolder, source.path) || ".";
  const path = join(folder, CONFIG_FILE);
  const found = await context.files.findTexts(
    folder,
    (file) => file === CONFIG_FILE || isSkillFile(file) || isUsualAgentFile(file),
  );
  const isSkill = ({ file }: FoundText): boolean => isSkillFile(file.replaceAll("\\", "/"));

  const created = !found.some(({ file }) => file === path);
  if (created) await context.files.writeTexts(folder, { [CONFIG_FILE]: CONFIG_TEXT });
  const skills = found.some(isSkill)
    ? await importSkills(context, folder, { project: { id, source }, approve: options.approve })
    : { imported: [], problems: [] };
  const agents = await importAgentTexts(
    context,
    found.filter((each) => each.file !== path && !isSkill(each)),
    { projectId: id, source, visibility: "project", publish: options.approve },
  );
  const starters = options.starters ? await installStarters(context, id, source) : [];

  const { mcp, projectFile, model } = await settingsFor(context, source);
  const problems = [
    ...skills.problems,
    ...agents.problems,
    ...mcp.problems.map(({ server, message }) => ({ file: server, message })),
  ];
  const report = {
    config: { path, created },
    instructions: (await projectInstructions(context, source.path)).map(({ file }) => file),
    behaviors: skills.imported,
    starters: starters.map(({ name }) => name),
    agents: agents.imported,
    mcpServers: [
      ...mcp.servers.map(({ name }) => ({ name, trusted: true })),
      ...mcp.untrusted.map(({ name }) => ({ name, trusted: false })),
    ],
    outsideAgents: await outsideProgramsIn(context, id),
    problems,
  };
  return { ...report, next: nextSteps(report, Boolean(projectFile?.withheld.length), model !== undefined) };
}
