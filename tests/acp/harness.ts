import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ifReachable } from "../../src/adapters/sandbox/host.ts";
import type { PlanInput, Reeve } from "../../src/index.ts";
import { execute, openReeve, start } from "../support/reeve.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

export const AGENT = join(import.meta.dirname, "agent.mjs");
export const SHOWN = [AGENT, join(import.meta.dirname, "../../node_modules")];

export interface AgentScript {
  rules: { when?: string; steps: object[] }[];
  resumes?: boolean;
  needsLogin?: boolean;
  version?: number;
}

export const doing = (...steps: object[]): AgentScript => ({ rules: [{ steps }] });
export const planned = (plan: object) => ({ say: `Here it is.\n\`\`\`json\n${JSON.stringify(plan)}\n\`\`\`` });

/** The config entry of a scripted agent. `mark` is on the command line of all that runs it. */
export function entryFor(script: AgentScript, mark: string, more: object = {}) {
  const env = { AGENT_SCRIPT: JSON.stringify(script).replaceAll("MARK", mark) };
  return { command: [process.execPath, AGENT, mark], show: SHOWN, state: ["~/.scripted"], env, ...more };
}

export function processesWith(mark: string) {
  const commandOf = (pid: string) => ifReachable(() => readFileSync(`/proc/${pid}/cmdline`, "utf8")) ?? "";
  return readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && commandOf(pid).includes(mark));
}

type Setup = NonNullable<Parameters<typeof openReeve>[0]> & { entry?: object; homeFiles?: Record<string, string> };

/** Reeve with no model, whose agent "coder" is the scripted one. */
export async function withAgent(script: AgentScript, { entry, homeFiles = {}, config, env, ...setup }: Setup = {}) {
  const mark = `scripted-${randomUUID()}`;
  const userHome = scratchFolder();
  writeFiles(userHome, homeFiles);
  const opened = await openReeve({
    ...setup,
    env: { HOME: userHome, ...env },
    config: { ...config, outsideAgents: { scripted: entryFor(script, mark, entry) } },
  });
  const { reeve } = opened;
  if (!setup.home)
    await reeve.agents.create({
      name: "coder",
      description: "Codes",
      prompt: "Be brief.",
      outside: "scripted",
      publish: true,
    });
  const tasks = [{ id: "work", agent: "coder", goal: "Do the work" }];
  return {
    ...opened,
    userHome,
    running: () => processesWith(mark),
    begin: (rest: Partial<PlanInput> = {}) => start(reeve, tasks, rest),
    work: (rest: Partial<PlanInput> = {}) => execute(reeve, tasks, rest),
  };
}

/** Each call as `tool, how Reeve knew, the verdicts' rules, outcome`. */
export async function callsOf(reeve: Reeve, id: string) {
  const { calls } = await reeve.runs.receipt({ id });
  return calls.map(({ tool, outside, verdicts, outcome }) =>
    [tool, outside, ...verdicts.map(({ decision, rule }) => `${decision}:${rule}`), outcome].filter(Boolean).join(" "),
  );
}

export async function decideFirst(reeve: Reeve, runId: string, verb: "approve" | "deny", more = {}) {
  const [entry] = await reeve.inbox.list();
  await reeve.inbox[verb]({ id: String(entry?.id), ...more });
  return reeve.runs.wait({ id: runId });
}
