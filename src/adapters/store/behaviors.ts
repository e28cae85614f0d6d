import type { Generated } from "kysely";
import type { BehaviorStatus } from "../../domain/behaviors.ts";
import type { BehaviorScope, BehaviorStore } from "../../domain/ports/behaviors-store.ts";
import { required, scoped } from "./columns.ts";
import type { Database, Dialect } from "./dialect.ts";
import { prepared } from "./prepared.ts";

/** The `project_id` of a behavior that belongs to the whole org. */
const WHOLE_ORG = "";
/** How a behavior comes to an agent: not at all, by matching words, or also by its conditions alone. */
const REACH = { none: 0, words: 1, standing: 2 };

type Scoped = { org_id: string; project_id: string };
type RunLink = Scoped & { run_id: string; behavior_id: string; body: string };
type VersionRow = Scoped & { behavior_id: string; version: number; body: string };
type BehaviorRow = Scoped & {
  id: string;
  name: string;
  status: BehaviorStatus;
  reach: number;
  conditions: string;
  body: string;
};

export interface BehaviorTables {
  behaviors: BehaviorRow & { position: Generated<number>; served: string };
  behavior_versions: VersionRow;
  behavior_uses: RunLink;
  behavior_proposals: RunLink;
}

const LINK_TABLES = ["behavior_uses", "behavior_proposals"] as const;
type LinkTable = (typeof LINK_TABLES)[number];

export async function createBehaviorTables(db: Database, dialect: Dialect): Promise<void> {
  const { schema } = db;
  await scoped(dialect.withCounter(schema.createTable("behaviors"), "position"))
    .addColumn("id", "text", (column) => required(column).unique())
    .addColumn("name", "text", required)
    .addColumn("status", "text", required)
    .addColumn("reach", "integer", required)
    .addColumn("conditions", "text", required)
    .addColumn("body", "text", required)
    .addColumn("served", "text", required)
    .addUniqueConstraint("behaviors_by_name", ["org_id", "project_id", "name"])
    .execute();
  for (const columns of [["reach"], ["status", "position"], ["position"]]) {
    const index = schema.createIndex(`behaviors_by_${columns[0]}`).on("behaviors");
    await index.columns(["org_id", "project_id", ...columns]).execute();
  }
  await scoped(schema.createTable("behavior_versions"))
    .addColumn("behavior_id", "text", required)
    .addColumn("version", "integer", required)
    .addColumn("body", "text", required)
    .addPrimaryKeyConstraint("behavior_versions_key", ["behavior_id", "version"])
    .execute();
  for (const table of LINK_TABLES) {
    await scoped(schema.createTable(table))
      .addColumn("run_id", "text", required)
      .addColumn("behavior_id", "text", required)
      .addColumn("body", "text", required)
      .addPrimaryKeyConstraint(`${table}_key`, ["run_id", "behavior_id"])
      .execute();
    await schema.createIndex(`${table}_by_behavior`).on(table).column("behavior_id").execute();
  }
}

const selectById = prepared((db, { id }: { id: string }) =>
  db.selectFrom("behaviors").select("body").where("id", "=", id),
);

const selectByName = prepared((db, { orgId, projectId, name }: BehaviorScope & { name: string }) =>
  db
    .selectFrom("behaviors")
    .select("body")
    .where("org_id", "=", orgId)
    .where("project_id", "=", projectId)
    .where("name", "=", name),
);

const selectVersion = prepared((db, { id, version }: { id: string; version: number }) =>
  db.selectFrom("behavior_versions").select("body").where("behavior_id", "=", id).where("version", "=", version),
);

const selectVersions = prepared((db, { id }: { id: string }) =>
  db.selectFrom("behavior_versions").select("body").where("behavior_id", "=", id).orderBy("version"),
);

const selectServed = prepared((db, { id }: { id: string }) =>
  db.selectFrom("behaviors").select("served as body").where("id", "=", id),
);

const selectReaching = prepared(
  (db, { orgId, projectId, reach, limit }: BehaviorScope & { reach: number; limit: number }) =>
    db
      .selectFrom("behaviors")
      .select(["id", "conditions"])
      .where("org_id", "=", orgId)
      .where("project_id", "in", [WHOLE_ORG, projectId])
      .where("reach", ">=", reach)
      .limit(limit),
);

