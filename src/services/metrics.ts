import { requireHostOrg, requireScope } from "../domain/access.ts";
import { ReeveError } from "../domain/errors.ts";
import { RUN_STATUSES } from "../domain/execution-control.ts";
import type { Histogram } from "../domain/histogram.ts";
import type { Figures, RunTotals } from "../domain/ports/operations-store.ts";
import type { Principal } from "../domain/request.ts";
import type { Services } from "./context.ts";

export interface ServerFigures {
  requestTimes: Histogram;
  openStreams: number;
}

/** Counting reads every run's row. A count that is slow is reused for this many times as long as it took. */
const REUSE_FACTOR = 100;
const SLOW_MS = 50;

type Samples = [suffix: string, value: number][];

function family(name: string, type: string, help: string, samples: Samples | number): string {
  const lines = (typeof samples === "number" ? [["", samples]] : samples).map(
    ([suffix, value]) => `reeve_${name}${suffix} ${value}\n`,
  );
  return `# HELP reeve_${name} ${help}\n# TYPE reeve_${name} ${type}\n${lines.join("")}`;
}

function histogram(name: string, help: string, { buckets, seconds, count }: Histogram): string {
  const bounded: Samples = buckets.map(({ upTo, count: within }) => [
    `_bucket{le="${Number.isFinite(upTo) ? upTo : "+Inf"}"}`,
    within,
  ]);
  return family(name, "histogram", help, [...bounded, ["_sum", seconds], ["_count", count]]);
}

function ofStore({ runs, queued, oldestQueuedAt, inbox }: Figures, now: number): string[] {
  const total = (field: Exclude<keyof RunTotals, "status">): number => runs.reduce((sum, row) => sum + row[field], 0);
  const byStatus: Samples = RUN_STATUSES.map((status) => [
    `{status="${status}"}`,
    runs.find((row) => row.status === status)?.runs ?? 0,
  ]);
  const age = Math.max(0, now - (oldestQueuedAt ?? now)) / 1000;
  return [
    family("runs", "gauge", "Runs, by status.", byStatus),
    family("queue_depth", "gauge", "Runs that have work and no process.", queued),
    family("queue_oldest_age_seconds", "gauge", "Time since the oldest of those was made.", age),
    family("inbox_open", "gauge", "Approvals and questions that wait for a person.", inbox),
    family("model_calls_total", "counter", "Model calls of runs that were answered.", total("turns")),
    family("model_tokens_total", "counter", "Tokens of those calls. Input includes cached input.", [
      ['{kind="input"}', total("inputTokens")],
      ['{kind="cached_input"}', total("cachedInputTokens")],
      ['{kind="output"}', total("outputTokens")],
    ]),
    family("model_cost_usd_total", "counter", "Cost of those calls, where the price is known.", total("usd")),
  ];
}

/** The figures span every org and project. */
function requireOverseer(principal: Principal): void {
  requireScope(principal, "read", "/metrics");
  requireHostOrg(principal, "Metrics");
  if ((principal.role !== "owner" && principal.role !== "admin") || principal.projectIds)
    throw new ReeveError("denied", "Metrics need an owner's or admin's token that is not limited to some projects.");
}

/** Gives Prometheus's text format. No label holds anything that a person or a model wrote. */
export function createMetrics({ store, clock }: Services): (asker: Principal, own: ServerFigures) => Promise<string> {
  let latest: Promise<Figures> | undefined;
  let reuseUntil = 0;

  function figures(): Promise<Figures> {
    const began = clock.now();
    if (latest && began < reuseUntil) return latest;
    reuseUntil = Number.POSITIVE_INFINITY;
    let tookMs = 0;
    latest = store.read.operations.metrics
      .figures()
      .then((counted) => {
        tookMs = clock.now() - began;
        return counted;
      })
      .finally(() => {
        reuseUntil = tookMs < SLOW_MS ? 0 : began + tookMs * REUSE_FACTOR;
      });
    return latest;
  }

  return async (asker, { requestTimes, openStreams }) => {
    requireOverseer(asker);
    return [
      ...ofStore(await figures(), clock.now()),
      histogram("commit_seconds", "This process's transactions, with their wait for a turn.", store.commitTimes),
      histogram("request_seconds", "This process's API and MCP requests, until an answer begins.", requestTimes),
      family("open_streams", "gauge", "Event streams that this process has open.", openStreams),
    ].join("");
  };
}
