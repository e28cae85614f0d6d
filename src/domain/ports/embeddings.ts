export interface Embedder {
  /** As the user wrote it, such as `local` or `openai/text-embedding-3-small`. */
  name: string;
  /** One vector for each text, in order. */
  embed(texts: readonly string[]): Promise<Float32Array[]>;
}

export interface Embeddings {
  /** Unset, search goes by words alone. */
  embedder: Embedder | undefined;
  close(): Promise<void>;
}
