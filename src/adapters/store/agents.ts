import type { Kysely, SelectQueryBuilder } from "kysely";
import type { AgentRecord } from "../../domain/agents.ts";
import type { AgentPlace, AgentStore, StoredAgent, WorkPlace } from "../../domain/ports/agents-store.ts";
import { key, required, scoped } from "./columns.ts";
import type { Database } from "./dialect.ts";
import { prepared } from "./prepared.ts";

export interface AgentTables {
  agents: {
    id: string;
    org_id: string;
    /** Empty for an org-wide agent. */
    project_id: string;
    name: string;
    /** Whether other projects may use it. The record says which. */
    assigned: number;
    latest_version: number;
    published_version: number | null;
    updated_at: number;
    record: string;
  };
  agent_versions: { agent_id: string; org_id: string; version: number; body: string };
  accepted_routes: { org_id: string; project_id: string; work: string; agent: string; requests: string };
}

export async function createAgentTables(db: Database): Promise<void> {
  await scoped(db.schema.createTable("agents").addColumn("id", "text", key))
    .addColumn("name", "text", required)
    .addColumn("assigned", "integer", required)
    .addColumn("latest_version", "integer", required)
    .addColumn("published_version", "integer")
    .addColumn("updated_at", "bigint", required)
    .addColumn("record", "text", required)
    .execute();
  await db.schema.createIndex("agents_by_name").on("agents").columns(["org_id", "name"]).execute();
  await db.schema
    .createTable("agent_versions")
    .addColumn("agent_id", "text", required)
    .addColumn("org_id", "text", required)
    .addColumn("version", "integer", required)
    .addColumn("body", "text", required)
    .addPrimaryKeyConstraint("agent_versions_key", ["agent_id", "version"])
    .execute();
  await scoped(db.schema.createTable("accepted_routes"))
    .addColumn("work", "text", required)
    .addColumn("agent", "text", required)
    .addColumn("requests", "text", required)
    .addPrimaryKeyConstraint("accepted_routes_key", ["org_id", "project_id", "work", "agent"])
    .execute();
}

interface Row {
  record: string;
  body: string;
}

function agentsAt(
  db: Database,
  { orgId, projectId }: AgentPlace,
  version: "published_version" | "latest_version",
): SelectQueryBuilder<Database extends Kysely<infer Tables> ? Tables : never, "agents" | "agent_versions", Row> {
  return db
    .selectFrom("agents")
    .innerJoin("agent_versions", (join) => join.onRef("agent_id", "=", "id").onRef("version", "=", version))
    .select(["record", "body"])
    .where("agents.org_id", "=", orgId)
    .where((eb) => eb.or([eb("project_id", "=", projectId), eb("project_id", "=", ""), eb("assigned", "=", 1)]));
}

const selectPublished = prepared((db, place: AgentPlace) => agentsAt(db, place, "published_version"));
const selectAccepted = prepared((db, { orgId, projectId, work }: WorkPlace) =>
  db
    .selectFrom("accepted_routes")
    .select("agent")
    .where("org_id", "=", orgId)
    .where("project_id", "=", projectId)
    .where("work", "=", work),
);

function presentIn(projectId: string, rows: readonly Row[]): StoredAgent[] {
  return rows.flatMap((row) => {
    const record: AgentRecord = JSON.parse(row.record);
    const isHere = (record.projectId ?? projectId) === projectId || record.assignedTo.includes(projectId);
    return isHere ? [{ record, definition: JSON.parse(row.body).definition }] : [];
  });
}

export function agentStore(db: Database): AgentStore {
  return {
    published: async (place) => presentIn(place.projectId, (await selectPublished(db, place)).rows),

    async latest(place, name) {
      const all = agentsAt(db, place, "latest_version").orderBy("updated_at", "desc").orderBy("name");
      return presentIn(place.projectId, await (name === undefined ? all : all.where("name", "=", name)).execute());
    },

    async versions(id) {
      const query = db.selectFrom("agent_versions").select("body").where("agent_id", "=", id).orderBy("version");
      return (await query.execute()).map(({ body }) => JSON.parse(body));
    },

    acceptedAgents: async (place) => (await selectAccepted(db, place)).rows.map(({ agent }) => agent),

    async acceptedRequests({ orgId, projectId, work }, agent) {
      const row = await db
        .selectFrom("accepted_routes")
        .select("requests")
        .where((eb) => eb.and({ org_id: orgId, project_id: projectId, work, agent }))
        .executeTakeFirst();
      return row ? JSON.parse(row.requests) : [];
    },

    async save(record) {
      const columns = {
        project_id: record.projectId ?? "",
        assigned: Number(record.assignedTo.length > 0),
        latest_version: record.latestVersion,
        published_version: record.publishedVersion,
        updated_at: record.updatedAt,
        record: JSON.stringify(record),
      };
      await db
        .insertInto("agents")
        .values({ id: record.id, org_id: record.orgId, name: record.name, ...columns })
        .onConflict((conflict) => conflict.column("id").doUpdateSet(columns))
        .execute();
    },

    async addVersion({ id, orgId }, version) {
      await db
        .insertInto("agent_versions")
        .values({ agent_id: id, org_id: orgId, version: version.definition.version, body: JSON.stringify(version) })
        .execute();
    },

    async remove(id) {
      await db.deleteFrom("agent_versions").where("agent_id", "=", id).execute();
      await db.deleteFrom("agents").where("id", "=", id).execute();
    },

    async saveAcceptedRequests({ orgId, projectId, work }, agent, accepted) {
      const requests = JSON.stringify(accepted);
      await db
        .insertInto("accepted_routes")
        .values({ org_id: orgId, project_id: projectId, work, agent, requests })
        .onConflict((conflict) => conflict.columns(["org_id", "project_id", "work", "agent"]).doUpdateSet({ requests }))
        .execute();
    },
  };
}
