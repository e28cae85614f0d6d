import { type RawBuilder, sql } from "kysely";
import type { Shelf, ShelvedDocument } from "../../domain/ports/search-store.ts";
import type { Population, VectorIndex } from "../../domain/ports/vector-index.ts";
import type { Database } from "./dialect.ts";
import { LOCKS } from "./postgres-transaction.ts";
import { withVector } from "./search.ts";

// A document's rows go with it by the foreign key, so a process that knows nothing of this table still erases them.
const SET_UP = `do $$ begin
  if to_regclass('search_embeddings') is not null
    or not exists (select from pg_available_extensions where name = 'vector') then return; end if;
  perform pg_advisory_xact_lock(${LOCKS.setup}, 2);
  create extension if not exists vector;
  execute format('create table if not exists search_embeddings (
      position bigint references search_documents on delete cascade, model text collate "C",
      embedding %s.vector not null, primary key (position, model))',
    (select extnamespace::regnamespace from pg_extension where extname = 'vector'));
exception when insufficient_privilege or feature_not_supported or undefined_file then null;
end $$`;

/** The extension may be in any schema. Dropping it takes the table's column with it. */
const SCHEMA = sql<{ name: string }>`
  select nspname::text as name from pg_attribute
  join pg_type on pg_type.oid = atttypid join pg_namespace on pg_namespace.oid = typnamespace
  where attrelid = to_regclass('search_embeddings') and attname = 'embedding'
    and has_schema_privilege(pg_namespace.oid, 'usage')`;

type Row = Omit<ShelvedDocument, "vector"> & { vector: Uint8Array | null };

const written = (vector: Float32Array): string => `[${vector.join()}]`;
const onShelf = ({ collection, orgId }: Shelf): RawBuilder<boolean> =>
  sql`document.collection = ${collection} and document.org_id = ${orgId}`;
const embedded = (shelf: Shelf, model: string): RawBuilder<unknown> => sql`
  search_documents as document join search_embeddings using (position) where model = ${model} and ${onShelf(shelf)}`;

function indexIn(db: Database, schema: RawBuilder<unknown>): VectorIndex {
  const similarityTo = (vector: Float32Array): RawBuilder<number> =>
    sql`${schema}.inner_product(embedding, ${written(vector)}::${schema}.vector)`;

  return {
    maxDimensions: 16_000,

    async lacking(shelf, model, after, limit) {
      const { rows } = await sql<Row>`
        select position, id, project_id as "projectId",
          (select vector from search_vectors where hash = document.hash and model = ${model})
        from search_documents as document
        where ${onShelf(shelf)} and position > ${after}
          and not exists (select 1 from search_embeddings where position = document.position and model = ${model})
        order by position limit ${limit}`.execute(db);
      return rows.map(withVector);
    },

    async add(model, documents) {
      const given = documents.flatMap(({ position, vector }) => (vector ? { position, text: written(vector) } : []));
      await sql`
        insert into search_embeddings
        select position, ${model}, text::${schema}.vector
        from unnest(${given.map(({ position }) => position)}::bigint[], ${given.map(({ text }) => text)}::text[])
          as given (position, text)
        join search_documents using (position) order by position for key share of search_documents
        on conflict do nothing`.execute(db);
    },

    async average(shelf, model) {
      const { rows } = await sql<{ count: number; mean: string | null }>`
        select count(*), ${schema}.avg(embedding)::text as mean from ${embedded(shelf, model)}`.execute(db);
      const [row] = rows;
      return row?.mean ? { count: row.count, vector: new Float32Array(JSON.parse(row.mean)) } : undefined;
    },

    // Every document counts towards the mean and the variance, so an approximate index would save nothing.
    async nearest(query) {
      const { model, vector, headStart, projectIds, alsoIds, limit } = query;
      const { rows } = await sql<Row & Population>`
        with compared as materialized (
          select position, id, ${similarityTo(vector)} as similarity,
            least(${similarityTo(headStart.middle)}, ${headStart.most}) as typicality
          from ${embedded(query, model)}
          ${projectIds ? sql`and (project_id is null or project_id = any(${projectIds}))` : sql``}
        ), chosen as (
          (select position from compared order by similarity + ${headStart.weight} * typicality desc, position limit ${limit})
          union select position from compared where id = any(${alsoIds})
        )
        select position, id, project_id as "projectId", population.*,
          (select vector from search_vectors where hash = document.hash and model = ${model})
        from chosen join search_documents as document using (position),
          (select count(*), avg(similarity) as mean, var_pop(similarity) as variance from compared) as population
        order by position`.execute(db);
      return rows[0] && { documents: rows.map(withVector), population: rows[0] };
    },
  };
}

/** Undefined where pgvector is not installed, or this user may not create or use it. */
export async function openVectorIndex(db: Database): Promise<VectorIndex | undefined> {
  await sql.raw(SET_UP).execute(db);
  const [schema] = (await SCHEMA.execute(db)).rows;
  return schema && indexIn(db, sql.id(schema.name));
}
