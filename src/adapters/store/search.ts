import { type Generated, sql } from "kysely";
import { sha256 } from "../../domain/json.ts";
import type { SearchDocument, SearchStore, Shelf, ShelvedDocument } from "../../domain/ports/search-store.ts";
import { MAX_EXAMPLES, MAX_SEARCHED_CHARS, weighTerms } from "../../domain/terms.ts";
import { required } from "./columns.ts";
import type { Database, Dialect } from "./dialect.ts";
import { prepared, preparedWrite } from "./prepared.ts";

interface DocumentRow {
  collection: string;
  org_id: string;
  project_id: string | null;
  id: string;
  /** Of its identity and its text, so that no two documents share a vector. */
  hash: string;
  length: number;
  /** Each term and its weight, as ` deploi:2 stage:1`. */
  terms: string;
  content: string;
}

export interface SearchTables {
  search_shelves: { collection: string; org_id: string; documents: number; length: number; version: number };
  search_documents: DocumentRow & { position: Generated<number> };
  search_vectors: { hash: string; model: string; org_id: string; vector: Uint8Array };
}

export async function createSearchTables(db: Database, dialect: Dialect): Promise<void> {
  await db.schema
    .createTable("search_shelves")
    .addColumn("collection", "text", required)
    .addColumn("org_id", "text", required)
    .addColumn("documents", "bigint", required)
    .addColumn("length", "bigint", required)
    .addColumn("version", "bigint", required)
    .addPrimaryKeyConstraint("search_shelves_key", ["collection", "org_id"])
    .execute();
  await dialect
    .withCounter(db.schema.createTable("search_documents"), "position")
    .addColumn("collection", "text", required)
    .addColumn("org_id", "text", required)
    .addColumn("project_id", "text")
    .addColumn("id", "text", required)
    .addColumn("hash", "text", required)
    .addColumn("length", "bigint", required)
    .addColumn("terms", "text", required)
    .addColumn("content", "text", required)
    .addUniqueConstraint("search_documents_key", ["collection", "org_id", "id"])
    .execute();
  // Narrow, so that checking the project of many matches reads few pages.
  await sql`create index search_documents_by_project on search_documents (position, project_id)`.execute(db);
  await db.schema
    .createTable("search_vectors")
    .addColumn("hash", "text", required)
    .addColumn("model", "text", required)
    .addColumn("org_id", "text", required)
    .addColumn("vector", dialect.bytesType, required)
    .addPrimaryKeyConstraint("search_vectors_key", ["hash", "model"])
    .execute();
  await dialect.termIndex.create(db);
}

type Key = Shelf & { id: string };

const documentsOf = (db: Database, { collection, orgId }: Shelf) =>
  db.selectFrom("search_documents").where("collection", "=", collection).where("search_documents.org_id", "=", orgId);

const selectDocument = prepared((db, key: Key) =>
  documentsOf(db, key).select(["position", "project_id", "hash", "length", "terms"]).where("id", "=", key.id),
);

const insertDocument = prepared(
  (db, { collection, org_id, project_id, id, hash, length, terms, content }: DocumentRow) =>
    db
      .insertInto("search_documents")
      .values({ collection, org_id, project_id, id, hash, length, terms, content })
      .returning("position"),
);

const selectTotals = prepared((db, { collection, orgId }: Shelf) =>
  db
    .selectFrom("search_shelves")
    .select(["documents", "length", "version"])
    .where("collection", "=", collection)
    .where("org_id", "=", orgId),
);

const addToTotals = preparedWrite(
  (db, { collection, orgId, documents, length }: Shelf & Record<"documents" | "length", number>) =>
    db
      .insertInto("search_shelves")
      .values({ collection, org_id: orgId, documents, length, version: 1 })
      .onConflict((conflict) =>
        conflict.columns(["collection", "org_id"]).doUpdateSet({
          documents: sql`search_shelves.documents + excluded.documents`,
          length: sql`search_shelves.length + excluded.length`,
          version: sql`search_shelves.version + 1`,
        }),
      ),
);

/** Each shelf has tokens of its own, so that a search reads, and counts, nothing of another org or collection. */
const prefixOf = ({ collection, orgId }: Shelf): string => sha256(`${collection}\n${orgId}`).slice(0, 12);

const MAX_TOKEN_REPEATS = 4;

function tokensOf(shelf: Shelf, terms: string): string {
  const prefix = prefixOf(shelf);
  return terms.replace(/ ([^:]+):(\d+)/g, (_, term, weight) =>
    `${prefix}${term} `.repeat(Math.min(Math.ceil(weight / 2), MAX_TOKEN_REPEATS)),
  );
}

