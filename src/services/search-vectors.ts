import { present, ReeveError } from "../domain/errors.ts";
import type { Embedder } from "../domain/ports/embeddings.ts";
import type { SearchHit, SearchQuery, Shelf, ShelfTotals, ShelvedDocument } from "../domain/ports/search-store.ts";
import type { VectorIndex } from "../domain/ports/vector-index.ts";
import {
  type Compared,
  type Embedded,
  headStartFrom,
  middleOf,
  type Placed,
  place,
  UNRELATED_TEXTS,
} from "../knowledge/search/hybrid.ts";
import { documentVector, passage, passagesOf, scaled } from "../knowledge/search/vectors.ts";
import type { Services } from "./context.ts";

/** Each batch is saved, so that an interrupted first search does not start over. */
const DOCUMENTS_PER_BATCH = 32;
const DOCUMENTS_PER_PAGE = 512;
/** The database adds in single precision, so near ties at the cut are left for this process to decide. */
const ROUNDING_MARGIN = 10;
const MAX_CACHED_QUERIES = 64;
/** A larger shelf is left to the database, if that can compare vectors. */
const MAX_HELD_BYTES = 256 * 2 ** 20;

interface ShelfVectors {
  version: number;
  position: number;
  byId: Map<string, Embedded & { position: number }>;
  placed: Placed[];
  /** All that is held of a shelf whose vectors the database compares. */
  middle?: Float32Array;
  /** The latest update. They go one at a time, so that searches that start together embed nothing twice. */
  updated: Promise<unknown>;
}

const keyOf = ({ collection, orgId }: Shelf): string => `${collection} ${orgId}`;

/** What one process holds of a model's vectors. */
export class Vectors {
  readonly #services: Services;
  readonly #embedder: Embedder;
  readonly #queries = new Map<string, Promise<Float32Array[]>>();
  readonly #shelves = new Map<string, ShelfVectors>();
  /** By shelf, how far it has come from the database's index into memory. */
  readonly #stages = new Map<string, "searched" | "loading" | "held">();
  #unrelated: Promise<Float32Array[]> | undefined;
  #index: Promise<VectorIndex | undefined> | undefined;
  #dimensions: number | undefined;

  constructor(services: Services, embedder: Embedder) {
    this.#services = services;
    this.#embedder = embedder;
  }

  unrelated(): Promise<Float32Array[]> {
    this.#unrelated ??= this.#embed(UNRELATED_TEXTS);
    return this.#unrelated;
  }

