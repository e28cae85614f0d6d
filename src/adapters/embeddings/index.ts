import type { Embeddings } from "../../domain/ports/embeddings.ts";
import type { Installation } from "../../domain/settings.ts";

export function createEmbeddings(_installation: Installation): Embeddings {
  return { async close() {} };
}
