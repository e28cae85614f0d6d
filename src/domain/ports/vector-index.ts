import type { SearchQuery, Shelf, ShelvedDocument } from "./search-store.ts";

/** How a query's similarities to a set of documents are spread. */
export interface Population {
  count: number;
  mean: number;
  variance: number;
}

export interface NearnessQuery extends Omit<SearchQuery, "text"> {
  model: string;
  vector: Float32Array;
  /** A document's similarity to `middle`, up to `most` and times `weight`, is added to that with the query. */
  headStart: { middle: Float32Array; most: number; weight: number };
  /** Documents to give however far they are. */
  alsoIds: readonly string[];
}

/** Compares vectors inside the database, so that no process need hold them. It follows from the stored vectors. */
export interface VectorIndex {
  maxDimensions: number;
  /** In the order in which they were put, each with its stored vector if it has one. */
  lacking(shelf: Shelf, model: string, after: number, limit: number): Promise<ShelvedDocument[]>;
  /** Passes over documents that have changed or gone meanwhile. */
  add(model: string, documents: readonly ShelvedDocument[]): Promise<void>;
  /** Undefined for an empty shelf. */
  average(shelf: Shelf, model: string): Promise<{ count: number; vector: Float32Array } | undefined>;
  /** Exact. `population` is of every document that the query may see. */
  nearest(query: NearnessQuery): Promise<{ documents: ShelvedDocument[]; population: Population } | undefined>;
}
