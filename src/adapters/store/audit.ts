import { type InferResult, type Insertable, type RawBuilder, sql } from "kysely";
import type { AuditStore, SeqInStream, StoredRecord, StreamFacts } from "../../domain/ports/audit-store.ts";
import { key, required, scoped } from "./columns.ts";
import type { Database } from "./dialect.ts";
import { prepared, preparedWrite } from "./prepared.ts";

export interface AuditTables {
  signatures: {
    stream: string;
    org_id: string;
    project_id: string;
    seq: number;
    hash: string;
    held: number;
    public_key: string;
    signature: string;
  };
}

// Literal, since a partial index serves only a query that repeats its condition.
const IS_RULING = sql<boolean>`(type like '%:refuse%' or type like 'inbox:%' or type like '%:approve')`;

export async function createAuditTables(db: Database): Promise<void> {
  await scoped(db.schema.createTable("signatures").addColumn("stream", "text", key))
    .addColumn("seq", "bigint", required)
    .addColumn("hash", "text", required)
    .addColumn("held", "integer", required)
    .addColumn("public_key", "text", required)
    .addColumn("signature", "text", required)
    .execute();
  // The time alone keeps it small. Records of one instant are few, and are sorted as they are read.
  await sql`create index events_by_time on events (at)`.execute(db);
  await sql`create index rulings_by_time on events (at) where ${IS_RULING}`.execute(db);
}

const RECORD_COLUMNS = ["events.seq", "at", "type", "trust", "body", "blob", "events.hash"] as const;
const listedOrg = sql<string | null>`coalesce(runs.org_id, plans.org_id)`;

// One statement, so that a commit by another process cannot come between the head and its signature.
const factsQuery = (db: Database) =>
  db
    .selectFrom("streams")
    .leftJoin("signatures", "signatures.stream", "streams.id")
    .leftJoin("runs", "runs.id", "streams.id")
    .leftJoin("plans", "plans.id", "streams.id")
    .select([
      "streams.id as stream",
      "streams.org_id as orgId",
      "streams.project_id as projectId",
      "streams.seq",
      "streams.hash",
      sql<number>`(select coalesce(max(seq), 0) from events where events.stream = streams.id)`.as("lastSeq"),
      "lease_owner",
      "signatures.org_id as signed_org",
      "signatures.project_id as signed_project",
      listedOrg.as("listed_org"),
      sql<string | null>`coalesce(runs.project_id, plans.project_id)`.as("listed_project"),
      sql<number>`signatures.seq`.as("signed_seq"),
      sql<string>`signatures.hash`.as("signed_hash"),
      sql<string>`signatures.public_key`.as("public_key"),
      "signatures.held",
      "signatures.signature",
    ]);

function toFacts(row: InferResult<ReturnType<typeof factsQuery>>[number]): StreamFacts {
  const { stream, orgId, projectId, seq, hash, lastSeq, signature } = row;
  return {
    stream,
    orgId,
    projectId,
    seq,
    hash,
    lastSeq,
    leased: row.lease_owner !== null,
    misfiled:
      [row.listed_org, row.signed_org].some((other) => other !== null && other !== orgId) ||
      [row.listed_project, row.signed_project].some((other) => other !== null && other !== projectId),
    signed:
      signature === null
        ? null
        : { seq: row.signed_seq, hash: row.signed_hash, held: row.held !== 0, publicKey: row.public_key, signature },
  };
}

const selectFacts = prepared((db, { id }: { id: string }) => factsQuery(db).where("streams.id", "=", id));

const selectRecords = prepared((db, page: { stream: string; afterSeq: number; lastSeq: number; limit: number }) =>
  db
    .selectFrom("events")
    .select(RECORD_COLUMNS)
    .where("stream", "=", page.stream)
    .where("seq", ">", page.afterSeq)
    .where("seq", "<=", page.lastSeq)
    .orderBy("seq")
    .limit(page.limit),
);

const selectRecordAt = prepared((db, { stream, seq }: { stream: string; seq: number }) =>
  db
    .selectFrom("events")
    .innerJoin("streams", "streams.id", "events.stream")
    .select(["events.hash", "org_id as orgId"])
    .where("stream", "=", stream)
    .where("events.seq", "=", seq),
);

const PLACES_A_QUERY = 100;

/**
 * A query that joins `wanted (place, stream, seq)`, and gives its rows for each of many places. It always
 * has the same number of places, so that one statement serves: those left over are null, and match nothing.
 */
function forPlaces<Row>(
  select: RawBuilder<unknown>,
): (db: Database, places: readonly SeqInStream[]) => Promise<Row[][]> {
  const query = prepared((db, values: (string | number | null)[]) => {
    const rows = Array.from(
      { length: PLACES_A_QUERY },
      (_, n) => sql`(${sql.lit(n)}, cast(${values[2 * n]} as text), cast(${values[2 * n + 1]} as bigint))`,
    );
    const whole = sql<
      Row & { place: number }
    >`with wanted (place, stream, seq) as (values ${sql.join(rows)}) ${select}`;
    return { compile: () => whole.compile(db) };
  });
  return async (db, places) => {
    const found = places.map((): Row[] => []);
    for (let first = 0; first < places.length; first += PLACES_A_QUERY) {
      const some = Array.from({ length: PLACES_A_QUERY }, (_, n) => places[first + n]);
      const values = some.flatMap((place) => [place?.stream ?? null, place?.seq ?? null]);
      for (const { place, ...row } of (await query(db, values)).rows) found[first + place]?.push(row as Row);
    }
    return found;
  };
}

