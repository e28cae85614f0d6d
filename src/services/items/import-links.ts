import { MAX_DEPENDENCIES } from "../../domain/items.ts";
import type { Dependency } from "../../domain/ports/items-store.ts";
import { oneLine } from "../../domain/text.ts";
import { type ImportRow, type Note, noteOn, refusalOf } from "./import-rows.ts";

/** Each costs a walk of the whole graph. */
const MAX_CYCLES = 50;

export interface Link extends Dependency {
  /** The row that asks for it. */
  row: ImportRow;
}

export type Graph = Map<string, Set<string>>;

export function connect(graph: Graph, from: string, to: string): void {
  graph.set(from, (graph.get(from) ?? new Set<string>()).add(to));
}

export function graphOf(dependencies: readonly Dependency[]): Graph {
  const graph: Graph = new Map();
  for (const { id, on } of dependencies) connect(graph, id, on);
  return graph;
}

/** Depth first, with its own stack: a chain may be as long as the import. The cycle's first node is not repeated. */
function findCycle(graph: Graph): string[] | undefined {
  const cleared = new Set<string>();
  const path: { id: string; rest: Iterator<string> }[] = [];
  const depths = new Map<string, number>();
  const enter = (id: string): void => {
    depths.set(id, path.length);
    path.push({ id, rest: (graph.get(id) ?? []).values() });
  };
  for (const start of graph.keys()) {
    if (!cleared.has(start)) enter(start);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top.rest.next();
      if (next.done) {
        cleared.add(top.id);
        path.pop();
      } else if (!cleared.has(next.value)) {
        if (depths.has(next.value)) return path.slice(depths.get(next.value)).map(({ id }) => id);
        enter(next.value);
      }
    }
  }
  return undefined;
}

/** Adds the links to `graph`, but for those that would pass a limit or close a cycle, and returns the ones added. */
export function addLinks(
  graph: Graph,
  links: readonly Link[],
  nameOf: (id: string) => string,
  problems: Note[],
): Link[] {
  const successors: Graph = new Map();
  for (const [id, blockers] of graph) for (const on of blockers) connect(successors, on, id);
  const added = new Map<string, Link>();
  for (const link of links) {
    const { id, on, row } = link;
    if (graph.get(id)?.has(on)) continue;
    const full = [graph.get(id), successors.get(on)].findIndex((others) => (others?.size ?? 0) >= MAX_DEPENDENCIES);
    if (full >= 0) {
      const who = full === 0 ? `${nameOf(id)} would wait for` : `${nameOf(on)} would block`;
      problems.push(noteOn(row, `${who} more than ${MAX_DEPENDENCIES} items`));
      continue;
    }
    connect(graph, id, on);
    connect(successors, on, id);
    added.set(`${id}\n${on}`, link);
  }

  for (let cycles = 0; added.size > 0; cycles++) {
    const cycle = findCycle(graph);
    const closing = cycle?.map((id, at) => `${id}\n${cycle[at + 1] ?? cycle[0]}`).findLast((key) => added.has(key));
    const link = added.get(closing ?? "");
    if (!cycle || !link) break;
    const chain = oneLine([...cycle, ...cycle.slice(0, 1)].map(nameOf).join(" → "), 300);
    problems.push(noteOn(link.row, `its link makes a cycle, in which each waits for the next: ${chain}`));
    if (cycles === MAX_CYCLES) throw refusalOf(problems, `The links make more than ${MAX_CYCLES} cycles. Mend these`);
    graph.get(link.id)?.delete(link.on);
    added.delete(closing ?? "");
  }
  return [...added.values()];
}
