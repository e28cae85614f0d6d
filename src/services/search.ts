import type { SearchHit, SearchQuery, ShelfTotals } from "../domain/ports/search-store.ts";
import { termsOf } from "../domain/terms.ts";
import { rankByWords, tellingTerms } from "../knowledge/search/lexical.ts";
import type { Services } from "./context.ts";

const MAX_QUERY_TERMS = 100;
/** How many more than were asked for are ranked. */
const SPARE_CANDIDATES = 50;

async function searchByWords({ store }: Services, query: SearchQuery, totals: ShelfTotals): Promise<SearchHit[]> {
  const asked = [...new Set(termsOf(query.text))].slice(0, MAX_QUERY_TERMS);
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
  return rankByWords(candidates, terms, asked.length, totals);
}

/** The best documents of one collection, best first. Call it outside a transaction. */
export async function search(services: Services, query: SearchQuery): Promise<SearchHit[]> {
  const totals = await services.store.read.search.totals(query);
  if (!totals?.documents) return [];
  return (await searchByWords(services, query, totals)).slice(0, query.limit);
}
