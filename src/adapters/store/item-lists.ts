import { sql } from "kysely";
import { isActive, RUN_STATUSES } from "../../domain/execution-control.ts";
import { ITEM_STATUSES, type WorkItem } from "../../domain/items.ts";
import type { ItemFilter, ItemLists, ListedItem } from "../../domain/ports/items-store.ts";
import type { Database } from "./dialect.ts";
import { EVERY_ITEM, termsOfFilter } from "./item-terms.ts";
import { prepared } from "./prepared.ts";

/** Enough to tell a rare term from a common one, and quick to count. */
const MAX_COUNTED = 20_000;

const ACTIVE = sql.join(RUN_STATUSES.filter(isActive).map((status) => sql.lit(status)));
/** A retried run is older than the latest, but it is the one to show. */
export const ACTIVE_FIRST = sql`case when runs.status in (${ACTIVE}) then 0 else 1 end, runs.created_at desc`;

const SHOWN_RUN = sql<string | null>`(
  select summary from runs
  where runs.org_id = items.org_id and runs.work_item_id = items.id and runs.project_id = items.project_id
  order by ${ACTIVE_FIRST} limit 1)`.as("run");

const LISTED = ["items.entry", "items.position", SHOWN_RUN] as const;

const countTerm = prepared((db, { orgId, term, most }: { orgId: string; term: string; most: number }) =>
  db
    .selectFrom(
      db
        .selectFrom("item_terms")
        .select("seq")
        .where("org_id", "=", orgId)
        .where("term", "=", term)
        .limit(most)
        .as("found"),
    )
    .select(({ fn }) => fn.countAll<number>().as("count")),
);

export function toItem({ entry, position }: { entry: string; position: number }): WorkItem {
  return { ...JSON.parse(entry), position };
}

function toListed(row: { entry: string; position: number; run: string | null }): ListedItem {
  return { item: toItem(row), run: row.run === null ? null : JSON.parse(row.run) };
}

export function itemLists(db: Database): ItemLists {
  async function rarestFirst(filter: ItemFilter): Promise<string[]> {
    const terms = termsOfFilter(filter);
    if (terms.length < 2) return terms;
    const ordered: string[] = [];
    let most = MAX_COUNTED;
    for (const term of terms) {
      const count = (await countTerm(db, { orgId: filter.orgId, term, most })).rows[0]?.count ?? 0;
      if (count < most) ordered.unshift(term);
      else ordered.push(term);
      most = count;
    }
    return ordered;
  }

  /** Walks the first term's items and probes for the other terms. */
  function holding(orgId: string, first: string, others: readonly string[]) {
    return others.reduce(
      (query, term) =>
        query.where(
          sql<boolean>`(select 1 from item_terms as other
            where other.org_id = ${orgId} and other.term = ${term} and other.seq = found.seq) is not null`,
        ),
      db
        .selectFrom("item_terms as found")
        .innerJoin("items", "items.seq", "found.seq")
        .where("found.org_id", "=", orgId)
        .where("found.term", "=", first),
    );
  }

  const wholeColumns: ItemLists["columns"] = async (filter, { after, limit }) => {
    const { projectId, board, status: only, priority, ready } = filter;
    const columns = [];
    for (const status of only ? [only] : ITEM_STATUSES) {
      let column = db
        .selectFrom("items")
        .where("items.project_id", "=", projectId)
        .where("board", "=", board)
        .where("items.status", "=", status);
      if (priority) column = column.where("priority", "=", priority);
      if (ready !== undefined) column = column.where("ready", "=", Number(ready));
      const { count } = await column.select(({ fn }) => fn.countAll<number>().as("count")).executeTakeFirstOrThrow();
      const rest = after ? column.where("position", ">", after.position) : column;
      const rows = await rest.select(LISTED).orderBy("position").limit(limit).execute();
      columns.push({ status, count, items: rows.map(toListed) });
    }
    return columns;
  };

  return {
    async list(filter, { after, limit }) {
      const { orgId, projectIds } = filter;
      const [first = EVERY_ITEM, ...others] = await rarestFirst(filter);
      let query = holding(orgId, first, others);
      // As an expression, so that the planner does not start from the projects' index and sort all that they hold.
      if (projectIds) query = query.where(sql`items.project_id || ''`, "in", ["", ...projectIds]);
      if (after) query = query.where("found.seq", "<", after.seq);
      return (await query.select(LISTED).orderBy("found.seq", "desc").limit(limit).execute()).map(toListed);
    },

    async columns(filter, page) {
      const { text, labels, assignee } = filter;
      const narrowed = termsOfFilter({ text, labels, assignee }).length > 0;
      const [first, ...others] = narrowed ? await rarestFirst(filter) : [];
      if (first === undefined) return wholeColumns(filter, page);

      const found = await holding(filter.orgId, first, others)
        .select(["items.seq", "items.status", "items.position"])
        .orderBy("items.position")
        .execute();
      const columns = [];
      for (const status of filter.status ? [filter.status] : ITEM_STATUSES) {
        const column = found.filter((row) => row.status === status);
        const shown = column
          .filter(({ position }) => !page.after || position > page.after.position)
          .slice(0, page.limit);
        const rows = await db
          .selectFrom("items")
          .select(LISTED)
          .where("seq", "in", [0, ...shown.map(({ seq }) => seq)])
          .orderBy("position")
          .execute();
        columns.push({ status, count: column.length, items: rows.map(toListed) });
      }
      return columns;
    },
  };
}
