import { sql } from "kysely";
import type { ItemLink, WorkItem } from "../../domain/items.ts";
import { type ItemRef, type ItemStore, POSITION_GAP } from "../../domain/ports/items-store.ts";
import type { Database } from "./dialect.ts";
import { bulkItems, rowOf } from "./item-bulk.ts";
import { ACTIVE_FIRST, itemLists, toItem } from "./item-lists.ts";
import { termsOfItem } from "./item-terms.ts";
import { prepared } from "./prepared.ts";
import { projectStore } from "./projects.ts";

export { createItemTables, type ItemTables } from "./item-tables.ts";

type Term = { orgId: string; term: string; seq: number };

const insertTerm = prepared((db, { orgId, term, seq }: Term) =>
  db.insertInto("item_terms").values({ org_id: orgId, term, seq }),
);

const deleteTerm = prepared((db, { orgId, term, seq }: Term) =>
  db.deleteFrom("item_terms").where("org_id", "=", orgId).where("term", "=", term).where("seq", "=", seq),
);

const selectItem = prepared((db, { orgId, id }: { orgId: string; id: string }) =>
  db
    .selectFrom("items")
    .select(["seq", "project_id", "status", "position", "entry"])
    .where("org_id", "=", orgId)
    .where("id", "=", id),
);

