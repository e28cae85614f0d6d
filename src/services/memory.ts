import { DAY_MS } from "../domain/identity.ts";
import { sha256 } from "../domain/json.ts";
import {
  entriesAmong,
  type MemoryEntry,
  type MemoryPort,
  type MemoryQuery,
  type MemoryWrite,
} from "../domain/memory.ts";
import type { Collection } from "../domain/ports/search-store.ts";
import type { Transaction } from "../domain/ports/store.ts";
import { isBelow } from "../domain/trust.ts";
import type { Services } from "./context.ts";
import { search } from "./search.ts";

const LEAST_RELEVANCE = 0.3;
/** How many more are looked at than were asked for, since some may be trusted too little or be repeats. */
const SPARE_HITS = 16;

export type FoundEntry = MemoryEntry & { relevance: number };
type Filed = Pick<MemoryEntry, "id" | "partition" | "type">;

/** Every run leaves a result. They are filed apart, or they would crowd out what was kept on purpose. */
function collectionOf({ partition, type }: Filed): Collection {
  if (partition === "sensitive") return "sensitive-memory";
  return type === "result" ? "results" : "memory";
}

function threatsIn({ screen, user }: Services, text: string, { trust }: MemoryWrite["provenance"]): string[] {
  if (trust === "hostile") return ["made from hostile content"];
  if (user.guardian?.enabled === false) return [];
  const { safe, threats } = screen(text, "external_content");
  if (safe) return [];
  return threats.length > 0 ? threats : ["judged unsafe"];
}

export function entryFrom(
  services: Services,
  { key, request, expiresInDays, provenance, ...write }: MemoryWrite,
): MemoryEntry {
  const at = services.clock.now();
  const text = services.redactor.text(write.text);
  const threats = threatsIn(services, text, provenance);
  return {
    id: `memory_${sha256(key).slice(0, 20)}`,
    ...write,
    text: request ? `${services.redactor.text(request)}\n\n${text}` : text,
    status: threats.length > 0 ? "quarantined" : "active",
    threats,
    expiresAt: expiresInDays === undefined ? null : at + Math.ceil(expiresInDays * DAY_MS),
    provenance: { ...provenance, sources: [...new Set(provenance.sources)], at },
  };
}

/** A quarantined entry is in no index. Says false if it, or what it was made from, was forgotten meanwhile. */
export async function saveEntry(tx: Transaction, entry: MemoryEntry): Promise<boolean> {
  const { id, orgId, partition, text } = entry;
  if (await tx.memory.anyForgotten(entriesAmong(entry.provenance.sources))) return false;
  if (!(await tx.memory.save(entry))) return false;
  const collection = collectionOf(entry);
  const projectId = partition === "public" ? null : entry.projectId;
  if (entry.status === "quarantined") await tx.search.remove(collection, orgId, id);
  else await tx.search.put({ collection, id, orgId, projectId, name: "", text, examples: [] });
  return true;
}

export async function eraseEntry(
  tx: Transaction,
  orgId: string,
  entry: Filed,
  why: "expired" | "forgotten",
): Promise<void> {
  await tx.memory.erase(entry.id, why);
  await tx.search.remove(collectionOf(entry), orgId, entry.id);
}

/** Every read begins here, so nothing is seen past its time and no timer is needed. */
export async function eraseExpired({ store, committer, clock }: Services, orgId: string): Promise<void> {
  const now = clock.now();
  if ((await store.read.memory.due(orgId, now)).length === 0) return;
  const erase = async (tx: Transaction): Promise<void> => {
    for (const entry of await tx.memory.due(orgId, now)) await eraseEntry(tx, orgId, entry, "expired");
  };
  await committer.commit(erase, { flush: false });
}

/** Best first. */
export async function findEntries(
  services: Services,
  collections: readonly Collection[],
  { orgId, projectId, text, limit }: MemoryQuery,
): Promise<FoundEntry[]> {
  await eraseExpired(services, orgId);
  const each = await Promise.all(
    collections.map((collection) => search(services, { collection, orgId, projectIds: [projectId], text, limit })),
  );
  const found = each.filter(({ length }) => length > 0);
  if (found.length === 0) return [];
  // Scores order the hits of one collection, and only relevance compares several.
  const hits =
    found.length > 1
      ? found
          .flat()
          .sort((a, b) => b.relevance - a.relevance)
          .slice(0, limit)
      : found.flat();
  const ids = hits.map(({ id }) => id);
  const entries = new Map((await services.store.read.memory.get(orgId, ids)).map((entry) => [entry.id, entry]));
  return hits.flatMap(({ id, relevance }) => {
    const entry = entries.get(id);
    return entry?.status === "active" ? [{ ...entry, relevance }] : [];
  });
}

async function recall(
  services: Services,
  collections: readonly Collection[],
  query: MemoryQuery,
  leastRelevance: number,
): Promise<MemoryEntry[]> {
  const { limit, leastTrust = "hostile" } = query;
  const found = await findEntries(services, collections, { ...query, limit: limit + SPARE_HITS });
  const fit = found.filter(
    ({ relevance, provenance }) => relevance >= leastRelevance && !isBelow(provenance.trust, leastTrust),
  );
  return fit.filter(({ text }, index) => fit.findIndex((other) => other.text === text) === index).slice(0, limit);
}

/** What bears on a task, for an agent that did not ask. Its reader takes on `labelOfEntries` of them. */
export function recallFor(
  services: Services,
  query: MemoryQuery,
  collections: readonly Collection[] = ["memory", "results"],
): Promise<MemoryEntry[]> {
  return recall(services, collections, { leastTrust: "untrusted", ...query }, LEAST_RELEVANCE);
}

/** `services` is a function because the Memory agent is made before the rest. */
export function memoryPort(services: () => Services): MemoryPort {
  return {
    async store(write) {
      const entry = entryFrom(services(), write);
      // The run's next flush carries it, and after a crash it is stored again.
      return (await services().committer.commit((tx) => saveEntry(tx, entry), { flush: false })) ? entry : undefined;
    },
    // An agent that asks is given weaker matches too, but not mere chance, which would cost it trust for nothing.
    recall: (query) => recall(services(), ["memory", "results"], query, LEAST_RELEVANCE / 2),
  };
}
