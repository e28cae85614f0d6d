import type { EmbeddingModelV3 } from "@ai-sdk/provider";
import type { Embedder } from "../../domain/ports/embeddings.ts";
import type { Endpoint, Env } from "../models/endpoint.ts";
import { toModelError } from "../models/errors.ts";
import { createHttp } from "../models/http.ts";

/** The first is under the smallest of the providers' limits, Google's 100. Any other server may be a slow CPU. */
const TEXTS_PER_REQUEST = { hosted: 96, other: 16 };
const TIMEOUT_MS = 30_000;

async function modelAt({ provider, id, url, query, key }: Endpoint, send: typeof fetch): Promise<EmbeddingModelV3> {
  if (provider === "google") {
    const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
    return createGoogleGenerativeAI({ baseURL: url, apiKey: key ?? "", fetch: send }).embeddingModel(id);
  }
  // OpenAI and Ollama both serve this form.
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  const baseURL = provider === "ollama" ? `${url}/v1` : url;
  const server = createOpenAICompatible({ name: provider, baseURL, apiKey: key, queryParams: query, fetch: send });
  return server.embeddingModel(id);
}

export async function loadProvider(endpoint: Endpoint, env: Env, closing: AbortSignal): Promise<Embedder["embed"]> {
  const http = createHttp(env);
  closing.addEventListener("abort", http.close);
  const model = await modelAt(endpoint, await http.fetchFor(endpoint.url));
  const count = TEXTS_PER_REQUEST[endpoint.hosted ? "hosted" : "other"];
  return async (texts) => {
    const vectors: Float32Array[] = [];
    for (let from = 0; from < texts.length; from += count) {
      const abortSignal = AbortSignal.any([closing, AbortSignal.timeout(TIMEOUT_MS)]);
      try {
        const { embeddings } = await model.doEmbed({ values: texts.slice(from, from + count), abortSignal });
        vectors.push(...embeddings.map((values) => Float32Array.from(values)));
      } catch (error) {
        throw abortSignal.aborted ? error : toModelError(error, endpoint);
      }
    }
    return vectors;
  };
}
