import type { Telemetry } from "../../domain/ports/telemetry.ts";
import type { Installation } from "../../domain/settings.ts";

/** OTEL_* variables are often set for other programs, so they never switch traces on. */
function isEnabled({ env, user }: Installation): boolean {
  if (/^true$/i.test(env.OTEL_SDK_DISABLED ?? "") || /^none$/i.test(env.OTEL_TRACES_EXPORTER ?? "")) return false;
  return env.REEVE_TELEMETRY ? /^(true|1|yes|on)$/i.test(env.REEVE_TELEMETRY) : user.telemetry?.enabled === true;
}

export function createTelemetry(installation: Installation): Telemetry {
  let sink: { close(): Promise<void> } | undefined;
  return {
    enabled: isEnabled(installation),
    async open(warn) {
      const opened = await (await import("./exporter.ts")).openExporter(installation, warn);
      sink = opened;
      return opened;
    },
    close: async () => sink?.close(),
  };
}
