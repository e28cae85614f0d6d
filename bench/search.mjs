// Search over many behaviors, through the built library: node bench/search.mjs [COUNT]
// Set REEVE_EMBEDDINGS to measure hybrid search too. The first hybrid search embeds every behavior.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createReeve } from "../dist/index.js";

const count = Number(process.argv[2] ?? 10_000);
const QUERIES = 1000;
const WARM_UP = 100;
const VOCABULARY = 20_000;
const COMMONEST_RANK = 20;

let seed = 1;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
const pick = (letters) => letters[Math.floor(random() * letters.length)];
const syllable = () => pick("bcdfghlmnprstvw") + pick("aeiou");
const vocabulary = Array.from({ length: VOCABULARY }, () => syllable() + syllable() + pick("bdkmnprt"));

/** Words follow Zipf's law from the rank at which a language's stop words end. */
const word = () => vocabulary[Math.floor(COMMONEST_RANK * (VOCABULARY / COMMONEST_RANK) ** random())];
const words = (length) => Array.from({ length }, word).join(" ");

const folder = mkdtempSync(join(tmpdir(), "reeve-bench-"));
const workspace = join(folder, "work");
mkdirSync(workspace);

async function withReeve(embeddings, work) {
  const reeve = await createReeve({
    home: join(folder, "home"),
    workspace,
    env: { ...process.env, REEVE_EMBEDDINGS: embeddings },
    onError(error) {
      throw error;
    },
  });
  try {
    await work(reeve);
  } finally {
    await reeve.close();
  }
}

async function fill({ behaviors }) {
  const create = (index) =>
    behaviors.create({ name: `${word()}-${index}`, description: words(10), instruction: words(20), approve: true });
  for (let from = 0; from < count; from += 100)
    await Promise.all(Array.from({ length: Math.min(100, count - from) }, (_, index) => create(from + index)));
}

async function time(title, { behaviors }) {
  const times = [];
  const busy = [];
  for (let index = 0; index < WARM_UP + QUERIES; index++) {
    const query = words(3 + Math.floor(random() * 12));
    const [start, usage] = [performance.now(), process.cpuUsage()];
    await behaviors.search({ query, limit: 5 });
    times.push(performance.now() - start);
    const { user, system } = process.cpuUsage(usage);
    busy.push((user + system) / 1000);
  }
  const at = (values, share) => values.slice(WARM_UP).sort((a, b) => a - b)[QUERIES * share];
  const cells = [at(times, 0.5), at(times, 0.95), at(busy, 0.95), times[0]].map((ms) => ms.toFixed(1));
  console.log(`| ${title} | ${cells.join(" | ")} |`);
}

try {
  await withReeve(undefined, fill);
  console.log(
    `| ${count} behaviors | Median ms | 95th percentile ms | The same in CPU ms | First search ms |\n|---|---|---|---|---|`,
  );
  await withReeve(undefined, (reeve) => time("Lexical", reeve));
  const model = process.env.REEVE_EMBEDDINGS;
  if (model) await withReeve(model, (reeve) => time(`Hybrid, ${model}`, reeve));
} finally {
  rmSync(folder, { recursive: true });
}
