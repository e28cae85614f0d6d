/** Content by its SHA-256. What `put` resolves is on disk. */
export interface Blobs {
  /** Returns the hashes, in order. */
  put(contents: readonly Uint8Array[]): Promise<string[]>;
  get(hash: string): Promise<Uint8Array>;
}
