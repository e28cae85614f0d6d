export type Collection = "behaviors" | "agents" | "tools" | "memory";

/** Something that can be found. Putting the same collection, org and id again replaces it. */
export interface SearchDocument {
  collection: Collection;
  id: string;
  orgId: string;
  /** Null for the whole org. */
  projectId: string | null;
  name: string;
  text: string;
  /** Requests that it has served, or should. */
  examples: readonly string[];
}

export interface SearchQuery {
  collection: Collection;
  orgId: string;
  /** Whose documents count, beside the org's own. Unset, every project's. */
  projectIds?: readonly string[];
  text: string;
  limit: number;
}

export interface SearchHit {
  id: string;
  /** Orders the hits of one query. */
  score: number;
  /** From 0 to 1, and comparable between queries. Under 0.3 a hit is probably chance. */
  relevance: number;
}

export type SearchReads = object;

export interface SearchStore extends SearchReads {
  put(document: SearchDocument): Promise<void>;
  remove(collection: Collection, orgId: string, id: string): Promise<void>;
}
