import type { SearchHit } from "../../domain/ports/search-store.ts";
import type { NearnessQuery, Population } from "../../domain/ports/vector-index.ts";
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

/** The middle of a collection of `count` documents, from vectors that each stand for an equal share of them. */
export function middleOf(vectors: readonly Float32Array[], count = vectors.length): Float32Array {
  return weightedSum(vectors, () => count / vectors.length / (count + UNRELATED_TEXTS.length));
}

/** The rule of `place`, for a database to apply. */
export function headStartFrom(middle: Float32Array): NearnessQuery["headStart"] {
  return { middle, most: MAX_TYPICALITY, weight: TYPICALITY_WEIGHT };
}

export function place(documents: readonly Embedded[], middle: Float32Array): Placed[] {
  return documents.map(({ id, projectId, vector }) => {
    const headStart = TYPICALITY_WEIGHT * Math.min(dot(middle, vector), MAX_TYPICALITY);
    return { id, projectId, vector, headStart };
  });
}

const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

function populationOf(values: readonly number[]): Population {
  const centre = mean(values);
  return { count: values.length, mean: centre, variance: mean(values.map((value) => (value - centre) ** 2)) };
}

function together(a: Population, b: Population): Population {
  const count = a.count + b.count;
  const centre = (a.count * a.mean + b.count * b.mean) / count;
  const squares = (part: Population): number => part.count * (part.variance + (part.mean - centre) ** 2);
  return { count, mean: centre, variance: (squares(a) + squares(b)) / count };
}

export interface Compared {
  /** All of them, or at least the nearest and those found by words. */
  documents: readonly Placed[];
  /** Of all of them, if `documents` is only some. */
  population?: Population;
}

interface Evidence extends Compared {
  query: Float32Array;
  unrelated: readonly Float32Array[];
  /** Best first. */
  byWords: readonly SearchHit[];
}

/** Adds standardised scores. Fusing ranks instead throws away by how much one is ahead, and does worse than meaning alone. */
export function rankByBoth({ query, unrelated, documents, population, byWords }: Evidence, limit: number): SearchHit[] {
  const background = unrelated.map((vector) => dot(query, vector));
  const similarities = documents.map(({ vector }) => dot(query, vector));
  const { mean: centre, variance } = together(population ?? populationOf(similarities), populationOf(background));
  const spread = Math.sqrt(variance) || 1;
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
