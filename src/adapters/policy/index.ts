import type { PolicyPort } from "../../domain/ports/policy.ts";
import type { Installation } from "../../domain/settings.ts";

export function createPolicy(_installation: Installation): PolicyPort {
  return {};
}
