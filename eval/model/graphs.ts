import { type GraphCase, toolsOf } from "./graph-cases.ts";
import { type GraphScore, scoreGraph } from "./graph-score.ts";
import { type Cost, costOf, describeCost, endingOf, inScratch, type Setup, unattended } from "./trial.ts";

export interface GraphResult extends GraphScore, Cost {
  file: string;
  id: string;
  valid: boolean;
}

/** The Planner would rightly give most of these requests to one agent, which leaves no graph to score. */
const ASKED = "Plan this with one task for each tool call. It needs no files.";

function planCase(setup: Setup, graph: GraphCase): Promise<GraphResult> {
  return inScratch(setup, { tools: toolsOf(graph) }, async (reeve) => {
    const started = await reeve.plans.draft({ task: `${graph.request}\n\n${ASKED}`, budget: setup.budget });
    const run = await unattended(reeve, setup, started);
    const plan = run.status === "completed" && run.planId ? await reeve.plans.show({ id: run.planId }) : undefined;
    const score = scoreGraph(graph, plan?.tasks ?? []);
    const scores = `tasks ${score.nodes.toFixed(2)}, order ${score.order?.toFixed(2) ?? "none"}`;
    setup.print(`${graph.file}, ${graph.id}: ${scores} (${describeCost(run.usage)}). ${endingOf(run)}`);
    return { file: graph.file, id: graph.id, valid: plan !== undefined, ...score, ...costOf([run.usage]) };
  });
}

export async function evaluateGraphs(setup: Setup, cases: readonly GraphCase[]): Promise<GraphResult[]> {
  const results: GraphResult[] = [];
  for (const graph of cases) results.push(await planCase(setup, graph));
  return results;
}

function mean(values: readonly number[]): string {
  return values.length === 0 ? "none" : (values.reduce((sum, value) => sum + value) / values.length).toFixed(2);
}

export function graphTable(results: readonly GraphResult[]): string {
  const rows = [...new Set(results.map(({ file }) => file))].map((file) => {
    const own = results.filter((result) => result.file === file);
    const count = (key: "valid" | "exact"): string => `${own.filter((result) => result[key]).length} of ${own.length}`;
    const [nodes, order] = [mean(own.map(({ nodes }) => nodes)), mean(own.flatMap(({ order }) => order ?? []))];
    return `| ${file} | ${count("valid")} | ${nodes} | ${order} | ${count("exact")} |`;
  });
  return ["| Graphs | Valid plans | Task F1 | Order F1 | Exact |", "|---|---|---|---|---|", ...rows].join("\n");
}
