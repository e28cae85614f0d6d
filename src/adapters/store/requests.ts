import type { RequestKey, RequestStore } from "../../domain/ports/requests-store.ts";
import { required } from "./columns.ts";
import type { Database } from "./dialect.ts";

interface KeyRow {
  org_id: string;
  principal_id: string;
  request_key: string;
}

export interface RequestTables {
  keyed_requests: KeyRow & { fingerprint: string; answer: string | null; created_at: number };
}

export async function createRequestTables(db: Database): Promise<void> {
  await db.schema
    .createTable("keyed_requests")
    .addColumn("org_id", "text", required)
    .addColumn("principal_id", "text", required)
    .addColumn("request_key", "text", required)
    .addColumn("fingerprint", "text", required)
    .addColumn("created_at", "bigint", required)
    .addColumn("answer", "text")
    .addPrimaryKeyConstraint("keyed_requests_key", ["org_id", "principal_id", "request_key"])
    .execute();
  await db.schema.createIndex("keyed_requests_by_age").on("keyed_requests").column("created_at").execute();
}

function rowOf({ orgId, principalId, key }: RequestKey): KeyRow {
  return { org_id: orgId, principal_id: principalId, request_key: key };
}

export function requestStore(db: Database): RequestStore {
  return {
    get: (key) =>
      db
        .selectFrom("keyed_requests")
        .select(["fingerprint", "answer"])
        .where((where) => where.and(rowOf(key)))
        .executeTakeFirst(),

    async claim(key, fingerprint, at) {
      const made = await db
        .insertInto("keyed_requests")
        .values({ ...rowOf(key), fingerprint, answer: null, created_at: at })
        .onConflict((conflict) => conflict.doNothing())
        .returning("request_key")
        .executeTakeFirst();
      return made !== undefined;
    },

    async answer(key, answer) {
      await db
        .updateTable("keyed_requests")
        .set({ answer })
        .where((where) => where.and(rowOf(key)))
        .execute();
    },

    async release(key) {
      await db
        .deleteFrom("keyed_requests")
        .where((where) => where.and(rowOf(key)))
        .execute();
    },

    async forgetBefore(at) {
      await db.deleteFrom("keyed_requests").where("created_at", "<", at).execute();
    },
  };
}
