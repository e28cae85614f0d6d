import { fingerprint } from "../../domain/json.ts";
import type { PolicySlots, PolicyStore } from "../../domain/ports/policies-store.ts";
import { key, required, scoped } from "./columns.ts";
import type { Database } from "./dialect.ts";
import { prepared } from "./prepared.ts";

export interface PolicyTables {
  policies: {
    id: string;
    org_id: string;
    /** Empty unless the layer is a project. */
    project_id: string;
    slot: string;
    hash: string;
    updated_at: number;
    body: string;
  };
}

export async function createPolicyTables(db: Database): Promise<void> {
  await scoped(db.schema.createTable("policies").addColumn("id", "text", key))
    .addColumn("slot", "text", required)
    .addColumn("hash", "text", required)
    .addColumn("updated_at", "bigint", required)
    .addColumn("body", "text", required)
    .execute();
  await db.schema.createIndex("policies_by_slot").on("policies").columns(["org_id", "slot"]).unique().execute();
}

const selectVersions = prepared(
  (db, { orgId, org, user, project, conversation, agent }: PolicySlots & { orgId: string }) =>
    db
      .selectFrom("policies")
      .select(["id", "hash"])
      .where("org_id", "=", orgId)
      .where("slot", "in", [org, user, project, conversation, agent]),
);

export function policyStore(db: Database): PolicyStore {
  return {
    async get(id) {
      const row = await db.selectFrom("policies").select("body").where("id", "=", id).executeTakeFirst();
      return row && JSON.parse(row.body);
    },

    versions: async (orgId, slots) => (await selectVersions(db, { orgId, ...slots })).rows,

    async list({ orgId, projectIds, limit }) {
      let query = db.selectFrom("policies").select("body").where("org_id", "=", orgId);
      if (projectIds) query = query.where("project_id", "in", ["", ...projectIds]);
      const rows = await query.orderBy("updated_at", "desc").limit(limit).execute();
      return rows.map(({ body }) => JSON.parse(body));
    },

    async save(policy) {
      const { id, orgId, layer, target, rules, updatedAt } = policy;
      const version = { hash: fingerprint(rules), updated_at: updatedAt, body: JSON.stringify(policy) };
      await db
        .insertInto("policies")
        .values({
          id,
          org_id: orgId,
          project_id: layer === "project" ? target : "",
          slot: `${layer}:${target}`,
          ...version,
        })
        .onConflict((conflict) => conflict.column("id").doUpdateSet(version))
        .execute();
    },

    async remove(id) {
      return (await db.deleteFrom("policies").where("id", "=", id).executeTakeFirst()).numDeletedRows > 0;
    },
  };
}
