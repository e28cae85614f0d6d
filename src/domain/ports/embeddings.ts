export interface Embeddings {
  close(): Promise<void>;
}
