import type { Lineage, MemoryEntry, MemoryStatus, MemoryType, Partition } from "../memory.ts";

interface MemoryFilter {
  orgId: string;
  /** Its own entries, and the org's public ones. */
  projectId: string;
  partitions: readonly Partition[];
  type?: MemoryType;
  status?: MemoryStatus;
  runId?: string;
  limit: number;
}

export interface MemoryReads {
  /** Those that still have their text, in no order. */
  get(orgId: string, ids: readonly string[]): Promise<MemoryEntry[]>;
  /** Newest first. */
  list(filter: MemoryFilter): Promise<MemoryEntry[]>;
  /** Entries whose time is up, but which still have their text. */
  due(orgId: string, now: number): Promise<Pick<MemoryEntry, "id" | "partition" | "type">[]>;
  anyForgotten(ids: readonly string[]): Promise<boolean>;
  /** Of all that is not forgotten. */
  lineage(orgId: string): Promise<Lineage[]>;
}

export interface MemoryStore extends MemoryReads {
  /** Adds or replaces. Says false, and does neither, if that id has been forgotten. */
  save(entry: MemoryEntry): Promise<boolean>;
  /** Erases the text. Of what is forgotten the sources go too, and the id stays so that nothing brings it back. */
  erase(id: string, why: "expired" | "forgotten"): Promise<void>;
}
