import { parseArgs } from "node:util";
import { parseInput } from "../../src/domain/parse.ts";
import { z } from "../../src/index.ts";
import { codingTable, evaluateCoding } from "./coding.ts";
import { sampleCases } from "./graph-cases.ts";
import { evaluateGraphs, graphTable } from "./graphs.ts";
import { CODING_TASKS } from "./tasks.ts";
import { inScratch, type Setup } from "./trial.ts";

const USAGE = `Usage: npm run eval:model -- [FOLDER] [OPTIONS]

Measures the model that REEVE_MODEL or config.yaml names. FOLDER holds task graphs; without it they are left out.

  --tasks N      coding tasks to plan and carry out (default and most: ${CODING_TASKS.length})
  --behaviors N  coding tasks to do from a given plan, with and without behaviors (the same)
  --graphs N     task graphs from each file (default: 10)
  --seed N       which graphs (default: 1)
  --turns N, --minutes N, --usd N
                 the limits of each run (default: 20, 15 and 1)
  --verbose      print what the model sent and was told
  --unsandboxed  where there is no sandbox, consent to run the model's commands and code as yourself`;

const whole = z.coerce.number().int().min(0);
const tasks = whole.max(CODING_TASKS.length).default(CODING_TASKS.length);
const numbers = z.object({
  tasks,
  behaviors: tasks,
  graphs: whole.default(10),
  seed: whole.default(1),
  turns: whole.min(1).default(20),
  minutes: z.coerce.number().positive().default(15),
  usd: z.coerce.number().positive().default(1),
});

export async function evaluateModel(args: string[], given: Pick<Setup, "env" | "model" | "print">): Promise<void> {
  const options = Object.fromEntries([
    ...Object.keys(numbers.shape).map((name) => [name, { type: "string" }] as const),
    ...["verbose", "unsandboxed", "help"].map((name) => [name, { type: "boolean" }] as const),
  ]);
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (values.help) return given.print(USAGE);
  if (positionals.length > 1) throw new Error(USAGE);
  const { tasks, behaviors, graphs, seed, ...budget } = parseInput(numbers, values, "The command");
  const setup = { ...given, budget, verbose: values.verbose === true, unsandboxed: values.unsandboxed === true };
  const cases = positionals.flatMap((folder) => sampleCases(folder, graphs, seed));

  const { model } = await inScratch(setup, {}, (reeve) => reeve.system.settings());
  if (model === undefined) throw new Error("No model is set. Set REEVE_MODEL, or a provider's key.");
  setup.print(`${model}, at most ${budget.turns} turns, ${budget.minutes} minutes and $${budget.usd} a run\n`);

  const coded = await evaluateCoding(setup, tasks, behaviors);
  const planned = await evaluateGraphs(setup, cases);
  if (coded.length > 0) setup.print(`\n${codingTable(coded)}`);
  if (planned.length > 0) setup.print(`\n${graphTable(planned)}`);
}
