import type { Snapshot, TableRows } from "./operations-store.ts";
import type { Anchor } from "./signing.ts";

export interface BackupHeader {
  at: number;
  /** The format of the database. */
  version: number;
  /** The fingerprints of the keys that signed the log, as far as its installation trusted them. */
  signers: string[];
  key?: {
    exported: string;
    /** `shared` is sealed too, and is also on the database's own record. */
    form: "clear" | "sealed" | "shared";
  };
}

/** A backup is its header, then anchors, counters and rows, in that order. */
export type BackupPart =
  { header: BackupHeader } | { anchors: Anchor[] } | { counters: Snapshot["counters"] } | TableRows;

export interface BackupFiles {
  /** Makes a new file of what `produce` adds, whole or not at all. */
  write(
    path: string,
    produce: (add: (part: BackupPart) => Promise<void>) => Promise<void>,
  ): Promise<{ file: string; bytes: number }>;
  /** A file is known to be sound only once its last part has been read with no error. */
  read(path: string): AsyncIterable<BackupPart>;
  /** Adds to `trustedKeys` in the user's config, for this instance too. */
  trustKeys(fingerprints: readonly string[]): Promise<void>;
  /** Renames a file, if it is there, and gives its new name. */
  setAside(file: string): Promise<string | undefined>;
}
