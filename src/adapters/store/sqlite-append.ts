import { sql } from "kysely";
import { present } from "../../domain/errors.ts";
import type { Append } from "../../domain/ports/store.ts";
import type { Database } from "./dialect.ts";
import { prepared } from "./prepared.ts";

const moveHead = prepared(
  (db, to: { id: string; epoch: number; from: number; fromHash: string; seq: number; hash: string }) =>
    db
      .updateTable("streams")
      .set({ seq: to.seq, hash: to.hash })
      .where("id", "=", to.id)
      .where("epoch", "=", to.epoch)
      .where("seq", "=", to.from)
      .where("hash", "=", to.fromHash),
);

const EVENT_COLUMNS = ["stream", "seq", "at", "type", "trust", "body", "blob", "hash"] as const;
const MAX_EVENTS_AT_ONCE = 16;

/** One statement for each number of rows. It takes their values as one list. */
const insertEvents = Array.from({ length: MAX_EVENTS_AT_ONCE + 1 }, (_, count) =>
  prepared((db, values: unknown[]) => {
    const row = (index: number) => sql.join(EVENT_COLUMNS.map((_, at) => values[index * EVENT_COLUMNS.length + at]));
    const rows = sql.join(Array.from({ length: count }, (_, index) => sql`(${row(index)})`));
    return { compile: () => sql`insert into events (${sql.raw(EVENT_COLUMNS.join())}) values ${rows}`.compile(db) };
  }),
);

async function appendOne(db: Database, { from, records }: Append): Promise<boolean> {
  const { stream, epoch } = from;
  const last = records.at(-1) ?? from;
  const moved = await moveHead(db, {
    id: stream,
    epoch,
    from: from.seq,
    fromHash: from.hash,
    seq: last.seq,
    hash: last.hash,
  });
  if (moved.numAffectedRows !== 1n) return false;
  for (let first = 0; first < records.length; first += MAX_EVENTS_AT_ONCE) {
    const page = records.slice(first, first + MAX_EVENTS_AT_ONCE);
    const values: unknown[] = [];
    for (const { seq, at, type, trust, body, blob, hash } of page)
      values.push(stream, seq, at, type, trust, body, blob?.hash ?? null, hash);
    await present(insertEvents[page.length], "the statement")(db, values);
  }
  return true;
}

export async function appendRecords(db: Database, appends: readonly Append[]): Promise<boolean[]> {
  const taken: boolean[] = [];
  for (const append of appends) taken.push(await appendOne(db, append));
  return taken;
}