function weightIn(terms: string, term: string): number {
  // Looking for the space too is several times slower, since every entry begins with one.
  let at = terms.indexOf(term);
  while (at >= 0 && (terms[at - 1] !== " " || terms[at + term.length] !== ":")) at = terms.indexOf(term, at + 1);
  return at < 0 ? 0 : Number.parseInt(terms.slice(at + term.length + 1, at + term.length + 9), 10);
}

function rowOf(document: SearchDocument): DocumentRow {
  const { collection, orgId, projectId, id, name } = document;
  const searched = (text: string): string => text.slice(0, MAX_SEARCHED_CHARS);
  const examples = document.examples.slice(-MAX_EXAMPLES).map(searched);
  const content = JSON.stringify({ name, text: searched(document.text), examples });
  let terms = "";
  let length = 0;
  for (const [term, weight] of weighTerms(document)) {
    terms += ` ${term}:${weight}`;
    length += weight;
  }
  const hash = sha256(`${collection}\n${orgId}\n${id}\n${content}`);
  return { collection, org_id: orgId, project_id: projectId, id, hash, length, terms, content };
}

export function withVector(row: Omit<ShelvedDocument, "vector"> & { vector: Uint8Array | null }): ShelvedDocument {
  const { position, id, projectId, vector } = row;
  return { position, id, projectId, vector: vector ? new Float32Array(new Uint8Array(vector).buffer) : undefined };
}

export function searchStore(db: Database, { termIndex }: Dialect): SearchStore {
  /** Makes `row` the document with that key, or with none removes it. */
  async function replace(key: Key, row: DocumentRow | undefined): Promise<void> {
    const [old] = (await selectDocument(db, key)).rows;
    if (old?.hash === row?.hash && old?.project_id === row?.project_id) return;
    const documents = Number(Boolean(row)) - Number(Boolean(old));
    // First, because this row's lock keeps a shelf's positions in the order of their commits.
    await addToTotals(db, { ...key, documents, length: (row?.length ?? 0) - (old?.length ?? 0) });
    if (old) {
      await termIndex.remove(db, old.position, tokensOf(key, old.terms));
      await db.deleteFrom("search_documents").where("position", "=", old.position).execute();
      await db.deleteFrom("search_vectors").where("hash", "=", old.hash).execute();
    }
    if (!row) return;
    for (const { position } of (await insertDocument(db, row)).rows)
      await termIndex.add(db, position, tokensOf(key, row.terms));
  }

  return {
    put: (document) => replace(document, rowOf(document)),
    remove: (collection, orgId, id) => replace({ collection, orgId, id }, undefined),
    totals: async (shelf) => (await selectTotals(db, shelf)).rows[0],

    async frequencies(shelf, terms) {
      const prefix = prefixOf(shelf);
      const tokens = terms.map((term) => prefix + term);
      const counts = await termIndex.frequencies(db, tokens);
      return tokens.map((token) => counts.get(token) ?? 0);
    },

    async candidates(query) {
      const { anyOf, terms, projectIds, limit, collection, orgId } = query;
      const prefix = prefixOf(query);
      const positions = await termIndex.best(db, { tokens: anyOf.map((term) => prefix + term), projectIds, limit });
      if (positions.length === 0) return [];
      const rows = await db
        .selectFrom("search_documents")
        .select(["collection", "org_id", "id", "length", "terms"])
        .where("position", "in", positions)
        .orderBy("position", "desc")
        .execute();
      return rows
        .filter((row) => row.collection === collection && row.org_id === orgId)
        .map((row) => ({ id: row.id, length: row.length, weights: terms.map((term) => weightIn(row.terms, term)) }));
    },

    async documentsAfter(shelf, position, model) {
      const rows = await documentsOf(db, shelf)
        .leftJoin("search_vectors", (join) =>
          join.onRef("search_vectors.hash", "=", "search_documents.hash").on("model", "=", model),
        )
        .select(["position", "id", "project_id as projectId", "vector"])
        .where("position", ">", position)
        .orderBy("position")
        .execute();
      return rows.map(withVector);
    },

    async positions(shelf) {
      return (await documentsOf(db, shelf).select("position").execute()).map(({ position }) => position);
    },

    async texts(positions) {
      const rows = await db
        .selectFrom("search_documents")
        .select(["position", "content"])
        .where("position", "in", positions)
        .execute();
      return new Map(rows.map(({ position, content }) => [position, JSON.parse(content)]));
    },

    async saveVector(position, model, { buffer, byteOffset, byteLength }) {
      const document = await db
        .selectFrom("search_documents")
        .select(["hash", "org_id"])
        .where("position", "=", position)
        .executeTakeFirst();
      if (!document) return;
      await db
        .insertInto("search_vectors")
        .values({ ...document, model, vector: Buffer.from(buffer, byteOffset, byteLength) })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    },
  };
}
