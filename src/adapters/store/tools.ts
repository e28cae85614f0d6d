import type { ServerKey, ToolStore } from "../../domain/ports/tools-store.ts";
import { required, scoped } from "./columns.ts";
import type { Database } from "./dialect.ts";

/** `project_id` is empty for a server that the whole org shares. */
interface ServerRow {
  org_id: string;
  project_id: string;
  server: string;
}

export interface ToolTables {
  mcp_servers: ServerRow & { body: string };
  mcp_tools: ServerRow & { name: string; offered: number; body: string };
}

export async function createToolTables(db: Database): Promise<void> {
  await scoped(db.schema.createTable("mcp_servers"))
    .addColumn("server", "text", required)
    .addColumn("body", "text", required)
    .addPrimaryKeyConstraint("mcp_servers_key", ["org_id", "project_id", "server"])
    .execute();
  await scoped(db.schema.createTable("mcp_tools"))
    .addColumn("server", "text", required)
    .addColumn("name", "text", required)
    .addColumn("offered", "integer", required)
    .addColumn("body", "text", required)
    .addPrimaryKeyConstraint("mcp_tools_key", ["org_id", "project_id", "server", "name"])
    .execute();
  await db.schema.createIndex("mcp_tools_by_name").on("mcp_tools").columns(["org_id", "name"]).execute();
}

function rowOf({ orgId, projectId, server }: ServerKey): ServerRow {
  return { org_id: orgId, project_id: projectId ?? "", server };
}

export function toolStore(db: Database): ToolStore {
  return {
    async server(key) {
      const row = await db
        .selectFrom("mcp_servers")
        .select("body")
        .where((where) => where.and(rowOf(key)))
        .executeTakeFirst();
      return row && JSON.parse(row.body);
    },

    async ofServer(key) {
      const rows = await db
        .selectFrom("mcp_tools")
        .select("body")
        .where((where) => where.and(rowOf(key)))
        .orderBy("name")
        .execute();
      return rows.map(({ body }) => JSON.parse(body));
    },

    async get(key, name) {
      const row = await db
        .selectFrom("mcp_tools")
        .select("body")
        .where((where) => where.and({ ...rowOf(key), name }))
        .executeTakeFirst();
      return row && JSON.parse(row.body);
    },

    async projectsWith(orgId, name) {
      const rows = await db
        .selectFrom("mcp_tools")
        .select("project_id")
        .where((where) => where.and({ org_id: orgId, name, offered: 1 }))
        .execute();
      return rows.map(({ project_id }) => project_id || null);
    },

    async putServer(key, server) {
      const body = JSON.stringify(server);
      await db
        .insertInto("mcp_servers")
        .values({ ...rowOf(key), body })
        .onConflict((conflict) => conflict.columns(["org_id", "project_id", "server"]).doUpdateSet({ body }))
        .execute();
    },

    async put(key, tool) {
      const values = { offered: Number(tool.offered), body: JSON.stringify(tool) };
      await db
        .insertInto("mcp_tools")
        .values({ ...rowOf(key), name: tool.name, ...values })
        .onConflict((conflict) => conflict.columns(["org_id", "project_id", "server", "name"]).doUpdateSet(values))
        .execute();
    },
  };
}
