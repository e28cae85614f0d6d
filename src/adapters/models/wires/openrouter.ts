import { isJsonObject, type JsonObject } from "../../../domain/json.ts";
import type { Endpoint } from "../endpoint.ts";

export function isOpenRouter({ url }: Endpoint): boolean {
  return /(^|\.)openrouter\.ai$/.test(new URL(url).hostname);
}

/** Unless told otherwise, it cuts the middle out of a prompt that overflows a small window, and caches none for Claude. */
export function openRouterFields({ id }: Endpoint): JsonObject {
  return {
    plugins: [{ id: "context-compression", enabled: false }],
    ...(/^~?anthropic\//.test(id) && { cache_control: { type: "ephemeral" } }),
  };
}

/** Its price depends on who served the request, so no table has it. With one's own key, `cost` is only its fee. */
export function openRouterCharge(usage: unknown): number | undefined {
  if (!isJsonObject(usage) || typeof usage.cost !== "number") return undefined;
  const upstream = usage.is_byok && isJsonObject(usage.cost_details) ? usage.cost_details.upstream_inference_cost : 0;
  return usage.cost + (typeof upstream === "number" ? upstream : 0);
}