// A cross join keeps SQLite to this order of tables.
const selectRecordsAt = forPlaces<{ hash: string; orgId: string }>(sql`
  select place, events.hash, org_id as "orgId" from wanted cross join events cross join streams
  where events.stream = wanted.stream and events.seq = wanted.seq and streams.id = wanted.stream`);

const selectRecordsUpTo = forPlaces<StoredRecord>(sql`
  select place, ${sql.join(RECORD_COLUMNS.map((column) => sql.ref(column)))} from wanted cross join events
  where events.stream = wanted.stream and events.seq <= wanted.seq`);

const upsertSignature = preparedWrite((db, row: Insertable<AuditTables["signatures"]>) => {
  const { stream, org_id, project_id, seq, hash, held, public_key, signature } = row;
  const head = { seq, hash, held, public_key, signature };
  return db
    .insertInto("signatures")
    .values({ stream, org_id, project_id, ...head })
    .onConflict((conflict) => conflict.column("stream").doUpdateSet(head));
});

export function auditStore(db: Database): AuditStore {
  // A stream of the whole org has no project, and may speak of any: it is for those who see them all.
  const inProjects = (column: string, projectIds: readonly string[] | undefined) =>
    projectIds ? sql<boolean>`${sql.ref(column)} in (${sql.join([null, ...projectIds])})` : sql<boolean>`1 = 1`;

  return {
    stream: async (id) => (await selectFacts(db, { id })).rows.map(toFacts)[0],

    async streams({ orgId, projectIds }, afterId, limit) {
      const rows = await factsQuery(db)
        .where("streams.id", ">", afterId)
        .where(sql<boolean>`${orgId} in (streams.org_id, signatures.org_id, ${listedOrg})`)
        .where(inProjects("streams.project_id", projectIds))
        .orderBy("streams.id")
        .limit(limit)
        .execute();
      return rows.map(toFacts);
    },

    async missingStreams({ orgId, projectIds }, limit) {
      const { rows } = await sql<{ id: string }>`
        select id from (
          select stream as id, org_id, project_id from signatures
          union all select id, org_id, project_id from runs
          union all select id, org_id, project_id from plans
          union all select stream, ${orgId}, '' from events
            where not exists (select 1 from signatures where signatures.stream = events.stream) and seq = 1
        ) as named
        where org_id = ${orgId} and ${inProjects("project_id", projectIds)}
          and not exists (select 1 from streams where streams.id = named.id)
        group by id order by id limit ${limit}`.execute(db);
      return rows.map(({ id }) => id);
    },

    records: async (stream, afterSeq, lastSeq, limit) =>
      (await selectRecords(db, { stream, afterSeq, lastSeq, limit })).rows,

    recordAt: async (stream, seq) => (await selectRecordAt(db, { stream, seq })).rows[0],

    recordsAt: async (places) => (await selectRecordsAt(db, places)).map(([found]) => found),

    recordsUpTo: async (ends) => (await selectRecordsUpTo(db, ends)).map((rows) => rows.sort((a, b) => a.seq - b.seq)),

    pruning: (stream) =>
      db
        .selectFrom("events")
        .select(RECORD_COLUMNS)
        .where("stream", "=", stream)
        .where("type", "=", "run:prune")
        .orderBy("seq", "desc")
        .limit(1)
        .executeTakeFirst(),

    search({ orgId, projectIds, stream, type, typePatterns, rulings, mentions, since, until, before, limit }) {
      let query = db
        .selectFrom("events")
        .innerJoin("streams", "streams.id", "events.stream")
        .select([...RECORD_COLUMNS, "stream", "project_id as projectId"])
        .where("org_id", "=", orgId)
        .where(inProjects("project_id", projectIds));
      if (stream !== undefined) query = query.where("stream", "=", stream);
      if (type !== undefined)
        query = query.where(sql<boolean>`substr(type || ':', 1, ${type.length + 1}) = ${`${type}:`}`);
      if (typePatterns) query = query.where((eb) => eb.or(typePatterns.map((pattern) => eb("type", "like", pattern))));
      if (rulings) query = query.where(IS_RULING);
      if (mentions !== undefined) query = query.where(sql<boolean>`replace(body, ${mentions}, '') <> body`);
      if (since !== undefined) query = query.where("at", ">=", since);
      if (until !== undefined) query = query.where("at", "<", until);
      if (before)
        query = query
          .where("at", "<=", before.at)
          .where(sql<boolean>`(at, stream, events.seq) < (${before.at}, ${before.stream}, ${before.seq})`);
      return query.orderBy("at", "desc").orderBy("stream", "desc").orderBy("events.seq", "desc").limit(limit).execute();
    },

    async signingKeys() {
      const rows = await db.selectFrom("signatures").select("public_key").distinct().execute();
      return rows.map(({ public_key }) => public_key);
    },

    async saveSignature({ stream, orgId, projectId }, { seq, hash, held, publicKey, signature }) {
      const head = { seq, hash, held: Number(held), public_key: publicKey, signature };
      await upsertSignature(db, { stream, org_id: orgId, project_id: projectId, ...head });
    },
  };
}
