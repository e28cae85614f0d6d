/** What is in `sensitive-memory` is never given to an embedding model. */
export type Collection = "behaviors" | "agents" | "tools" | "memory" | "results" | "sensitive-memory";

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

/** One org's documents of one collection. Nothing outside a shelf bears on its scores. */
export type Shelf = Pick<SearchQuery, "collection" | "orgId">;

export interface ShelfTotals {
  documents: number;
  /** The sum of every term's weight in every document. */
  length: number;
  /** Goes up with each change, by any process. */
  version: number;
}

export interface Candidate {
  id: string;
  length: number;
  /** The weight in this document of each term that was asked about. */
  weights: number[];
}

interface CandidateQuery extends Omit<SearchQuery, "text"> {
  /** A candidate has at least one of these. */
  anyOf: readonly string[];
  terms: readonly string[];
}

export interface ShelvedDocument {
  /** Higher for whatever was put later. */
  position: number;
  id: string;
  projectId: string | null;
  vector: Float32Array | undefined;
}

export type DocumentText = Pick<SearchDocument, "name" | "text" | "examples">;

export interface SearchReads {
  totals(shelf: Shelf): Promise<ShelfTotals | undefined>;
  /** How many documents have each term. */
  frequencies(shelf: Shelf, terms: readonly string[]): Promise<number[]>;
  /** The database's best guesses, to be ranked by the caller. */
  candidates(query: CandidateQuery): Promise<Candidate[]>;
  /** In the order in which they were put, each with its vector from that model if it has one. */
  documentsAfter(shelf: Shelf, position: number, model: string): Promise<ShelvedDocument[]>;
  positions(shelf: Shelf): Promise<number[]>;
  texts(positions: readonly number[]): Promise<Map<number, DocumentText>>;
}

export interface SearchStore extends SearchReads {
  put(document: SearchDocument): Promise<void>;
  /** Its words and vectors go with it. */
  remove(collection: Collection, orgId: string, id: string): Promise<void>;
  /** Does nothing if the document has changed or gone meanwhile. */
  saveVector(position: number, model: string, vector: Float32Array): Promise<void>;
}
