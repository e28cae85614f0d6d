import { answering, receiver } from "../webhooks/support.ts";

type Pairs = { key: string; value: object }[];

interface WireSpan {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  kind: number;
  startTimeUnixNano: string;
  endTimeUnixNano: string;
  attributes: Pairs;
  status: { code: number; message?: string };
}

export const plain = (pairs: Pairs) =>
  Object.fromEntries(pairs.map(({ key, value }) => [key, Object.values(value)[0]]));

/** A loopback OTLP receiver, with the variables that send traces to it. */
export async function collector(more: Record<string, string> = {}, answer = answering(200)) {
  const server = await receiver(answer);
  const env = {
    REEVE_TELEMETRY: "true",
    OTEL_EXPORTER_OTLP_ENDPOINT: server.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
    ...more,
  };
  const spans = () =>
    server
      .bodies()
      .flatMap((body): WireSpan[] => body.resourceSpans[0].scopeSpans[0].spans)
      .map((span) => ({ ...span, attributes: plain(span.attributes) }));
  /** Each span under its parent, in the order in which they ended, with its error. */
  const tree = (parent?: string, indent = ""): string[] =>
    spans()
      .filter(({ parentSpanId }) => parentSpanId === parent)
      .flatMap(({ name, spanId, attributes: { "error.type": error } }) => [
        `${indent}${name.replace(/^(chat|invoke_agent) .+/, "$1")}${error ? ` !${error}` : ""}`,
        ...tree(spanId, `${indent}  `),
      ]);
  const named = (start: string) => spans().filter(({ name }) => name.startsWith(start));
  return { server, env, spans, tree, named };
}
