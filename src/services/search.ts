import type { SearchHit, SearchQuery } from "../domain/ports/search-store.ts";
import type { Services } from "./context.ts";

export async function search(_services: Services, _query: SearchQuery): Promise<SearchHit[]> {
  return [];
}
