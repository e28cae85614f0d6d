import { type RawBuilder, sql } from "kysely";
import { isActive, RUN_STATUSES } from "../../domain/execution-control.ts";
import type { RetentionStore } from "../../domain/ports/operations-store.ts";
import type { RunWrites } from "../../domain/ports/store.ts";
import { filesNamedIn, PRUNED_TYPES, savesNamedIn } from "../../domain/pruning.ts";
import { key, required } from "./columns.ts";
import type { Database } from "./dialect.ts";
import type { Upkeep } from "./upkeep-dialects.ts";

/** The first two follow from the `run:prune` records, which alone count when the log is verified. */
export interface RetentionTables {
  pruned_runs: { run_id: string; org_id: string };
  pruned_blobs: { hash: string; run_id: string; org_id: string };
  /** A changed file is stored before the record that names it. Until then, this is all that shows it to be in use. */
  blob_puts: { hash: string; at: number };
}

export async function createRetentionTables(db: Database): Promise<void> {
  const { schema } = db;
  await schema
    .createTable("pruned_runs")
    .addColumn("run_id", "text", key)
    .addColumn("org_id", "text", required)
    .execute();
  await schema
    .createTable("pruned_blobs")
    .addColumn("hash", "text", required)
    .addColumn("run_id", "text", required)
    .addColumn("org_id", "text", required)
    .addPrimaryKeyConstraint("pruned_blobs_key", ["hash", "run_id"])
    .execute();
  await schema.createTable("blob_puts").addColumn("hash", "text", key).addColumn("at", "bigint", required).execute();
  // Partial, so that only a record with large content pays for it.
  await sql`create index events_by_blob on events (blob) where blob is not null`.execute(db);
}

export function notingPuts(db: Database, writes: RunWrites): RunWrites {
  return {
    ...writes,
    async putBlob(hash, bytes) {
      await writes.putBlob(hash, bytes);
      const at = Date.now();
      await db
        .insertInto("blob_puts")
        .values({ hash, at })
        .onConflict((conflict) => conflict.column("hash").doUpdateSet({ at }))
        .execute();
    },
  };
}

const PAGE = 200;
const ENDED = RUN_STATUSES.filter((status) => !isActive(status));

function* pagesOf<T>(all: readonly T[]): Generator<T[]> {
  for (let first = 0; first < all.length; first += PAGE) yield all.slice(first, first + PAGE);
}

export function retentionStore(db: Database, upkeep: Upkeep): RetentionStore {
  const size: RawBuilder<number> = sql`length(bytes)`;

  async function stillNeeded(stream: string, hashes: readonly string[]): Promise<string[]> {
    const needed = new Set(hashes);
    for (const page of pagesOf(hashes)) {
      const given = db.selectFrom("pruned_blobs").select("hash").where("run_id", "=", stream).where("hash", "in", page);
      for (const { hash } of await given.execute()) needed.delete(hash);
    }
    return [...needed];
  }

  const naming = (after: { stream: string; seq: number }) =>
    db
      .selectFrom("events")
      .select(["stream", "seq", "body", "blob"])
      .where(sql<boolean>`(stream, seq) > (${after.stream}, ${after.seq})`)
      .where((eb) =>
        eb.or([
          eb("body", "like", '%"blob":"%'),
          eb("body", "like", '%"changes":"%'),
          eb.and([eb("blob", "is not", null), eb("type", "not in", [...PRUNED_TYPES, "run:prune"])]),
        ]),
      )
      .orderBy("stream")
      .orderBy("seq")
      .limit(PAGE);

  async function textOf(hash: string | null): Promise<string> {
    const found = hash && (await db.selectFrom("blobs").select("bytes").where("hash", "=", hash).executeTakeFirst());
    return found ? Buffer.from(found.bytes).toString() : "";
  }

  return {
    async restingRuns(createdBefore, afterId, limit) {
      const rows = await db
        .selectFrom("runs")
        .select("summary")
        .where("id", ">", afterId)
        .where("created_at", "<", createdBefore)
        .where("status", "in", ENDED)
        .where("runnable", "=", 0)
        .where("lease_owner", "is", null)
        .where(sql<boolean>`not exists (select 1 from pruned_runs where run_id = runs.id)`)
        .orderBy("id")
        .limit(limit)
        .execute();
      return rows.map(({ summary }) => JSON.parse(summary));
    },

    async givenUp(afterHash, limit) {
      const rows = await db
        .selectFrom("blobs")
        .select("hash")
        .where("hash", ">", afterHash)
        .where(sql<boolean>`exists (select 1 from pruned_blobs where pruned_blobs.hash = blobs.hash)`)
        .orderBy("hash")
        .limit(limit)
        .execute();
      return rows.map(({ hash }) => hash);
    },

    wasGivenUp: async (hash) =>
      (await db.selectFrom("pruned_blobs").select("hash").where("hash", "=", hash).limit(1).execute()).length > 0,

    async namedBlobs() {
      const named = new Set<string>();
      for (let after: { stream: string; seq: number } | undefined = { stream: "", seq: 0 }; after; ) {
        const page: { stream: string; seq: number; body: string; blob: string | null }[] =
          await naming(after).execute();
        for (const { stream, body, blob } of page) {
          const saves = savesNamedIn(body);
          const files = filesNamedIn(body + (await Promise.all([blob, ...saves].map(textOf))).join(""));
          for (const hash of await stillNeeded(stream, [...saves, ...files])) named.add(hash);
        }
        after = page[PAGE - 1];
      }
      return named;
    },

    async bytesOf(hashes) {
      let total = 0;
      for (const page of pagesOf(hashes)) {
        const rows = await db.selectFrom("blobs").select(size.as("size")).where("hash", "in", page).execute();
        for (const row of rows) total += row.size;
      }
      return total;
    },

    async notePruned({ id, orgId }, blobs) {
      const run = { run_id: id, org_id: orgId };
      await db.insertInto("pruned_runs").values(run).execute();
      for (const page of pagesOf(blobs))
        await db
          .insertInto("pruned_blobs")
          .values(page.map((hash) => ({ hash, ...run })))
          .execute();
    },

    async deleteBlobs(hashes, putSince) {
      // A writer that finds a blob already there locks no row, so only this shows its commit to the check below.
      await upkeep.exclude(db, ["blobs"]);
      const deleted = await db
        .deleteFrom("blobs")
        .where("hash", "in", hashes)
        .where(
          sql<boolean>`not exists (select 1 from blob_puts where blob_puts.hash = blobs.hash and at >= ${putSince})`,
        )
        .where(
          sql<boolean>`not exists (select 1 from events where events.blob = blobs.hash and not exists
            (select 1 from pruned_blobs where pruned_blobs.hash = events.blob and run_id = events.stream))`,
        )
        .returning(size.as("size"))
        .execute();
      return { blobs: deleted.length, bytes: deleted.reduce((total, row) => total + row.size, 0) };
    },

    async forgetPutsBefore(at) {
      await db.deleteFrom("blob_puts").where("at", "<", at).execute();
    },
  };
}
