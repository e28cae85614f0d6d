import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { SpanSink } from "../../domain/ports/telemetry.ts";
import type { Installation } from "../../domain/settings.ts";
import type { Span } from "../../domain/telemetry.ts";
import { post } from "../http/post.ts";
import { createEncoder } from "./encode.ts";
import { exporterSettings } from "./settings.ts";

const CLOSING_MS = 2000;
const RETRY_MS = { first: 1000, most: 60_000 };
/** The answers after which OTLP says to send the same spans again. */
const RETRYABLE = [429, 502, 503, 504];
/** Spans with content are large. Collectors commonly refuse a request of over 4 MB. */
const MAX_CHARS = { batch: 1_000_000, queue: 64_000_000 };

interface Setback {
  reason: string;
  retry: boolean;
  retryAfterMs?: number;
}

function charsOf({ attributes }: Span): number {
  return Object.values(attributes).reduce<number>(
    (sum, value) => sum + (typeof value === "string" ? value.length : 0),
    0,
  );
}

/**
 * Sends spans in batches, one request at a time. The SDK's own exporter is not used: it reads only the process's
 * environment, and its retries cannot be cancelled, so with a dead collector every command would end ten seconds late.
 */
export async function openExporter(
  installation: Installation,
  warn: (error: unknown) => void,
): Promise<SpanSink & { close(): Promise<void> }> {
  const settings = await exporterSettings(installation);
  const { url, timeoutMs, maxBatch, maxQueue } = settings;
  const { contentType, encode } = createEncoder(settings);
  const headers = {
    "user-agent": "reeve",
    ...settings.headers,
    "content-type": contentType,
    ...(settings.gzip && { "content-encoding": "gzip" }),
  };
  const cutOff = new AbortController();
  const queue: { span: Span; chars: number }[] = [];
  let queuedChars = 0;
  let sending: Promise<void> | undefined;
  let timer: NodeJS.Timeout | undefined;
  let failures = 0;
  let warned = false;
  let closing = false;

  function warnOnce(reason: string): void {
    if (!warned)
      warn(new ReeveError("failed", `Traces are not reaching the collector. ${reason} Runs are not affected.`));
    warned = true;
  }

  async function send(spans: readonly Span[]): Promise<Setback | undefined> {
    try {
      const body = settings.gzip ? await promisify(gzip)(encode(spans)) : encode(spans);
      const { env } = installation;
      const request = { url, headers, body, timeoutMs, signal: cutOff.signal, env, connect: settings.tls };
      const { status, retryAfterMs } = await post(request);
      if (status < 300) return undefined;
      return {
        reason: `${url.origin}${url.pathname} answered ${status}.`,
        retry: RETRYABLE.includes(status),
        retryAfterMs,
      };
    } catch (error) {
      return { reason: messageOf(error), retry: error instanceof ReeveError };
    }
  }

  function nextBatch(): Span[] {
    const batch: Span[] = [];
    let batchChars = 0;
    for (const { span, chars } of queue) {
      batch.push(span);
      batchChars += chars;
      if (batch.length === maxBatch || batchChars > MAX_CHARS.batch) break;
    }
    return batch;
  }

  async function sendQueued(): Promise<void> {
    let refused = false;
    while (queue.length > 0) {
      const batch = nextBatch();
      const setback = await send(batch);
      if (setback) warnOnce(setback.reason);
      if (setback?.retry) {
        const backOff = Math.max(RETRY_MS.first * 2 ** failures++, setback.retryAfterMs ?? 0);
        return sendIn(Math.min(backOff, RETRY_MS.most));
      }
      failures = 0;
      refused ||= setback !== undefined;
      for (const { chars } of queue.splice(0, batch.length)) queuedChars -= chars;
    }
    // Once all has gone through, the next outage is news again.
    warned = refused;
  }

  function flush(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    sending ??= sendQueued().finally(() => {
      sending = undefined;
      if (queue.length > 0) sendIn(settings.delayMs);
    });
    return sending;
  }

  function sendIn(ms: number): void {
    if (!closing) timer ??= setTimeout(flush, ms).unref();
  }

  return {
    content: settings.content,
    samples: (traceId) => Number.parseInt(traceId.slice(-8), 16) < settings.ratio * 2 ** 32,

    add(span) {
      if (queue.length >= maxQueue || queuedChars > MAX_CHARS.queue)
        return warnOnce(`${queue.length} spans wait for ${url.origin}, so newer ones are dropped.`);
      const chars = charsOf(span);
      queue.push({ span, chars });
      queuedChars += chars;
      if (sending) return;
      if (queue.length >= maxBatch && failures === 0) void flush();
      else sendIn(settings.delayMs);
    },

    async close() {
      closing = true;
      const deadline = setTimeout(() => cutOff.abort(), CLOSING_MS);
      await flush();
      clearTimeout(deadline);
    },
  };
}
