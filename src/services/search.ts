import { messageOf, ReeveError } from "../domain/errors.ts";
import type { Embedder } from "../domain/ports/embeddings.ts";
import type { SearchHit, SearchQuery, ShelfTotals } from "../domain/ports/search-store.ts";
import { termsOf, withBeginnings } from "../domain/terms.ts";
import { excerpt } from "../domain/text.ts";
import { rankByBoth } from "../knowledge/search/hybrid.ts";
import { rankByWords, tellingTerms } from "../knowledge/search/lexical.ts";
import type { Services } from "./context.ts";
import { Vectors } from "./search-vectors.ts";

const MAX_QUERY_TERMS = 200;
/** How many more than were asked for are ranked. */
const SPARE_CANDIDATES = 25;
/** How long a failed embedder is left alone, so that not every search waits for it. */
const RETRY_AFTER_MS = 60_000;

const embedders = new WeakMap<Embedder, { vectors: Vectors; restsUntil: number }>();

async function searchByWords({ store }: Services, query: SearchQuery, totals: ShelfTotals): Promise<SearchHit[]> {
  const words = [...new Set(termsOf(query.text))].slice(0, MAX_QUERY_TERMS);
  const asked = [...new Set(withBeginnings(query.collection, words))];
  const frequencies = await store.read.search.frequencies(query, asked);
  const terms = asked
    .map((term, index) => ({ term, frequency: frequencies[index] ?? 0 }))
    .filter(({ frequency }) => frequency > 0);
  if (terms.length === 0) return [];
  const candidates = await store.read.search.candidates({
    ...query,
    anyOf: tellingTerms(terms),
    terms: terms.map(({ term }) => term),
    limit: query.limit + SPARE_CANDIDATES,
  });
  return rankByWords(candidates, terms, words.length, totals);
}

async function searchByBoth(
  vectors: Vectors,
  query: SearchQuery,
  totals: ShelfTotals,
  byWords: SearchHit[],
): Promise<SearchHit[]> {
  const compared = await vectors.compare(query, totals, byWords);
  if (compared.documents.length === 0) return [];
  const unrelated = await vectors.unrelated();
  return rankByBoth({ query: await vectors.query(query.text), unrelated, ...compared, byWords }, query.limit);
}

/** The best documents of one collection, best first. It may write vectors, so never call it inside a transaction. */
export async function search(services: Services, query: SearchQuery): Promise<SearchHit[]> {
  const { store, embeddings, clock, redactor, report } = services;
  const totals = await store.read.search.totals(query);
  if (!totals?.documents || !query.text.trim()) return [];
  const byWords = await searchByWords(services, query, totals);
  const { embedder } = embeddings;
  if (!embedder || query.collection === "sensitive-memory") return byWords.slice(0, query.limit);

  const state = embedders.get(embedder) ?? { vectors: new Vectors(services, embedder), restsUntil: 0 };
  embedders.set(embedder, state);
  try {
    if (clock.now() >= state.restsUntil) return await searchByBoth(state.vectors, query, totals, byWords);
  } catch (cause) {
    // Searches that failed together report once.
    if (embedders.get(embedder) === state) {
      embedders.set(embedder, { vectors: new Vectors(services, embedder), restsUntil: clock.now() + RETRY_AFTER_MS });
      const why = excerpt(redactor.text(messageOf(cause)), 1000);
      report(
        new ReeveError("failed", `Searching by words alone, since REEVE_EMBEDDINGS=${embedder.name} failed. ${why}`),
      );
    }
  }
  return byWords.slice(0, query.limit);
}