  /** Kept for a while, since one task searches several collections with the same text. */
  async query(whole: string): Promise<Float32Array> {
    const text = passage(whole);
    const embedding = this.#queries.get(text) ?? this.#embed([text]);
    if (this.#queries.size >= MAX_CACHED_QUERIES) this.#queries.clear();
    this.#queries.set(text, embedding);
    return present((await embedding)[0], "the query's vector");
  }

  /** The documents to rank for a query: all, from memory, or the nearest, by the database until they are there. */
  async compare(query: SearchQuery, totals: ShelfTotals, byWords: readonly SearchHit[]): Promise<Compared> {
    this.#index ??= this.#services.store.sharing?.openVectorIndex();
    const [offered, [sample]] = await Promise.all([this.#index, this.unrelated()]);
    const dimensions = present(sample, "a vector").length;
    const isHeld = this.#stages.get(keyOf(query)) === "held";
    const index = offered && !isHeld && dimensions <= offered.maxDimensions ? offered : undefined;
    // With the size, since a server of one's own may put another model behind the same name.
    const model = `${this.#embedder.name} ${dimensions}`;
    const { placed, middle } = await this.#shelf(query, totals, model, index);
    if (!index || !middle) {
      const projects = query.projectIds && new Set(query.projectIds);
      return {
        documents: projects ? placed.filter(({ projectId }) => projectId === null || projects.has(projectId)) : placed,
      };
    }
    const found = await index.nearest({
      ...query,
      model,
      vector: await this.query(query.text),
      headStart: headStartFrom(middle),
      alsoIds: byWords.map(({ id }) => id),
      limit: query.limit + ROUNDING_MARGIN,
    });
    if (totals.documents * dimensions * Float32Array.BYTES_PER_ELEMENT <= MAX_HELD_BYTES)
      this.#loadIfSearchedBefore(query, totals, model);
    const nearest = (found?.documents ?? []).flatMap(({ vector, ...rest }) => (vector ? { ...rest, vector } : []));
    return { documents: place(nearest, middle), population: found?.population };
  }

  /** The database answers a first search sooner, and memory each later one. No search waits for the loading. */
  #loadIfSearchedBefore(shelf: Shelf, totals: ShelfTotals, model: string): void {
    const key = keyOf(shelf);
    const stage = this.#stages.get(key);
    if (stage === undefined) this.#stages.set(key, "searched");
    if (stage !== "searched") return;
    this.#stages.set(key, "loading");
    this.#services.engine.chore(this.#shelf(shelf, totals, model).then(() => this.#stages.set(key, "held")));
  }

  /** `totals` tells whether any process has changed the shelf. Only what is new is then read. */
  async #shelf(shelf: Shelf, totals: ShelfTotals, model: string, index?: VectorIndex): Promise<ShelfVectors> {
    const key = `${index ? "index" : "memory"} ${keyOf(shelf)}`;
    const held = this.#shelves.get(key) ?? {
      version: 0,
      position: 0,
      byId: new Map(),
      placed: [],
      updated: Promise.resolve(),
    };
    this.#shelves.set(key, held);
    held.updated = held.updated.then(async () => {
      if (totals.version <= held.version) return;
      await (index ? this.#updateIndex(held, shelf, model, index) : this.#update(held, shelf, model, totals));
      held.version = totals.version;
    });
    await held.updated;
    return held;
  }

  async #updateIndex(held: ShelfVectors, shelf: Shelf, model: string, index: VectorIndex): Promise<void> {
    for (let full = true; full; ) {
      const page = await index.lacking(shelf, model, held.position, DOCUMENTS_PER_PAGE);
      await this.#fillIn(page, model);
      if (page.length > 0) await index.add(model, page);
      held.position = page.at(-1)?.position ?? held.position;
      full = page.length === DOCUMENTS_PER_PAGE;
    }
    const average = await index.average(shelf, model);
    held.middle = average && middleOf([average.vector], average.count);
  }

  async #update(held: ShelfVectors, shelf: Shelf, model: string, totals: ShelfTotals): Promise<void> {
    const reads = this.#services.store.read.search;
    const added = await reads.documentsAfter(shelf, held.position, model);
    await this.#fillIn(added, model);
    for (const { vector, ...document } of added) {
      if (vector) held.byId.set(document.id, { ...document, vector });
      held.position = document.position;
    }
    if (held.byId.size !== totals.documents) {
      const remaining = new Set(await reads.positions(shelf));
      for (const { id, position } of held.byId.values()) if (!remaining.has(position)) held.byId.delete(id);
    }
    const all = [...held.byId.values()];
    held.placed = place(all, middleOf(all.map(({ vector }) => vector)));
  }

  async #fillIn(documents: readonly ShelvedDocument[], model: string): Promise<void> {
    const missing = documents.filter(({ vector }) => !vector);
    for (let from = 0; from < missing.length; from += DOCUMENTS_PER_BATCH)
      await this.#embedBatch(missing.slice(from, from + DOCUMENTS_PER_BATCH), model);
  }

  async #embedBatch(documents: readonly ShelvedDocument[], model: string): Promise<void> {
    const { store, committer } = this.#services;
    const texts = await store.read.search.texts(documents.map(({ position }) => position));
    const passages = new Map([...texts].map(([position, text]) => [position, passagesOf(text)]));
    const distinct = [...new Set([...passages.values()].flat())];
    const vectors = new Map((await this.#embed(distinct)).map((vector, index) => [distinct[index], vector]));
    for (const document of documents) {
      const own = passages.get(document.position)?.map((text) => present(vectors.get(text), "a passage's vector"));
      document.vector = own && documentVector(own);
    }
    await committer.commit(
      async (tx) => {
        for (const { position, vector } of documents) if (vector) await tx.search.saveVector(position, model, vector);
      },
      { flush: false },
    );
  }

  async #embed(texts: readonly string[]): Promise<Float32Array[]> {
    const vectors = await this.#embedder.embed(texts.map((text) => this.#services.redactor.text(text)));
    this.#dimensions ??= vectors[0]?.length;
    if (vectors.length !== texts.length || vectors.some(({ length }) => length === 0 || length !== this.#dimensions))
      throw new ReeveError("failed", "It did not give one vector, all of one size, for each text.");
    return vectors.map((vector) => scaled(vector));
  }
}
