import { type Label, mergeLabels, type Trust } from "./trust.ts";

/** A `result` is what a run answered; a `fact` is what an agent or a person chose to keep. */
export const MEMORY_TYPES = ["fact", "result"] as const;
export type MemoryType = (typeof MEMORY_TYPES)[number];

/** `public` is recalled in the whole org, `internal` in its project. `sensitive` is for people, and no model sees it. */
export const PARTITIONS = ["public", "internal", "sensitive"] as const;
export type Partition = (typeof PARTITIONS)[number];

export const MEMORY_STATUSES = ["active", "quarantined"] as const;
export type MemoryStatus = (typeof MEMORY_STATUSES)[number];

export const MAX_ENTRY_CHARS = 4000;
export const MAX_DAYS_KEPT = 36_500;

interface Provenance {
  /** All that its author had read, such as `file:README.md` or `memory:ID`. */
  sources: readonly string[];
  /** Null for what a person added. */
  runId: string | null;
  at: number;
  trust: Trust;
}

export interface MemoryEntry {
  id: string;
  orgId: string;
  projectId: string;
  type: MemoryType;
  partition: Partition;
  status: MemoryStatus;
  /** Why it is, or once was, quarantined. */
  threats: string[];
  text: string;
  expiresAt: number | null;
  provenance: Provenance;
}

export interface MemoryWrite extends Pick<MemoryEntry, "orgId" | "projectId" | "type" | "partition" | "text"> {
  /** Writing the same key again replaces the entry, unless a person has had it forgotten. */
  key: string;
  /** The request that the text answers. It is kept above the text, and Guardian saw it when the run began. */
  request?: string;
  expiresInDays: number | undefined;
  provenance: Omit<Provenance, "at">;
}

export interface MemoryQuery {
  orgId: string;
  projectId: string;
  text: string;
  limit: number;
  /** Entries that are trusted less are left out. */
  leastTrust?: Trust;
}

export interface MemoryPort {
  /** Gives nothing back if the entry, or one that it was made from, has been forgotten. */
  store(write: MemoryWrite): Promise<MemoryEntry | undefined>;
  recall(query: MemoryQuery): Promise<MemoryEntry[]>;
}

const ENTRY_SOURCE = "memory:";

export function entriesAmong(sources: readonly string[]): string[] {
  return sources.filter((source) => source.startsWith(ENTRY_SOURCE)).map((source) => source.slice(ENTRY_SOURCE.length));
}

/** What reading these entries does to a reader. They come first, since a label keeps only its first sources. */
export function labelOfEntries(entries: readonly MemoryEntry[]): Label {
  const { trust, sources } = entries.reduce<Label>((all, { provenance }) => mergeLabels(all, provenance), {
    trust: "system",
    sources: [],
  });
  return mergeLabels({ trust, sources: entries.map(({ id }) => ENTRY_SOURCE + id) }, { trust, sources });
}

/** What is still known of an entry after it has expired, so that forgetting passes through it. */
export interface Lineage extends Pick<MemoryEntry, "id" | "orgId" | "projectId" | "partition" | "type"> {
  runId: string | null;
  sources: readonly string[];
  expired: boolean;
}

/** The roots, and every entry whose author had read one of them, at any remove. */
export function withDescendants(all: readonly Lineage[], isRoot: (entry: Lineage) => boolean): Lineage[] {
  const children = new Map<string, Lineage[]>();
  for (const entry of all) {
    for (const parent of entriesAmong(entry.sources)) {
      const siblings = children.get(parent) ?? [];
      siblings.push(entry);
      children.set(parent, siblings);
    }
  }
  const found = new Set(all.filter(isRoot));
  // A set's iterator also visits what is added meanwhile.
  for (const { id } of found) for (const child of children.get(id) ?? []) found.add(child);
  return [...found];
}
