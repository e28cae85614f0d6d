import type { AutomationStore } from "../../domain/ports/automations-store.ts";
import { key, required, scoped } from "./columns.ts";
import type { Database } from "./dialect.ts";

interface Scoped {
  org_id: string;
  project_id: string;
}

export interface AutomationTables {
  automations: Scoped & { id: string; kind: string; created_at: number; entry: string };
  firings: Scoped & { automation_id: string; seq: number; cause: string; outcome: string; entry: string };
}

export async function createAutomationTables(db: Database): Promise<void> {
  await scoped(db.schema.createTable("automations").addColumn("id", "text", key))
    .addColumn("kind", "text", required)
    .addColumn("created_at", "bigint", required)
    .addColumn("entry", "text", required)
    .execute();
  await db.schema
    .createIndex("automations_by_project")
    .on("automations")
    .columns(["org_id", "kind", "project_id"])
    .execute();
  await scoped(db.schema.createTable("firings"))
    .addColumn("automation_id", "text", required)
    .addColumn("seq", "integer", required)
    .addColumn("cause", "text", required)
    .addColumn("outcome", "text", required)
    .addColumn("entry", "text", required)
    .addPrimaryKeyConstraint("firings_key", ["automation_id", "seq"])
    .execute();
  await db.schema.createIndex("firings_by_cause").on("firings").columns(["automation_id", "cause"]).execute();
  await db.schema
    .createIndex("firings_by_outcome")
    .on("firings")
    .columns(["automation_id", "outcome", "seq"])
    .execute();
}

async function entries<Entry>(query: { execute(): Promise<{ entry: string }[]> }): Promise<Entry[]> {
  return (await query.execute()).map(({ entry }) => JSON.parse(entry));
}

export function automationStore(db: Database): AutomationStore {
  const automations = () => db.selectFrom("automations").select("entry");
  const firingsOf = (automationId: string) =>
    db.selectFrom("firings").select("entry").where("automation_id", "=", automationId);

  return {
    async get(id) {
      const row = await automations().where("id", "=", id).executeTakeFirst();
      return row && JSON.parse(row.entry);
    },

    async list(kind, { orgId, projectIds, after, limit }) {
      if (projectIds?.length === 0) return [];
      let query = automations().where("org_id", "=", orgId).where("kind", "=", kind);
      if (projectIds) query = query.where("project_id", "in", projectIds);
      if (after !== undefined) {
        const last = db.selectFrom("automations").select("created_at").where("id", "=", after);
        query = query.where((eb) =>
          eb.or([eb("created_at", "<", last), eb.and([eb("created_at", "=", last), eb("id", "<", after)])]),
        );
      }
      return entries(query.orderBy("created_at", "desc").orderBy("id", "desc").limit(limit));
    },

    all: () => entries(automations()),

    firings(automationId, { outcomes, before, skip = 0, limit }) {
      let query = firingsOf(automationId);
      if (outcomes) query = query.where("outcome", "in", outcomes);
      if (before !== undefined) query = query.where("seq", "<", before);
      return entries(query.orderBy("seq", "desc").limit(limit).offset(skip));
    },

    async hasStarted(automationId, cause) {
      const started = firingsOf(automationId).where("cause", "=", cause).where("outcome", "=", "started");
      return (await started.executeTakeFirst()) !== undefined;
    },

    async save(automation) {
      const { id, kind, orgId, projectId, createdAt } = automation;
      const entry = JSON.stringify(automation);
      await db
        .insertInto("automations")
        .values({ id, kind, org_id: orgId, project_id: projectId, created_at: createdAt, entry })
        .onConflict((conflict) => conflict.column("id").doUpdateSet({ entry }))
        .execute();
    },

    async remove(id) {
      await db.deleteFrom("firings").where("automation_id", "=", id).execute();
      await db.deleteFrom("automations").where("id", "=", id).execute();
    },

    async addFiring({ id, orgId, projectId }, firing) {
      const { seq, key: cause, outcome } = firing;
      const entry = JSON.stringify(firing);
      await db
        .insertInto("firings")
        .values({ automation_id: id, org_id: orgId, project_id: projectId, seq, cause, outcome, entry })
        .execute();
    },
  };
}