export function itemStore(db: Database): ItemStore {
  async function reindex(orgId: string, seq: number, before: WorkItem, after?: WorkItem): Promise<void> {
    const stale = termsOfItem(before);
    for (const term of after ? termsOfItem(after) : []) {
      if (!stale.delete(term)) await insertTerm(db, { orgId, term, seq });
    }
    for (const term of stale) await deleteTerm(db, { orgId, term, seq });
  }

  async function rewrite(before: WorkItem, after?: WorkItem): Promise<void> {
    const { seq } = await db
      .updateTable("items")
      .set(after ? rowOf(after) : { status: "deleted", entry: "" })
      .where("org_id", "=", before.orgId)
      .where("id", "=", before.id)
      .returning("seq")
      .executeTakeFirstOrThrow();
    await reindex(before.orgId, seq, before, after);
  }

  async function linked({ orgId, id }: ItemRef, from: "item_id" | "blocker_id"): Promise<ItemLink[]> {
    const ids = db
      .selectFrom("item_dependencies")
      .select(from === "item_id" ? "blocker_id" : "item_id")
      .where("org_id", "=", orgId)
      .where(from, "=", id);
    const rows = await db
      .selectFrom("items")
      .select(["entry", "position"])
      .where("org_id", "=", orgId)
      .where(sql<boolean>`id in ${ids}`)
      .orderBy("seq")
      .execute();
    return rows.map(toItem).map((item) => ({ id: item.id, title: item.title, status: item.status }));
  }

  async function summariesOn<Summary>(table: "runs" | "plans", item: ItemRef, limit: number): Promise<Summary[]> {
    const rows = await db
      .selectFrom(table)
      .select("summary")
      .where("org_id", "=", item.orgId)
      .where("work_item_id", "=", item.id)
      .where("project_id", "=", item.projectId)
      .orderBy(table === "runs" ? ACTIVE_FIRST : sql`created_at desc`)
      .limit(limit)
      .execute();
    return rows.map(({ summary }) => JSON.parse(summary));
  }

  return {
    ...projectStore(db),
    ...itemLists(db),
    ...bulkItems(db),

    async get(orgId, id) {
      const [row] = (await selectItem(db, { orgId, id })).rows;
      return row && row.status !== "deleted" ? toItem(row) : undefined;
    },

    async placeOf(orgId, id) {
      const [row] = (await selectItem(db, { orgId, id })).rows;
      return row && { projectId: row.project_id, seq: row.seq, position: row.position };
    },

    async comments({ orgId, id }, limit) {
      const rows = await db
        .selectFrom("item_comments")
        .select("entry")
        .where("org_id", "=", orgId)
        .where("item_id", "=", id)
        .orderBy("seq", "desc")
        .limit(limit)
        .execute();
      return rows.reverse().map(({ entry }) => JSON.parse(entry));
    },

    blockers: (item) => linked(item, "item_id"),
    successors: (item) => linked(item, "blocker_id"),

    async upstream({ orgId, id }) {
      // A cross join keeps SQLite to this order, which follows the index from each item found.
      const { rows } = await sql<{ item_id: string; blocker_id: string }>`
        with recursive reached (item_id, blocker_id) as (
          select item_id, blocker_id from item_dependencies where org_id = ${orgId} and item_id = ${id}
          union
          select further.item_id, further.blocker_id from reached cross join item_dependencies as further
          where further.org_id = ${orgId} and further.item_id = reached.blocker_id)
        select item_id, blocker_id from reached`.execute(db);
      return rows.map((row) => ({ id: row.item_id, on: row.blocker_id }));
    },

    runsOn: (item, limit) => summariesOn("runs", item, limit),
    plansOn: (item, limit) => summariesOn("plans", item, limit),

    async handoff(runId, task) {
      const row = await db
        .selectFrom("handoffs")
        .select("entry")
        .where("run_id", "=", runId)
        .where("task", "=", task)
        .executeTakeFirst();
      return row && JSON.parse(row.entry);
    },

    async handoffsFrom({ orgId, id }, limit) {
      const rows = await db
        .selectFrom("handoffs")
        .select("entry")
        .where("org_id", "=", orgId)
        .where("from_item_id", "=", id)
        .orderBy("created_at", "desc")
        .limit(limit)
        .execute();
      return rows.map(({ entry }) => JSON.parse(entry));
    },

    async nextNumber(orgId, key, count = 1) {
      const { last } = await db
        .insertInto("item_numbers")
        .values({ org_id: orgId, key, last: count })
        .onConflict((conflict) =>
          conflict.columns(["org_id", "key"]).doUpdateSet({ last: sql`item_numbers.last + ${count}` }),
        )
        .returning("last")
        .executeTakeFirstOrThrow();
      return last - count + 1;
    },

    async makeRoom({ projectId, board, status }, before) {
      const inColumn = sql<boolean>`project_id = ${projectId} and board = ${board} and status = ${status}`;
      let above = db.selectFrom("items").select("position").where(inColumn);
      if (before !== undefined) above = above.where("position", "<", before);
      const previous = (await above.orderBy("position", "desc").limit(1).executeTakeFirst())?.position;
      if (before === undefined) return (previous ?? 0) + POSITION_GAP;
      if (previous === undefined) return before - POSITION_GAP;
      if (before - previous > 1) return Math.floor((previous + before) / 2);
      await db
        .updateTable("items")
        .set((eb) => ({ position: eb("position", "+", 2 * POSITION_GAP) }))
        .where(inColumn)
        .where("position", ">=", before)
        .execute();
      return previous + POSITION_GAP;
    },

    replace: rewrite,

    async remove(item) {
      const { orgId, id } = item;
      await rewrite(item);
      await db.deleteFrom("item_comments").where("org_id", "=", orgId).where("item_id", "=", id).execute();
      for (const end of ["item_id", "blocker_id"] as const) {
        await db.deleteFrom("item_dependencies").where("org_id", "=", orgId).where(end, "=", id).execute();
      }
    },

    async removeDependency({ orgId, id }, on) {
      await db
        .deleteFrom("item_dependencies")
        .where("org_id", "=", orgId)
        .where("item_id", "=", id)
        .where("blocker_id", "=", on)
        .execute();
    },

    async saveHandoff({ orgId, projectId }, handoff) {
      const { runId, task, fromItemId = null, at } = handoff;
      const changing = { created_at: at, entry: JSON.stringify(handoff) };
      await db
        .insertInto("handoffs")
        .values({ org_id: orgId, project_id: projectId, run_id: runId, task, from_item_id: fromItemId, ...changing })
        .onConflict((conflict) => conflict.columns(["run_id", "task"]).doUpdateSet(changing))
        .execute();
    },
  };
}
