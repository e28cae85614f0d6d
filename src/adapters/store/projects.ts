import type { ProjectStore } from "../../domain/ports/items-store.ts";
import type { ProjectRecord } from "../../domain/projects.ts";
import type { Database } from "./dialect.ts";
import { prepared } from "./prepared.ts";

// Every start reads its project.
const selectProject = prepared((db, { orgId, id }: { orgId: string; id: string }) =>
  db.selectFrom("projects").select("entry").where("id", "=", id).where("org_id", "=", orgId),
);

export function projectStore(db: Database): ProjectStore {
  const inOrg = (orgId: string) => db.selectFrom("projects").select("entry").where("org_id", "=", orgId);
  const parsed = (row?: { entry: string }): ProjectRecord | undefined => row && JSON.parse(row.entry);

  return {
    project: async (orgId, id) => parsed((await selectProject(db, { orgId, id })).rows[0]),
    projectNamed: async (orgId, name) =>
      parsed(await inOrg(orgId).where("lower_name", "=", name.toLowerCase()).executeTakeFirst()),
    projectWithKey: async (orgId, key) => parsed(await inOrg(orgId).where("key", "=", key).executeTakeFirst()),

    async projects({ orgId, projectIds, archived, limit }) {
      let query = inOrg(orgId).where("archived", "=", Number(archived));
      if (projectIds) query = query.where("id", "in", ["", ...projectIds]);
      const rows = await query.orderBy("created_at", "desc").limit(limit).execute();
      return rows.map(({ entry }) => JSON.parse(entry));
    },

    async saveProject(project) {
      const { id, orgId, name, key, archived, createdAt } = project;
      const changing = {
        lower_name: name.toLowerCase(),
        key,
        archived: Number(archived),
        entry: JSON.stringify(project),
      };
      await db
        .insertInto("projects")
        .values({ id, org_id: orgId, created_at: createdAt, ...changing })
        .onConflict((conflict) => conflict.column("id").doUpdateSet(changing))
        .execute();
    },
  };
}
