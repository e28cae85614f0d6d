import type { PlanView, Reeve, RunView } from "../../src/index.ts";
import { CODING_TASKS, type CodingTask } from "./tasks.ts";
import { type Cost, costOf, describeCost, endingOf, inScratch, type Setup, unattended } from "./trial.ts";

/** In the last two the plan is given, so that they measure the work alone and differ only in the behaviors. */
const ARMS = ["main job", "given plan", "given plan, with behaviors"] as const;
type Arm = (typeof ARMS)[number];

export interface CodingResult extends Cost {
  task: string;
  arm: Arm;
  solved: boolean;
  /** Whether Reeve said that its checks had shown the work to be right. */
  verified: boolean;
  ending: string;
}

const HOUSE_STYLE = {
  name: "work-in-this-project",
  description: "Any change to this project.",
  instruction:
    "The code is ES modules in src, with named exports. Read a file, then change it with edit_file, or make " +
    "a new one with write_file. The tests are in test, and npm test runs them.",
  conditions: { always: true },
};

function reachesOut({ grant }: PlanView): boolean {
  return grant.hosts.length + grant.tools.length > 0 || grant.calls.some(({ tool }) => tool !== "run_command");
}

async function execute(reeve: Reeve, setup: Setup, { id }: { id: string }): Promise<RunView> {
  const { budget, unsandboxed } = setup;
  return unattended(reeve, setup, await reeve.plans.approve({ id, start: true, budget, unsandboxed }));
}

/** The model wrote the code, so it is judged in the sandbox too. */
async function passesCheck(reeve: Reeve, setup: Setup, { check }: CodingTask): Promise<boolean> {
  const params = { command: "node --input-type=module", stdin: check, timeout_seconds: 60 };
  const plan = { summary: "Check the work", tasks: [{ id: "check", tool: "run_command", params }] };
  const run = await execute(reeve, { ...setup, verbose: false }, await reeve.plans.create({ plan }));
  return run.status === "completed";
}

async function attempt(reeve: Reeve, setup: Setup, task: CodingTask, arm: Arm): Promise<CodingResult> {
  const runs: RunView[] = [];
  const unsolved = (ending: string): CodingResult => {
    const cost = costOf(runs.map(({ usage }) => usage));
    return { task: task.name, arm, solved: false, verified: false, ending, ...cost };
  };

  let plan: PlanView;
  if (arm === "main job") {
    const planning = await unattended(
      reeve,
      setup,
      await reeve.plans.draft({ task: task.request, budget: setup.budget }),
    );
    runs.push(planning);
    if (planning.status !== "completed" || !planning.planId) return unsolved(`No plan. ${endingOf(planning)}`);
    plan = await reeve.plans.show({ id: planning.planId });
    if (reachesOut(plan)) return unsolved("Not approved: the plan asks to reach outside the project.");
  } else {
    const tasks = [{ id: "work", agent: "engineer", goal: task.request }];
    const given = { summary: task.request, tasks, grant: { write: ["src/**"] }, checks: ["npm test"] };
    plan = await reeve.plans.create({ plan: given });
  }
  if (arm === "given plan, with behaviors") {
    await reeve.behaviors.starters({});
    await reeve.behaviors.create({ ...HOUSE_STYLE, approve: true });
  }

  const run = await execute(reeve, setup, plan);
  runs.push(run);
  const result = { ...unsolved(endingOf(run)), verified: run.verified === true };
  if (run.status !== "completed" || !run.changes?.length) return result;
  await reeve.runs.apply({ id: run.id, all: true, output: "local_sync" });
  return { ...result, solved: await passesCheck(reeve, setup, task) };
}

/** The main job on the first `planned` tasks, and the first `compared` with and without behaviors. */
export async function evaluateCoding(setup: Setup, planned: number, compared: number): Promise<CodingResult[]> {
  const results: CodingResult[] = [];
  for (const arm of ARMS) {
    for (const task of CODING_TASKS.slice(0, arm === "main job" ? planned : compared)) {
      const result = await inScratch(setup, task, (reeve) => attempt(reeve, setup, task, arm));
      results.push(result);
      const verdict = result.solved ? "solved" : "not solved";
      setup.print(`${arm}, ${task.name}: ${verdict} (${describeCost(result)}). ${result.ending}`);
    }
  }
  return results;
}

export function codingTable(results: readonly CodingResult[]): string {
  const rows = ARMS.flatMap((arm) => {
    const own = results.filter((result) => result.arm === arm);
    if (own.length === 0) return [];
    const { turns, inputTokens, outputTokens } = costOf(own);
    const solved = own.filter((result) => result.solved).length;
    const wrong = own.filter((result) => result.verified && !result.solved).length;
    const means = [
      (turns / own.length).toFixed(1),
      ...[inputTokens, outputTokens].map((sum) => Math.round(sum / own.length)),
    ];
    return [`| ${arm} | ${solved} of ${own.length} | ${wrong} | ${means.join(" | ")} |`];
  });
  const head = "| Coding | Solved | Passed its checks, but wrong | Turns a task | Tokens in | Tokens out |";
  return [head, "|---|---|---|---|---|---|", ...rows].join("\n");
}
