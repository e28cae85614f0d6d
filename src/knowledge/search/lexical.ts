import type { Candidate, SearchHit, ShelfTotals } from "../../domain/ports/search-store.ts";
import { isBeginning, isVague } from "../../domain/terms.ts";

/** BM25's k1 and b. */
const SATURATION = 2;
const LENGTH_EFFECT = 0.3;
/** How many index entries one search may read, which is what bounds its time. */
const MAX_POSTINGS = 700;
/** A handful of documents cannot show that a word is common, so rarity is judged as if there were this many more. */
const UNSEEN_DOCUMENTS = 10;
/** Past this, more words in a request do not make a match less telling. */
const LONG_QUERY_TERMS = 36;
/** A shared beginning or a vague word helps to rank, but says little about whether anything fits. */
const WEAK_EVIDENCE = 0.1;
/** The evidence, for each root of a query's length, at which relevance is one half. */
const HALF_RELEVANT = 0.62;
/** The length past which one occurrence of a word counts for less. */
const PASSING_LENGTH = 100;
/** What a vague word counts for in the ranking. */
const VAGUE_WEIGHT = 0.5;

export interface QueryTerm {
  term: string;
  /** How many documents have it. */
  frequency: number;
}

/** The rarest terms, which decide a ranking. The common ones still count in the score of what these find. */
export function tellingTerms(terms: readonly QueryTerm[]): string[] {
  const telling: string[] = [];
  let postings = 0;
  for (const { term, frequency } of terms.toSorted((a, b) => a.frequency - b.frequency)) {
    postings += frequency;
    if (telling.length > 0 && postings > MAX_POSTINGS) break;
    telling.push(term);
  }
  return telling;
}

export const bestFirst = (a: SearchHit, b: SearchHit): number => b.score - a.score;

/** A word that documents repeat when they use it at all is their subject. One that they mention once is filler. */
function topicality(candidates: readonly Candidate[], term: number): number {
  const weights = candidates.map((candidate) => candidate.weights[term] ?? 0).filter(Boolean);
  return Math.sqrt(weights.reduce((sum, weight) => sum + weight, 0) / (weights.length || 1));
}

/** `terms` are those that some document has; `termsAsked` counts the others too. */
export function rankByWords(
  candidates: readonly Candidate[],
  terms: readonly QueryTerm[],
  termsAsked: number,
  totals: ShelfTotals,
): SearchHit[] {
  const population = totals.documents + UNSEEN_DOCUMENTS;
  const rarities = terms.map(({ frequency }) =>
    Math.max(0.01, Math.log(population / frequency) / Math.log(population)),
  );
  const topicalities = terms.map(
    ({ term }, index) => topicality(candidates, index) * (isVague(term) ? VAGUE_WEIGHT : 1),
  );
  const certainties = terms.map(({ term }) => (isBeginning(term) || isVague(term) ? WEAK_EVIDENCE : 1));
  const expected = Math.sqrt(Math.min(termsAsked, LONG_QUERY_TERMS));
  return candidates
    .map(({ id, length, weights }) => {
      const damping = SATURATION * (1 - LENGTH_EFFECT + (LENGTH_EFFECT * length * totals.documents) / totals.length);
      const passing = Math.max(1, length / PASSING_LENGTH);
      let score = 0;
      let evidence = 0;
      for (const [index, weight] of weights.entries()) {
        const rarity = rarities[index] ?? 0;
        score += (rarity * (topicalities[index] ?? 0) * weight) / (weight + damping);
        evidence += (rarity * (certainties[index] ?? 0) * weight) / (weight + passing);
      }
      return { id, score, relevance: evidence / (evidence + HALF_RELEVANT * expected) };
    })
    .sort(bestFirst);
}
