import { ReeveError } from "../../domain/errors.ts";
import type { Embeddings } from "../../domain/ports/embeddings.ts";
import type { Installation } from "../../domain/settings.ts";
import type { Endpoint } from "../models/endpoint.ts";
import { loadLocal } from "./local.ts";
import { loadProvider } from "./providers.ts";

const PROVIDER_MODEL = /^(openai|google|ollama|compatible)\/\S/;

/** `endpointOf` gives a provider's URL and key, as for a chat model of that name. */
export function createEmbeddings(installation: Installation, endpointOf: (name: string) => Endpoint): Embeddings {
  const name = installation.env.REEVE_EMBEDDINGS?.trim();
  if (!name) return { embedder: undefined, async close() {} };
  if (name !== "local" && !PROVIDER_MODEL.test(name)) {
    throw new ReeveError(
      "invalid",
      "REEVE_EMBEDDINGS must be local, or PROVIDER/ID where PROVIDER is openai, google, ollama or compatible.",
    );
  }
  const closing = new AbortController();
  const load = (): ReturnType<typeof loadLocal> =>
    name === "local"
      ? loadLocal(installation, closing.signal)
      : loadProvider(endpointOf(name), installation.env, closing.signal);
  let loading: ReturnType<typeof load> | undefined;

  async function embed(texts: readonly string[]): Promise<Float32Array[]> {
    loading ??= load().catch((error) => {
      loading = undefined;
      throw error;
    });
    return (await loading)(texts);
  }

  return { embedder: { name, embed }, close: async () => closing.abort() };
}
