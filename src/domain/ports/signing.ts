/** This installation's Ed25519 key. Public keys and signatures are lower-case hex. */
export interface SigningKey {
  publicKey: string;
  sign(message: string): string;
  /** Encrypts under a key derived from this one, so that the text can be opened wherever this key can sign. */
  seal(text: string): string;
  /** Undefined if another key sealed it, or it has been altered. */
  unseal(sealed: string): string | undefined;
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

  /** Whether this machine has REEVE_SECRET, under which a shared database keeps the key. */
  readonly hasSecret: boolean;
  /** This home's key under the secret, or if it has none a new key, which is then written nowhere in the clear. */
  sealKey(): string;
  /** Undefined if it was sealed with another secret. */
  unsealKey(sealed: string): SigningKey | undefined;
  /** For a backup: this home's key, if it has one. It is sealed if `hasSecret`, and otherwise in the clear. */
  exportKey(): string | undefined;
  /** Makes an exported key this home's, unless it has another. A shared database takes it from there on first use. */
  importKey(exported: string): SigningKey;

  /** False, too, for a key or signature that is malformed. */
  verify(publicKey: string, message: string, signature: string): boolean;

  addAnchors(anchors: readonly Anchor[]): void;
  anchors(): AsyncIterable<Anchor[]>;

  /** A receipt or export that a person names, some lines at a time. */
  readLines(path: string): AsyncIterable<string[]>;
  /** Makes a new file, whole or not at all, and returns its absolute path. */
  writeNew(path: string, chunks: AsyncIterable<string>): Promise<string>;
}
