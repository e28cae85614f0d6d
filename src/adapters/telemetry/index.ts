import type { Telemetry } from "../../domain/ports/telemetry.ts";
import type { Installation } from "../../domain/settings.ts";

export function createTelemetry(_installation: Installation): Telemetry {
  return { close: async () => {} };
}
