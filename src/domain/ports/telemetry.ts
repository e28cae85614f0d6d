import type { Span } from "../telemetry.ts";

export interface SpanSink {
  /** Whether spans may hold what people, models and tools wrote. */
  readonly content: boolean;
  /** The same on every machine that has the same settings. */
  samples(traceId: string): boolean;
  /** Never waits and never throws. */
  add(span: Span): void;
}

export interface Telemetry {
  readonly enabled: boolean;
  /** Loads the exporter. Rejects with an `invalid` ReeveError that names a wrong setting. */
  open(warn: (error: unknown) => void): Promise<SpanSink>;
  /** Sends what is left, within a short bound. */
  close(): Promise<void>;
}
