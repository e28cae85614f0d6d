import type { EmbeddingModelV3 } from "@ai-sdk/provider";
import type { Embedder } from "../../domain/ports/embeddings.ts";

export interface EmbeddingEndpoint {
  provider: string;
  id: string;
  url: string;
  query: Record<string, string>;
  key: string | undefined;
}

/** Under the smallest of the providers' limits, which is Google's 100. */
const TEXTS_PER_REQUEST = 96;
const TIMEOUT_MS = 30_000;

async function modelAt({ provider, id, url, query, key }: EmbeddingEndpoint): Promise<EmbeddingModelV3> {
  if (provider === "google") {
    const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
    return createGoogleGenerativeAI({ baseURL: url, apiKey: key ?? "" }).embeddingModel(id);
  }
  // OpenAI and Ollama both serve this form.
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  const baseURL = provider === "ollama" ? `${url}/v1` : url;
  return createOpenAICompatible({ name: provider, baseURL, apiKey: key, queryParams: query }).embeddingModel(id);
}

export async function loadProvider(endpoint: EmbeddingEndpoint, closing: AbortSignal): Promise<Embedder["embed"]> {
  const model = await modelAt(endpoint);
  return async (texts) => {
    const vectors: Float32Array[] = [];
    for (let from = 0; from < texts.length; from += TEXTS_PER_REQUEST) {
      const { embeddings } = await model.doEmbed({
        values: texts.slice(from, from + TEXTS_PER_REQUEST),
        abortSignal: AbortSignal.any([closing, AbortSignal.timeout(TIMEOUT_MS)]),
      });
      vectors.push(...embeddings.map((values) => Float32Array.from(values)));
    }
    return vectors;
  };
}
