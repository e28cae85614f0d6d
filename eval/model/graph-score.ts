import { stem } from "../../src/domain/stem.ts";
import type { PlanView } from "../../src/index.ts";
import { type GraphCase, toolName } from "./graph-cases.ts";

type Node = GraphCase["nodes"][number];
type Task = PlanView["tasks"][number];
type Edge = readonly [string, string];

export interface GraphScore {
  /** F1 over the tasks. */
  nodes: number;
  /** F1 over the pairs of tasks of which one must come before the other. Null where the right graph has none. */
  order: number | null;
  /** Every task, no other, and the same order. */
  exact: boolean;
}

/** How much of their wording a task and a node in words must share. */
const MIN_LIKENESS = 0.3;

function f1(right: number, given: number, wanted: number): number {
  return (2 * right) / (given + wanted) || 0;
}

/** Short words say little about which step is meant. */
function wordsOf(text: string): Set<string> {
  const words = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase();
  return new Set(words.match(/\p{L}{4,}|\p{N}+/gu)?.map(stem));
}

function likeness(one: string, other: string): number {
  const [a, b] = [wordsOf(one), wordsOf(other)];
  return f1([...a].filter((word) => b.has(word)).length, a.size, b.size);
}

/** 0 if the task is not this node. Arguments only tell two calls of one tool apart, and are not scored. */
function closeness(node: Node, task: Task): number {
  const said = "tool" in task ? `${task.tool} ${JSON.stringify(task.params)}` : task.goal;
  if (node.tool === undefined) {
    const shared = likeness(node.text ?? "", said);
    return shared >= MIN_LIKENESS ? shared : 0;
  }
  const isCall = "tool" in task && task.tool === toolName(node.tool);
  return isCall ? 1 + likeness(JSON.stringify(node.arguments ?? {}), said) : 0;
}

/** The node of each task, closest pairs first. */
function match(nodes: readonly Node[], tasks: readonly Task[]): Map<string, string> {
  const pairs = tasks.flatMap((task) => nodes.map((node) => ({ task, node, fit: closeness(node, task) })));
  const matched = new Map<string, string>();
  for (const { task, node } of pairs.filter((pair) => pair.fit > 0).sort((a, b) => b.fit - a.fit)) {
    if (!matched.has(task.id) && ![...matched.values()].includes(node.id)) matched.set(task.id, node.id);
  }
  return matched;
}

/** With the edges that others imply, so that a graph scores the same whether or not it spells those out. */
function closure(edges: readonly Edge[]): Edge[] {
  return [...new Set(edges.map(([before]) => before))].flatMap((first) => {
    const reached = new Set([first]);
    for (const id of reached) for (const [before, after] of edges) if (before === id) reached.add(after);
    return [...reached].slice(1).map((later): Edge => [first, later]);
  });
}

/** With no plan, `tasks` is empty and every score is 0. */
export function scoreGraph({ nodes, edges }: Pick<GraphCase, "nodes" | "edges">, tasks: readonly Task[]): GraphScore {
  const matched = match(nodes, tasks);
  const wanted = closure(edges);
  const given = closure(tasks.flatMap(({ id, dependencies }) => dependencies.map((before): Edge => [before, id])));
  const right = given.filter(([first, later]) =>
    wanted.some(([before, after]) => before === matched.get(first) && after === matched.get(later)),
  ).length;
  const nodeScore = f1(matched.size, tasks.length, nodes.length);
  return {
    nodes: nodeScore,
    order: wanted.length > 0 ? f1(right, given.length, wanted.length) : null,
    exact: nodeScore === 1 && right === given.length && right === wanted.length,
  };
}
