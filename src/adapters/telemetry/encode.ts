import { type HrTime, SpanKind, SpanStatusCode, TraceFlags } from "@opentelemetry/api";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import manifest from "../../../package.json" with { type: "json" };
import { present } from "../../domain/errors.ts";
import type { Span } from "../../domain/telemetry.ts";
import { wholeCharacters } from "../../domain/text.ts";
import type { ExporterSettings } from "./settings.ts";

type ReadableSpan = Parameters<typeof JsonTraceSerializer.serializeRequest>[0][number];

const hrTime = (ms: number): HrTime => [Math.floor(ms / 1000), Math.round((ms % 1000) * 1e6)];

export interface Encoder {
  contentType: string;
  encode(spans: readonly Span[]): Uint8Array;
}

export function createEncoder({ protocol, resource: given, maxValueChars }: ExporterSettings): Encoder {
  const resource = resourceFromAttributes({ "service.name": "reeve", "service.version": manifest.version, ...given });
  const instrumentationScope = { name: "reeve", version: manifest.version };
  const serializer = protocol === "http/json" ? JsonTraceSerializer : ProtobufTraceSerializer;

  function readable({ traceId, spanId, parentId, name, kind, startAt, endAt, attributes, error }: Span): ReadableSpan {
    const values = Object.entries({ ...attributes, "error.type": error?.type })
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [key, typeof value === "string" ? wholeCharacters(value.slice(0, maxValueChars)) : value]);
    const traceFlags = TraceFlags.SAMPLED;
    return {
      name,
      kind: kind === "client" ? SpanKind.CLIENT : SpanKind.INTERNAL,
      spanContext: () => ({ traceId, spanId, traceFlags }),
      parentSpanContext: parentId === undefined ? undefined : { traceId, spanId: parentId, traceFlags },
      startTime: hrTime(startAt),
      endTime: hrTime(endAt),
      duration: hrTime(endAt - startAt),
      status: error ? { code: SpanStatusCode.ERROR, message: error.message } : { code: SpanStatusCode.UNSET },
      attributes: Object.fromEntries(values),
      links: [],
      events: [],
      ended: true,
      resource,
      instrumentationScope,
      droppedAttributesCount: 0,
      droppedEventsCount: 0,
      droppedLinksCount: 0,
    };
  }

  return {
    contentType: protocol === "http/json" ? "application/json" : "application/x-protobuf",
    encode: (spans) => present(serializer.serializeRequest(spans.map(readable)), "the encoded spans"),
  };
}
