import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sha256 } from "../src/domain/json.ts";
import { createReeve } from "../src/index.ts";

const DEPTH = 5;
const EXAMPLES_EACH = 10;

interface Tool {
  name: string;
  description: string;
}

interface Query {
  id: string;
  query: string;
  tools: string[];
}

function readRows<Row>(folder: string, name: string): Row[] {
  const lines = readFileSync(join(folder, `${name}.jsonl`), "utf8")
    .trim()
    .split("\n");
  return lines.map((line) => JSON.parse(line));
}

/**
 * In the order of their ids' hashes, a tool's first ten queries are its examples. The rest are dealt into four parts:
 * the parameters were chosen on the first, and the third is scored.
 */
function split(queries: readonly Query[]): { examples: Map<string, string[]>; heldOut: Query[] } {
  const examples = new Map<string, string[]>();
  const rest: Query[] = [];
  const shuffled = queries.map((row) => ({ row, hash: sha256(row.id) })).sort((a, b) => (a.hash < b.hash ? -1 : 1));
  for (const { row } of shuffled) {
    const [tool = ""] = row.tools;
    const own = examples.get(tool) ?? [];
    if (own.length < EXAMPLES_EACH) examples.set(tool, [...own, row.query]);
    else rest.push(row);
  }
  return { examples, heldOut: rest.filter((_, index) => index % 4 === 2) };
}

function ndcg(found: readonly string[], wanted: readonly string[]): number {
  const gain = (names: readonly string[]): number =>
    names.slice(0, DEPTH).reduce((sum, name, rank) => sum + (wanted.includes(name) ? 1 / Math.log2(rank + 2) : 0), 0);
  return gain(found) / gain(wanted);
}

/** The mean for each set of queries. */
async function measure(
  embeddings: string | undefined,
  tools: readonly Tool[],
  examples: ReadonlyMap<string, string[]>,
  sets: readonly Query[][],
): Promise<number[]> {
  const folder = mkdtempSync(join(tmpdir(), "reeve-eval-"));
  const workspace = join(folder, "work");
  mkdirSync(workspace);
  const errors: unknown[] = [];
  const reeve = await createReeve({
    home: join(folder, "home"),
    workspace,
    env: { ...process.env, REEVE_EMBEDDINGS: embeddings },
    onError: (error) => errors.push(error),
  });
  try {
    for (const { name, description } of tools) {
      const given = { name, description, instruction: description, examples: examples.get(name) ?? [] };
      await reeve.behaviors.create({ ...given, approve: true });
    }
    const means: number[] = [];
    for (const queries of sets) {
      let sum = 0;
      for (const { query, tools: wanted } of queries) {
        const found = await reeve.behaviors.search({ query, limit: DEPTH });
        // A failed embedder would be measured as if it were hybrid search.
        if (errors.length > 0) throw errors[0];
        sum += ndcg(
          found.map(({ name }) => name),
          wanted,
        );
      }
      means.push(sum / queries.length);
    }
    return means;
  } finally {
    await reeve.close();
    rmSync(folder, { recursive: true });
  }
}

/** nDCG@5 on ToolE, as a Markdown table. Hybrid search is measured when REEVE_EMBEDDINGS is set. */
export async function evaluateSearch(folder: string): Promise<string> {
  const tools = readRows<Tool>(folder, "tools");
  const { examples, heldOut } = split(readRows<Query>(folder, "single"));
  const multiple = readRows<Query>(folder, "multi");
  const model = process.env.REEVE_EMBEDDINGS;
  const lines = [
    `| Search | Examples each | One right tool (${heldOut.length} queries) | Two right tools (${multiple.length}) |`,
    "|---|---|---|---|",
  ];
  for (const embeddings of model ? [undefined, model] : [undefined]) {
    for (const given of [new Map(), examples]) {
      const means = await measure(embeddings, tools, given, [heldOut, multiple]);
      const cells = [embeddings ? `Hybrid, ${embeddings}` : "Lexical", given.size > 0 ? EXAMPLES_EACH : 0];
      lines.push(`| ${[...cells, ...means.map((value) => value.toFixed(3))].join(" | ")} |`);
    }
  }
  return [...lines, ...(model ? [] : ["", "Set REEVE_EMBEDDINGS to measure hybrid search too."])].join("\n");
}
