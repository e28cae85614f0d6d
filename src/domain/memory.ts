import type { Trust } from "./trust.ts";

export interface Provenance {
  /** Where its content came from, such as `file:README.md`. */
  sources: readonly string[];
  runId: string;
  at: number;
  trust: Trust;
}

export interface MemoryEntry {
  id: string;
  orgId: string;
  projectId: string;
  /** A `result` is what a run answered; a `fact` is what an agent chose to remember. */
  type: "result" | "fact";
  text: string;
  provenance: Provenance;
}

export interface MemoryQuery {
  orgId: string;
  projectId: string;
  text: string;
  limit: number;
}

export interface MemoryPort {
  /** Storing an id again replaces the entry. */
  store(entry: MemoryEntry): Promise<void>;
  recall(query: MemoryQuery): Promise<MemoryEntry[]>;
}
