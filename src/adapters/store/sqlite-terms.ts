import { CompiledQuery } from "kysely";
import type { Database, TermIndex } from "./dialect.ts";

async function run<Row>(db: Database, text: string, ...parameters: unknown[]): Promise<Row[]> {
  return (await db.executeQuery<Row>(CompiledQuery.raw(text, parameters))).rows;
}

/** Lists go in as JSON, so that each query is one cached statement whatever their length. */
export const fts5Index: TermIndex = {
  async create(db) {
    await run(
      db,
      `create virtual table search_terms using fts5 (tokens, content = '', tokenize = "ascii tokenchars '_'")`,
    );
    await run(db, "insert into search_terms (search_terms, rank) values ('secure-delete', 1)");
    await run(db, "create virtual table search_vocabulary using fts5vocab (search_terms, row)");
  },

  async add(db, position, tokens) {
    await run(db, "insert into search_terms (rowid, tokens) values (?, ?)", BigInt(position), tokens);
  },

  async remove(db, position, tokens) {
    const text = "insert into search_terms (search_terms, rowid, tokens) values ('delete', ?, ?)";
    await run(db, text, BigInt(position), tokens);
  },

  async frequencies(db, tokens) {
    const text = "select term, doc from json_each(?) cross join search_vocabulary on term = value";
    const rows = await run<{ term: string; doc: number }>(db, text, JSON.stringify(tokens));
    return new Map(rows.map(({ term, doc }) => [term, doc]));
  },

  async best(db, { tokens, projectIds, limit }) {
    const inProjects = `and exists (select 1 from search_documents indexed by search_documents_by_project
      where position = search_terms.rowid and (project_id is null or project_id in (select value from json_each(?))))`;
    const rows = await run<{ position: number }>(
      db,
      `select rowid as position from search_terms where search_terms match ? ${projectIds ? inProjects : ""}
       order by bm25(search_terms), rowid desc limit ?`,
      tokens.map((token) => `"${token}"`).join(" OR "),
      ...(projectIds ? [JSON.stringify(projectIds)] : []),
      limit,
    );
    return rows.map(({ position }) => position);
  },
};
