import { sql } from "kysely";
import type { TermIndex } from "./dialect.ts";

/** Written out, since `to_tsvector` would split and stem the tokens again. A token has a position for each repeat. */
function vectorOf(tokens: string): string {
  const counts = new Map<string, number>();
  for (const token of tokens.split(" ")) if (token) counts.set(token, (counts.get(token) ?? 0) + 1);
  return [...counts]
    .map(([token, count]) => `'${token}':${Array.from({ length: count }, (_, index) => index + 1)}`)
    .join(" ");
}

const matches = (tokens: readonly string[]) => sql`
  unnest(${tokens}::text[]) as token
  cross join lateral (select quote_literal(token)::tsquery as query) as wanted
  join search_terms on search_terms.tokens @@ query`;

export const textSearchIndex: TermIndex = {
  async create(db) {
    await sql`create table search_terms (position bigint primary key, tokens tsvector not null)`.execute(db);
    // With a pending list, every search would read all that was added since the last vacuum.
    await sql`create index search_terms_by_token on search_terms using gin (tokens) with (fastupdate = off)`.execute(
      db,
    );
  },

  async add(db, position, tokens) {
    await sql`insert into search_terms values (${position}, ${vectorOf(tokens)}::tsvector)`.execute(db);
  },

  async remove(db, position) {
    await sql`delete from search_terms where position = ${position}`.execute(db);
  },

  async frequencies(db, tokens) {
    const { rows } = await sql<{ token: string; documents: number }>`
      select token, count(*) as documents from ${matches([...new Set(tokens)])} group by token`.execute(db);
    return new Map(rows.map(({ token, documents }) => [token, documents]));
  },

  // `ts_rank` weighs repeats and length but not rarity, so each token's rank is multiplied by that.
  async best(db, { tokens, projectIds, limit }) {
    const inProjects = sql`where exists (select 1 from search_documents as document
      where document.position = hits.position and (project_id is null or project_id = any(${projectIds})))`;
    const { rows } = await sql<{ position: number }>`
      select position from (
        select position, ts_rank(tokens, query, 1) as rank, count(*) over (partition by token) as documents
        from ${matches(tokens)}
      ) as hits
      ${projectIds ? inProjects : sql``}
      group by position
      order by sum(rank * ln(1 + (select max(position) from search_terms)::float8 / documents)) desc, position desc
      limit ${limit}`.execute(db);
    return rows.map(({ position }) => position);
  },
};
