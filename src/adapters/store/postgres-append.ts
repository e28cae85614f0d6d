import { sql } from "kysely";
import type { Append } from "../../domain/ports/store.ts";
import type { Database } from "./dialect.ts";
import { prepared } from "./prepared.ts";

// The lists are JSON so that one plan serves any length, and the ids are given again so that it reads no other stream.
const moveAndInsert = prepared((db, { ids, heads, events }: { ids: string[]; heads: string; events: string }) => ({
  compile: () =>
    sql<{ id: string }>`
      with moved as (
        update streams set seq = head.seq, hash = head.hash
        from json_to_recordset(${heads}) as head(id text, epoch bigint, from_seq bigint, from_hash text, seq bigint, hash text)
        where streams.id = any(${ids}) and streams.id = head.id
          and streams.epoch = head.epoch and streams.seq = head.from_seq and streams.hash = head.from_hash
        returning streams.id
      ), inserted as (
        insert into events (stream, seq, at, type, trust, body, blob, hash)
        select * from json_to_recordset(${events})
          as event(stream text, seq bigint, at bigint, type text, trust text, body text, blob text, hash text)
        where stream = any(array(select id from moved))
      )
      select id from moved`.compile(db),
}));

/** One statement, so that the steps of many runs take one round trip, and need no transaction around them. */
export async function appendRecords(db: Database, appends: readonly Append[]): Promise<boolean[]> {
  const ids = appends.map(({ from }) => from.stream);
  const heads = appends.map(({ from, records }) => {
    const { seq, hash } = records.at(-1) ?? from;
    return { id: from.stream, epoch: from.epoch, from_seq: from.seq, from_hash: from.hash, seq, hash };
  });
  const events = appends.flatMap(({ from: { stream }, records }) =>
    records.map(({ seq, at, type, trust, body, blob, hash }) => ({
      stream,
      seq,
      at,
      type,
      trust,
      body,
      blob: blob?.hash,
      hash,
    })),
  );
  const { rows } = await moveAndInsert(db, { ids, heads: JSON.stringify(heads), events: JSON.stringify(events) });
  const moved = new Set(rows.map(({ id }) => id));
  return ids.map((id) => moved.has(id));
}
