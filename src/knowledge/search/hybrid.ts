import type { SearchHit } from "../../domain/ports/search-store.ts";
import { bestFirst } from "./lexical.ts";
import { dot, perPassage, weightedSum } from "./vectors.ts";

/** Models differ in how alike they find unrelated texts. These show it, however few documents there are. */
export const UNRELATED_TEXTS = [
  "The heron stood in the shallows until dusk.",
  "Fold the egg whites gently into the batter.",
  "Who built the aqueduct that crosses the valley?",
  "A violin has four strings, tuned in fifths.",
  "Basalt forms when lava cools quickly.",
  "My aunt knits scarves every winter.",
  "The goalkeeper saved two penalties.",
  "Could you pass me the blue umbrella?",
];

/** What the best match by words adds, in standard deviations of similarity. */
const WORDS_WEIGHT = 1.3;
/** A document near the middle of its collection is general, and fits more requests than one at the edge. */
const TYPICALITY_WEIGHT = 0.6;
/** Keeps a crowd of near copies from outranking the one document that differs. */
const MAX_TYPICALITY = 0.16;
/** The share of the way from unrelated to identical at which relevance is one half. */
const HALF_RELEVANT = 0.36;

export interface Embedded {
  id: string;
  projectId: string | null;
  vector: Float32Array;
}

export interface Placed extends Embedded {
  /** Added to its similarity with any request. */
  headStart: number;
}

export function place(documents: readonly Embedded[]): Placed[] {
  const middle = weightedSum(
    documents.map(({ vector }) => vector),
    () => 1 / (documents.length + UNRELATED_TEXTS.length),
  );
  return documents.map(({ id, projectId, vector }) => {
    const headStart = TYPICALITY_WEIGHT * Math.min(dot(middle, vector), MAX_TYPICALITY);
    return { id, projectId, vector, headStart };
  });
}

const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

interface Evidence {
  query: Float32Array;
  unrelated: readonly Float32Array[];
  documents: readonly Placed[];
  /** Best first. */
  byWords: readonly SearchHit[];
}

/** Adds standardised scores. Fusing ranks instead throws away by how much one is ahead, and does worse than meaning alone. */
export function rankByBoth({ query, unrelated, documents, byWords }: Evidence, limit: number): SearchHit[] {
  const background = unrelated.map((vector) => dot(query, vector));
  const similarities = documents.map(({ vector }) => dot(query, vector));
  const all = similarities.concat(background);
  const centre = mean(all);
  const spread = Math.sqrt(mean(all.map((value) => (value - centre) ** 2))) || 1;
  const chance = mean(background);
  const words = new Map(byWords.map((hit) => [hit.id, hit]));
  const bestByWords = byWords[0]?.score ?? 1;

  const scores = documents.map(({ id, headStart }, index) => {
    const byMeaning = ((similarities[index] as number) + headStart - centre) / spread;
    return byMeaning + (WORDS_WEIGHT * (words.get(id)?.score ?? 0)) / bestByWords;
  });
  const least = new Float64Array(scores).sort().at(-limit) ?? Number.NEGATIVE_INFINITY;

  const hits: SearchHit[] = [];
  for (let index = 0; index < scores.length; index++) {
    const score = scores[index] as number;
    if (score < least) continue;
    const { id, vector } = documents[index] as Placed;
    const closeness = Math.max(0, (perPassage(similarities[index] as number, vector) - chance) / (1 - chance || 1));
    const byMeaning = closeness ** 2 / (closeness ** 2 + HALF_RELEVANT ** 2);
    hits.push({ id, score, relevance: Math.max(byMeaning, (byMeaning + (words.get(id)?.relevance ?? 0)) / 2) });
  }
  return hits.sort(bestFirst).slice(0, limit);
}
