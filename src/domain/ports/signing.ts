/** This installation's Ed25519 key. Public keys and signatures are lower-case hex. */
export interface SigningKey {
  publicKey: string;
  sign(message: string): string;
}

/** That a stream once held this record, noted outside the database. */
export interface Anchor {
  orgId: string;
  projectId: string;
  stream: string;
  seq: number;
  hash: string;
}

export interface Signer {
  /** Where the key and the anchors are kept, for messages. */
  readonly keyFile: string;
  readonly anchorFile: string;
  /** Undefined if there is no key. A damaged one is an error. */
  loadKey(): SigningKey | undefined;
  /** Processes that race here all get the same key. */
  createKey(): SigningKey;
  /** False, too, for a key or signature that is malformed. */
  verify(publicKey: string, message: string, signature: string): boolean;

  addAnchors(anchors: readonly Anchor[]): void;
  anchors(): AsyncIterable<Anchor[]>;

  /** A receipt or export that a person names, some lines at a time. */
  readLines(path: string): AsyncIterable<string[]>;
  /** Makes a new file, whole or not at all, and returns its absolute path. */
  writeNew(path: string, chunks: AsyncIterable<string>): Promise<string>;
}
