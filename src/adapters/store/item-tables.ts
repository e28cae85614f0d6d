import { type Generated, sql } from "kysely";
import type { ItemStatus, Priority } from "../../domain/items.ts";
import { key, required, scoped } from "./columns.ts";
import type { Database, Dialect } from "./dialect.ts";

type InProject = { org_id: string; project_id: string };

/**
 * `entry` is the thing as JSON, and the other columns are what is looked up by. A deleted item keeps an
 * empty row. `item_terms` is the index of every filter, and `handoffs` has one row for each task's verdict.
 */
export interface ItemTables {
  projects: {
    id: string;
    org_id: string;
    lower_name: string;
    key: string;
    archived: number;
    created_at: number;
    entry: string;
  };
  item_numbers: { org_id: string; key: string; last: number };
  items: InProject & {
    seq: Generated<number>;
    id: string;
    board: string;
    status: ItemStatus | "deleted";
    position: number;
    priority: Priority;
    ready: number;
    entry: string;
  };
  item_terms: { org_id: string; term: string; seq: number };
  item_dependencies: { org_id: string; item_id: string; blocker_id: string };
  item_comments: { seq: Generated<number>; org_id: string; item_id: string; entry: string };
  item_imports: InProject & { external_id: string; entry: string };
  handoffs: InProject & {
    run_id: string;
    task: string;
    from_item_id: string | null;
    created_at: number;
    entry: string;
  };
}

async function createProjects(db: Database): Promise<void> {
  await db.schema
    .createTable("projects")
    .addColumn("id", "text", key)
    .addColumn("org_id", "text", required)
    .addColumn("lower_name", "text", required)
    .addColumn("key", "text", required)
    .addColumn("archived", "integer", required)
    .addColumn("created_at", "bigint", required)
    .addColumn("entry", "text", required)
    .addUniqueConstraint("projects_by_name", ["org_id", "lower_name"])
    .addUniqueConstraint("projects_by_key", ["org_id", "key"])
    .execute();
  await db.schema
    .createTable("item_numbers")
    .addColumn("org_id", "text", required)
    .addColumn("key", "text", required)
    .addColumn("last", "bigint", required)
    .addPrimaryKeyConstraint("item_numbers_key", ["org_id", "key"])
    .execute();
}

async function createLinks(db: Database, dialect: Dialect): Promise<void> {
  await db.schema
    .createTable("item_dependencies")
    .addColumn("org_id", "text", required)
    .addColumn("item_id", "text", required)
    .addColumn("blocker_id", "text", required)
    .addPrimaryKeyConstraint("item_dependencies_key", ["org_id", "item_id", "blocker_id"])
    .execute();
  await sql`create index item_successors on item_dependencies (org_id, blocker_id, item_id)`.execute(db);

  await dialect
    .withCounter(db.schema.createTable("item_comments"), "seq")
    .addColumn("org_id", "text", required)
    .addColumn("item_id", "text", required)
    .addColumn("entry", "text", required)
    .execute();
  await sql`create index comments_by_item on item_comments (org_id, item_id, seq)`.execute(db);

  await scoped(db.schema.createTable("handoffs"))
    .addColumn("run_id", "text", required)
    .addColumn("task", "text", required)
    .addColumn("from_item_id", "text")
    .addColumn("created_at", "bigint", required)
    .addColumn("entry", "text", required)
    .addPrimaryKeyConstraint("handoffs_key", ["run_id", "task"])
    .execute();
  await sql`create index handoffs_by_item on handoffs (org_id, from_item_id, created_at)`.execute(db);

  // With the org and the age, or the planner would sooner walk all of an org's rows in order.
  for (const table of ["runs", "plans"]) {
    await sql`create index ${sql.id(`${table}_of_item`)} on ${sql.table(table)} (org_id, work_item_id, created_at)
      where work_item_id is not null`.execute(db);
  }
}

export async function createItemTables(db: Database, dialect: Dialect): Promise<void> {
  await createProjects(db);
  await scoped(dialect.withCounter(db.schema.createTable("items"), "seq"))
    .addColumn("id", "text", required)
    .addColumn("board", "text", required)
    .addColumn("status", "text", required)
    .addColumn("position", "bigint", required)
    .addColumn("priority", "text", required)
    .addColumn("ready", "integer", required)
    .addColumn("entry", "text", required)
    .addUniqueConstraint("items_by_id", ["org_id", "id"])
    .execute();
  // It covers the filters that most items pass, so that a board counts them without reading a row.
  await sql`create index items_by_column on items (project_id, board, status, position, ready, priority)`.execute(db);
  await db.schema
    .createTable("item_terms")
    .addColumn("org_id", "text", required)
    .addColumn("term", "text", required)
    .addColumn("seq", "bigint", required)
    .addPrimaryKeyConstraint("item_terms_key", ["org_id", "term", "seq"])
    .execute();
  await scoped(db.schema.createTable("item_imports"))
    .addColumn("external_id", "text", required)
    .addColumn("entry", "text", required)
    .addPrimaryKeyConstraint("item_imports_key", ["org_id", "project_id", "external_id"])
    .execute();
  await createLinks(db, dialect);
}
