import { ModelError } from "../../domain/ports/model.ts";
import type { WireReply } from "./attempt.ts";
import type { Endpoint } from "./endpoint.ts";
import { isLoopback } from "./endpoint.ts";

export interface Tariff {
  window: number | undefined;
  usd(reply: WireReply): number | null;
}

interface Listing {
  window: number | undefined;
  price(reply: WireReply): { input_price: number; output_price: number } | null;
}

async function findListing({ provider, id: given, url }: Endpoint): Promise<Listing | undefined> {
  // Google lists its models with this prefix, and takes them with or without it.
  const id = given.replace(/^models\/(?=gem)/, "");
  if (provider === "ollama" || (provider === "compatible" && isLoopback(url))) return undefined;
  const { calcPrice } = await import("@pydantic/genai-prices");
  // The address says who sends the bill. Failing that, a gateway is taken to charge what the provider does.
  const found =
    calcPrice({}, id, { providerApiUrl: url }) ??
    (provider === "compatible" ? null : calcPrice({}, id, { providerId: provider }));
  if (!found) return undefined;
  // A table of one model spares each turn the search.
  const options = { provider: { ...found.provider, models: [found.model] } };
  return {
    window: found.model.context_window,
    price({ usage, cacheWriteTokens = 0 }) {
      const tokens = {
        input_tokens: usage.input,
        cache_read_tokens: usage.cachedInput,
        cache_write_tokens: cacheWriteTokens,
        output_tokens: usage.output,
      };
      return calcPrice(tokens, id, options);
    },
  };
}

export async function loadTariff(endpoint: Endpoint): Promise<Tariff> {
  const { contextWindow, usdPerMillionInput, usdPerMillionOutput } = endpoint.override;
  const listing = await findListing(endpoint);
  const isGiven = [usdPerMillionInput, usdPerMillionOutput].map((rate) => rate !== undefined);
  if (!listing && isGiven[0] !== isGiven[1]) {
    const fix = "give both usdPerMillionInput and usdPerMillionOutput";
    throw new ModelError("rejected", `${endpoint.name} has no listed price, so under models in config.yaml, ${fix}.`);
  }
  const cost = (tokens: number, rate: number | undefined): number | undefined =>
    rate === undefined ? undefined : (tokens * rate) / 1e6;
  return {
    window: contextWindow ?? listing?.window,
    usd(reply) {
      if (reply.chargedUsd !== undefined && !isGiven.includes(true)) return reply.chargedUsd;
      const listed = listing?.price(reply);
      const input = cost(reply.usage.input, usdPerMillionInput) ?? listed?.input_price;
      const output = cost(reply.usage.output, usdPerMillionOutput) ?? listed?.output_price;
      return input === undefined && output === undefined ? null : (input ?? 0) + (output ?? 0);
    },
  };
}
