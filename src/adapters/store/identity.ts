import type { IdentityStore } from "../../domain/ports/identity-store.ts";
import { key, required } from "./columns.ts";
import type { Database } from "./dialect.ts";
import { prepared } from "./prepared.ts";

export interface IdentityTables {
  orgs: { id: string; created_at: number; entry: string };
  /** A removed member keeps their row, with an empty role. */
  members: { org_id: string; id: string; role: string; entry: string };
  credentials: {
    id: string;
    hash: string;
    org_id: string;
    member_id: string;
    kind: string;
    created_at: number;
    expires_at: number;
    entry: string;
  };
}

export async function createIdentityTables(db: Database): Promise<void> {
  await db.schema
    .createTable("orgs")
    .addColumn("id", "text", key)
    .addColumn("created_at", "bigint", required)
    .addColumn("entry", "text", required)
    .execute();
  await db.schema
    .createTable("members")
    .addColumn("org_id", "text", required)
    .addColumn("id", "text", required)
    .addColumn("role", "text", required)
    .addColumn("entry", "text", required)
    .addPrimaryKeyConstraint("members_key", ["org_id", "id"])
    .execute();
  await db.schema
    .createTable("credentials")
    .addColumn("id", "text", key)
    .addColumn("hash", "text", (column) => required(column).unique())
    .addColumn("org_id", "text", required)
    .addColumn("member_id", "text", required)
    .addColumn("kind", "text", required)
    .addColumn("created_at", "bigint", required)
    .addColumn("expires_at", "bigint", required)
    .addColumn("entry", "text", required)
    .execute();
  await db.schema.createIndex("credentials_by_member").on("credentials").columns(["org_id", "member_id"]).execute();
  await db.schema.createIndex("credentials_by_expiry").on("credentials").column("expires_at").execute();
}

// Every request to a server asks this.
const selectHolder = prepared((db, { hash }: { hash: string }) =>
  db
    .selectFrom("credentials")
    .leftJoin("members", (join) =>
      join.onRef("members.org_id", "=", "credentials.org_id").onRef("members.id", "=", "credentials.member_id"),
    )
    .select(["credentials.entry as credential", "members.entry as member"])
    .where("credentials.hash", "=", hash),
);

async function entries<Entry>(query: { execute(): Promise<{ entry: string }[]> }): Promise<Entry[]> {
  return (await query.execute()).map(({ entry }) => JSON.parse(entry));
}

async function first<Entry>(query: Parameters<typeof entries>[0]): Promise<Entry | undefined> {
  return (await entries<Entry>(query))[0];
}

export function identityStore(db: Database): IdentityStore {
  const membersOf = (orgId: string) => db.selectFrom("members").select(["id", "entry"]).where("org_id", "=", orgId);
  const credentials = () => db.selectFrom("credentials").select("entry");

  return {
    org: (id) => first(db.selectFrom("orgs").select("entry").where("id", "=", id)),
    orgs: (limit) => entries(db.selectFrom("orgs").select("entry").orderBy("created_at", "desc").limit(limit)),
    member: (orgId, id) => first(membersOf(orgId).where("id", "=", id)),
    members: (orgId, limit) => entries(membersOf(orgId).where("role", "!=", "").orderBy("id").limit(limit)),
    owners: async (orgId) => (await membersOf(orgId).where("role", "=", "owner").execute()).map(({ id }) => id),
    credential: (orgId, id) => first(credentials().where("org_id", "=", orgId).where("id", "=", id)),

    async holder(hash) {
      const [row] = (await selectHolder(db, { hash })).rows;
      return row && { credential: JSON.parse(row.credential), member: row.member ? JSON.parse(row.member) : undefined };
    },

    credentials({ orgId, kind, member, liveAt, limit }) {
      let query = credentials().where("expires_at", ">", liveAt).orderBy("created_at", "desc");
      if (orgId !== undefined) query = query.where("org_id", "=", orgId);
      if (kind !== undefined) query = query.where("kind", "=", kind);
      if (member !== undefined) query = query.where("member_id", "=", member);
      return entries(limit === undefined ? query : query.limit(limit));
    },

    async saveOrg(org) {
      const entry = JSON.stringify(org);
      await db
        .insertInto("orgs")
        .values({ id: org.id, created_at: org.createdAt, entry })
        .onConflict((conflict) => conflict.column("id").doUpdateSet({ entry }))
        .execute();
    },

    async saveMember(member) {
      const changing = { role: member.removed ? "" : member.role, entry: JSON.stringify(member) };
      await db
        .insertInto("members")
        .values({ org_id: member.orgId, id: member.id, ...changing })
        .onConflict((conflict) => conflict.columns(["org_id", "id"]).doUpdateSet(changing))
        .execute();
    },

    async addCredential(hash, credential) {
      const { id, orgId, member, kind, createdAt, expiresAt } = credential;
      const times = { created_at: createdAt, expires_at: expiresAt };
      await db
        .insertInto("credentials")
        .values({ id, hash, org_id: orgId, member_id: member, kind, ...times, entry: JSON.stringify(credential) })
        .execute();
    },

    async removeCredential(id) {
      return (await db.deleteFrom("credentials").where("id", "=", id).executeTakeFirst()).numDeletedRows > 0;
    },

    async removeExpired(now) {
      await db.deleteFrom("credentials").where("expires_at", "<=", now).execute();
    },
  };
}