const upsertBehavior = prepared((db, row: BehaviorRow) => {
  const { id, org_id, project_id, name, status, reach, conditions, body } = row;
  return db
    .insertInto("behaviors")
    .values({ id, org_id, project_id, name, status, reach, conditions, body, served: "[]" })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ status, reach, conditions, body }));
});

const upsertVersion = prepared((db, { org_id, project_id, behavior_id, version, body }: VersionRow) =>
  db
    .insertInto("behavior_versions")
    .values({ org_id, project_id, behavior_id, version, body })
    .onConflict((conflict) => conflict.columns(["behavior_id", "version"]).doUpdateSet({ body })),
);

function bodies<Body>(rows: readonly { body: string }[]): Body[] {
  return rows.map(({ body }) => JSON.parse(body));
}

async function first<Body>(result: Promise<{ rows: { body: string }[] }>): Promise<Body | undefined> {
  return bodies<Body>((await result).rows)[0];
}

export function behaviorStore(db: Database): BehaviorStore {
  async function links<Body>(table: LinkTable, by: "run" | "behavior", id: string): Promise<Body[]> {
    return bodies(await db.selectFrom(table).select("body").where(`${by}_id`, "=", id).execute());
  }

  async function addLink(
    table: LinkTable,
    { orgId, projectId }: BehaviorScope,
    link: { runId: string; behaviorId: string },
  ): Promise<void> {
    const keys = { org_id: orgId, project_id: projectId, run_id: link.runId, behavior_id: link.behaviorId };
    await db
      .insertInto(table)
      .values({ ...keys, body: JSON.stringify(link) })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  return {
    get: (id) => first(selectById(db, { id })),
    named: (orgId, projectId, name) => first(selectByName(db, { orgId, projectId: projectId ?? WHOLE_ORG, name })),
    version: (id, version) => first(selectVersion(db, { id, version })),
    versions: async (id) => bodies((await selectVersions(db, { id })).rows),
    served: async (id) => (await first<string[]>(selectServed(db, { id }))) ?? [],
    uses: (by, id) => links("behavior_uses", by, id),
    proposals: (by, id) => links("behavior_proposals", by, id),

    async list({ orgId, projectId, status, limit }) {
      let query = db
        .selectFrom("behaviors")
        .select("body")
        .where("org_id", "=", orgId)
        .where("project_id", "in", [WHOLE_ORG, projectId]);
      if (status) query = query.where("status", "=", status);
      return bodies(await query.orderBy("position", "desc").limit(limit).execute());
    },

    async anyApproved({ orgId, projectId }) {
      return (await selectReaching(db, { orgId, projectId, reach: REACH.words, limit: 1 })).rows.length > 0;
    },

    async standing({ orgId, projectId }) {
      const { rows } = await selectReaching(db, { orgId, projectId, reach: REACH.standing, limit: 2 ** 31 - 1 });
      return rows.map(({ id, conditions }) => ({ id, conditions: JSON.parse(conditions) }));
    },

    async save(behavior, standing) {
      const { id, orgId, projectId, name, status, approvedVersion } = behavior;
      const reachOnceApproved = standing ? REACH.standing : REACH.words;
      await upsertBehavior(db, {
        id,
        org_id: orgId,
        project_id: projectId ?? WHOLE_ORG,
        name,
        status,
        reach: approvedVersion === null ? REACH.none : reachOnceApproved,
        conditions: JSON.stringify(standing ?? {}),
        body: JSON.stringify(behavior),
      });
    },

    async saveVersion({ id, orgId, projectId }, version) {
      const keys = { org_id: orgId, project_id: projectId ?? WHOLE_ORG, behavior_id: id, version: version.version };
      await upsertVersion(db, { ...keys, body: JSON.stringify(version) });
    },

    async saveServed(id, requests) {
      const served = JSON.stringify(requests);
      await db.updateTable("behaviors").set({ served }).where("id", "=", id).execute();
    },

    addUse: (scope, use) => addLink("behavior_uses", scope, use),
    addProposal: (scope, proposal) => addLink("behavior_proposals", scope, proposal),
  };
}
