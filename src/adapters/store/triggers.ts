import type { TriggerStore } from "../../domain/ports/triggers-store.ts";
import { key, required, scoped } from "./columns.ts";
import type { Database } from "./dialect.ts";

interface Scoped {
  org_id: string;
  project_id: string;
}

export interface TriggerTables {
  /** Schedules and inbound webhooks. */
  triggers: Scoped & { id: string; kind: string; created_at: number; entry: string };
  firings: Scoped & { trigger_id: string; seq: number; cause: string; outcome: string; entry: string };
}

export async function createTriggerTables(db: Database): Promise<void> {
  await scoped(db.schema.createTable("triggers").addColumn("id", "text", key))
    .addColumn("kind", "text", required)
    .addColumn("created_at", "bigint", required)
    .addColumn("entry", "text", required)
    .execute();
  await db.schema.createIndex("triggers_by_project").on("triggers").columns(["org_id", "kind", "project_id"]).execute();
  await scoped(db.schema.createTable("firings"))
    .addColumn("trigger_id", "text", required)
    .addColumn("seq", "integer", required)
    .addColumn("cause", "text", required)
    .addColumn("outcome", "text", required)
    .addColumn("entry", "text", required)
    .addPrimaryKeyConstraint("firings_key", ["trigger_id", "seq"])
    .execute();
  await db.schema.createIndex("firings_by_cause").on("firings").columns(["trigger_id", "cause"]).execute();
  await db.schema.createIndex("firings_by_outcome").on("firings").columns(["trigger_id", "outcome", "seq"]).execute();
}

async function entries<Entry>(query: { execute(): Promise<{ entry: string }[]> }): Promise<Entry[]> {
  return (await query.execute()).map(({ entry }) => JSON.parse(entry));
}

export function triggerStore(db: Database): TriggerStore {
  const jobs = () => db.selectFrom("triggers").select("entry");
  const firingsOf = (jobId: string) => db.selectFrom("firings").select("entry").where("trigger_id", "=", jobId);

  return {
    async job(id) {
      const row = await jobs().where("id", "=", id).executeTakeFirst();
      return row && JSON.parse(row.entry);
    },

    async jobs(kind, { orgId, projectIds, after, limit }) {
      if (projectIds?.length === 0) return [];
      let query = jobs().where("org_id", "=", orgId).where("kind", "=", kind);
      if (projectIds) query = query.where("project_id", "in", projectIds);
      if (after !== undefined) {
        const last = db.selectFrom("triggers").select("created_at").where("id", "=", after);
        query = query.where((eb) =>
          eb.or([eb("created_at", "<", last), eb.and([eb("created_at", "=", last), eb("id", "<", after)])]),
        );
      }
      return entries(query.orderBy("created_at", "desc").orderBy("id", "desc").limit(limit));
    },

    allJobs: () => entries(jobs()),

    firings(jobId, { outcomes, before, skip = 0, limit }) {
      let query = firingsOf(jobId);
      if (outcomes) query = query.where("outcome", "in", outcomes);
      if (before !== undefined) query = query.where("seq", "<", before);
      return entries(query.orderBy("seq", "desc").limit(limit).offset(skip));
    },

    async hasStarted(jobId, cause) {
      const started = firingsOf(jobId).where("cause", "=", cause).where("outcome", "=", "started");
      return (await started.executeTakeFirst()) !== undefined;
    },

    async saveJob(job) {
      const { id, kind, orgId, projectId, createdAt } = job;
      const entry = JSON.stringify(job);
      await db
        .insertInto("triggers")
        .values({ id, kind, org_id: orgId, project_id: projectId, created_at: createdAt, entry })
        .onConflict((conflict) => conflict.column("id").doUpdateSet({ entry }))
        .execute();
    },

    async removeJob(id) {
      await db.deleteFrom("firings").where("trigger_id", "=", id).execute();
      await db.deleteFrom("triggers").where("id", "=", id).execute();
    },

    async addFiring({ id, orgId, projectId }, firing) {
      const { seq, key: cause, outcome } = firing;
      const entry = JSON.stringify(firing);
      await db
        .insertInto("firings")
        .values({ trigger_id: id, org_id: orgId, project_id: projectId, seq, cause, outcome, entry })
        .execute();
    },
  };
}
