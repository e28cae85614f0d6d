import { canSee } from "../domain/access.ts";
import { ReeveError } from "../domain/errors.ts";
import type { StoredRecord, StreamFacts } from "../domain/ports/audit-store.ts";
import type { Context } from "./context.ts";

export interface StreamToRead {
  facts: StreamFacts;
  pages: Iterable<StoredRecord[]> | AsyncIterable<StoredRecord[]>;
}

const PAGE_RECORDS = 1000;
const PAGE_STREAMS = 200;
/** Streams up to this length are read together: a query for each would cost more than checking them. */
const SHORT_RECORDS = 50;

async function visibleStream({ store, principal }: Context, id: string): Promise<StreamFacts | undefined> {
  const facts = await store.read.audit.stream(id);
  return facts && canSee(principal, facts) ? facts : undefined;
}

export async function requireStream(context: Context, id: string): Promise<StreamFacts> {
  const facts = await visibleStream(context, id);
  if (!facts) throw new ReeveError("not_found", `The audit log has no stream "${id}".`);
  return facts;
}

/** Up to the last record that there was when `facts` were read, so that a live run does not look damaged. */
export async function* recordsOf({ store }: Context, { stream, lastSeq }: StreamFacts): AsyncGenerator<StoredRecord[]> {
  for (let after: number | undefined = Number.MIN_SAFE_INTEGER; after !== undefined; ) {
    const page: StoredRecord[] = await store.read.audit.records(stream, after, lastSeq, PAGE_RECORDS);
    yield page;
    after = page[PAGE_RECORDS - 1]?.seq;
  }
}

/** The one stream that is named, or all that the caller may see. */
export async function* streamsOf(context: Context, only?: string): AsyncGenerator<StreamToRead> {
  const { audit } = context.store.read;
  if (only !== undefined) {
    const facts = await visibleStream(context, only);
    if (facts) yield { facts, pages: recordsOf(context, facts) };
    return;
  }
  for (let after: string | undefined = ""; after !== undefined; ) {
    const page: StreamFacts[] = await audit.streams(context.principal, after, PAGE_STREAMS);
    const short = page.filter(({ lastSeq }) => lastSeq <= SHORT_RECORDS);
    const records = await audit.recordsUpTo(short.map(({ stream, lastSeq }) => ({ stream, seq: lastSeq })));
    const recordsByStream = new Map(short.map((facts, at) => [facts, records[at]]));
    for (const facts of page) {
      const whole = recordsByStream.get(facts);
      yield { facts, pages: whole ? [whole] : recordsOf(context, facts) };
    }
    after = page[PAGE_STREAMS - 1]?.stream;
  }
}
