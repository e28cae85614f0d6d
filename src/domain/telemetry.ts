import { z } from "zod";
import { section } from "./parse.ts";

/** Keys of the user's config. */
export const telemetryKeys = {
  telemetry: section({
    enabled: z.boolean().optional().describe("Send OpenTelemetry traces. REEVE_TELEMETRY overrides it."),
    endpoint: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe("The collector's OTLP/HTTP address. OTEL_EXPORTER_OTLP_ENDPOINT overrides it."),
    content: z.boolean().optional().describe("Also send tasks, prompts, replies, and tools' arguments and results."),
  }).optional(),
};

export type SpanAttributes = Record<string, string | number | boolean | string[] | undefined>;

export interface Span {
  traceId: string;
  spanId: string;
  parentId?: string;
  name: string;
  kind: "internal" | "client";
  startAt: number;
  endAt: number;
  attributes: SpanAttributes;
  error?: { type: string; message?: string };
}
