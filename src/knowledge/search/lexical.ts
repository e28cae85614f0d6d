import type { Candidate, SearchHit, ShelfTotals } from "../../domain/ports/search-store.ts";

/** BM25's k1 and b. */
const SATURATION = 4;
const LENGTH_EFFECT = 0.6;
/** How many index entries one search may read, which is what bounds its time. */
const MAX_POSTINGS = 1200;
/** A handful of documents cannot show that a word is common, so rarity is judged as if there were this many more. */
const UNSEEN_DOCUMENTS = 10;
/** Past this, more words in a request do not make a match less telling. */
const LONG_QUERY_TERMS = 36;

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
  const expected = Math.sqrt(Math.min(termsAsked, LONG_QUERY_TERMS));
  return candidates
    .map(({ id, length, weights }) => {
      const damping = SATURATION * (1 - LENGTH_EFFECT + (LENGTH_EFFECT * length * totals.documents) / totals.length);
      let score = 0;
      let evidence = 0;
      for (const [index, weight] of weights.entries()) {
        const rarity = rarities[index] ?? 0;
        score += (rarity * weight) / (weight + damping);
        evidence += (rarity * weight) / (weight + 1);
      }
      return { id, score, relevance: evidence / (evidence + 0.65 * expected) };
    })
    .sort(bestFirst);
}
