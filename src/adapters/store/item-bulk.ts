import { CompiledQuery } from "kysely";
import { present } from "../../domain/errors.ts";
import { type ImportRecord, type ItemComment, isReady, type WorkItem } from "../../domain/items.ts";
import type { BulkItemStore } from "../../domain/ports/items-store.ts";
import type { Database } from "./dialect.ts";
import { toItem } from "./item-lists.ts";
import type { ItemTables } from "./item-tables.ts";
import { termsOfItem } from "./item-terms.ts";

/** Far below either database's limit on parameters. */
const ROWS_AT_ONCE = 512;

/** Sizes are powers of two, so that a query has few forms for the database to prepare and keep. */
function* batchesOf<T>(all: readonly T[]): Generator<T[]> {
  for (let start = 0, size = ROWS_AT_ONCE; start < all.length; start += size) {
    while (size > all.length - start) size /= 2;
    yield all.slice(start, start + size);
  }
}

export function rowOf(item: WorkItem): Omit<ItemTables["items"], "seq" | "id" | "org_id" | "project_id"> {
  const { position, ...entry } = item;
  const { board, status, priority } = item;
  return { board, status, position, priority, ready: Number(isReady(item)), entry: JSON.stringify(entry) };
}

export function bulkItems(db: Database): BulkItemStore {
  /** An item has about a hundred terms. In the index's own order, each of its pages is visited once. */
  async function addTerms(orgId: string, holders: ReadonlyMap<string, readonly number[]>): Promise<void> {
    const rows = [...holders.keys()]
      .sort()
      .flatMap((term) => (holders.get(term) ?? []).map((seq) => ({ org_id: orgId, term, seq })));
    // Building a query costs more than running it.
    const statements = new Map<number, string>();
    for (const batch of batchesOf(rows)) {
      const statement = statements.get(batch.length) ?? db.insertInto("item_terms").values(batch).compile().sql;
      statements.set(batch.length, statement);
      const parameters: unknown[] = [];
      for (const { term, seq } of batch) parameters.push(orgId, term, seq);
      await db.executeQuery(CompiledQuery.raw(statement, parameters));
    }
  }

  return {
    async getAll({ orgId, projectId }, ids) {
      const found = new Map<string, WorkItem>();
      for (const batch of batchesOf(ids)) {
        const rows = await db
          .selectFrom("items")
          .select(["id", "project_id", "status", "entry", "position"])
          .where("org_id", "=", orgId)
          .where("id", "in", batch)
          .execute();
        for (const row of rows)
          if (row.project_id === projectId && row.status !== "deleted") found.set(row.id, toItem(row));
      }
      return found;
    },

    async commentsOfAll({ orgId }, ids) {
      const found = new Map<string, ItemComment[]>(ids.map((id) => [id, []]));
      for (const batch of batchesOf([...found.keys()])) {
        const rows = await db
          .selectFrom("item_comments")
          .select(["item_id", "entry"])
          .where("org_id", "=", orgId)
          .where("item_id", "in", batch)
          .orderBy("item_id")
          .orderBy("seq")
          .execute();
        for (const { item_id: id, entry } of rows) found.get(id)?.push(JSON.parse(entry));
      }
      return found;
    },

    dependenciesIn: ({ orgId, projectId }) =>
      db
        .selectFrom("item_dependencies as link")
        .innerJoin("items", (join) =>
          join.onRef("items.org_id", "=", "link.org_id").onRef("items.id", "=", "link.item_id"),
        )
        .select(["link.item_id as id", "link.blocker_id as on"])
        .where("link.org_id", "=", orgId)
        .where("items.project_id", "=", projectId)
        .execute(),

    async importRecords({ orgId, projectId }, externalIds) {
      const found = new Map<string, ImportRecord>();
      for (const batch of batchesOf(externalIds)) {
        const rows = await db
          .selectFrom("item_imports")
          .select(["external_id", "entry"])
          .where("org_id", "=", orgId)
          .where("project_id", "=", projectId)
          .where("external_id", "in", batch)
          .execute();
        for (const { external_id: externalId, entry } of rows) found.set(externalId, JSON.parse(entry));
      }
      return found;
    },

    async addAll({ orgId, projectId }, items) {
      const holders = new Map<string, number[]>();
      for (const batch of batchesOf(items)) {
        const rows = await db
          .insertInto("items")
          .values(batch.map((item) => ({ id: item.id, org_id: orgId, project_id: projectId, ...rowOf(item) })))
          .returning(["id", "seq"])
          .execute();
        const seqs = new Map(rows.map(({ id, seq }) => [id, seq]));
        for (const item of batch) {
          const seq = present(seqs.get(item.id), "a new item's row");
          for (const term of termsOfItem(item)) if (!holders.get(term)?.push(seq)) holders.set(term, [seq]);
        }
      }
      await addTerms(orgId, holders);
    },

    async addComments({ orgId }, comments) {
      for (const batch of batchesOf(comments)) {
        const rows = batch.map(({ id, comment }) => ({ org_id: orgId, item_id: id, entry: JSON.stringify(comment) }));
        await db.insertInto("item_comments").values(rows).execute();
      }
    },

    async addDependencies({ orgId }, dependencies) {
      for (const batch of batchesOf(dependencies)) {
        const rows = batch.map(({ id, on }) => ({ org_id: orgId, item_id: id, blocker_id: on }));
        await db.insertInto("item_dependencies").values(rows).execute();
      }
    },

    async saveImportRecords({ orgId, projectId }, records) {
      const scope = { org_id: orgId, project_id: projectId };
      for (const batch of batchesOf(records)) {
        await db
          .insertInto("item_imports")
          .values(batch.map((record) => ({ ...scope, external_id: record.externalId, entry: JSON.stringify(record) })))
          .onConflict((conflict) =>
            conflict
              .columns(["org_id", "project_id", "external_id"])
              .doUpdateSet((eb) => ({ entry: eb.ref("excluded.entry") })),
          )
          .execute();
      }
    },
  };
}
