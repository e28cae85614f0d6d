import { noUsage, type Usage } from "../domain/budget.ts";
import type { RunStatus } from "../domain/execution-control.ts";
import { DAY_MS } from "../domain/identity.ts";
import type { ListQuery } from "../domain/ports/store.ts";
import type { RunSummary } from "../domain/views.ts";
import type { Context } from "./context.ts";

const PAGE = 1000;

export interface Tally extends Usage {
  runs: number;
  /** Those that used a model with no known price, so that `usd` leaves some of their cost out. */
  unpricedRuns: number;
}

export interface UsageReport {
  timezone: string;
  total: Tally;
  /** Every day of the period, oldest first. A run counts on the day that it started. */
  days: (Tally & { day: string })[];
  projects: (Tally & { id: string; name: string })[];
  statuses: (Tally & { status: RunStatus })[];
}

const noTally = (): Tally => ({ runs: 0, unpricedRuns: 0, ...noUsage() });

function add(tally: Tally, usage: Usage): void {
  tally.runs++;
  tally.unpricedRuns += Number(usage.unpriced);
  tally.unpriced ||= usage.unpriced;
  for (const key of ["turns", "inputTokens", "cachedInputTokens", "outputTokens", "usd", "activeMs"] as const)
    tally[key] += usage[key];
}

function tallyFor<Key>(tallies: Map<Key, Tally>, key: Key): Tally {
  const tally = tallies.get(key) ?? noTally();
  tallies.set(key, tally);
  return tally;
}

function largestFirst<Key>(tallies: Map<Key, Tally>): [Key, Tally][] {
  return [...tallies].sort(([, a], [, b]) => b.usd - a.usd || b.runs - a.runs);
}

async function* newestRuns({ store }: Context, query: ListQuery<RunStatus>): AsyncGenerator<RunSummary> {
  for (let after: string | undefined; ; ) {
    const page = await store.read.runs({ ...query, after });
    yield* page;
    if (page.length < query.limit) return;
    after = page.at(-1)?.id;
  }
}

export async function reportUsage(
  context: Context,
  period: { days: number; timezone?: string; projectIds?: readonly string[] },
): Promise<UsageReport> {
  const { store, clock, principal } = context;
  const { orgId } = principal;
  // Sweden writes dates as ISO 8601 does.
  const calendar = new Intl.DateTimeFormat("sv-SE", { timeZone: period.timezone });
  const today = Date.parse(calendar.format(clock.now()));
  const dayBefore = (days: number): string => new Date(today - days * DAY_MS).toISOString().slice(0, 10);
  const first = dayBefore(period.days - 1);

  const total = noTally();
  const days = new Map(Array.from({ length: period.days }, (_, ago) => [dayBefore(ago), noTally()] as const).reverse());
  const projects = new Map<string, Tally>();
  const statuses = new Map<RunStatus, Tally>();
  for await (const run of newestRuns(context, { orgId, projectIds: period.projectIds, limit: PAGE })) {
    const day = calendar.format(run.createdAt);
    if (day < first) break;
    for (const tally of [total, tallyFor(days, day), tallyFor(projects, run.projectId), tallyFor(statuses, run.status)])
      add(tally, run.usage);
  }
  const nameOf = async (id: string): Promise<string> => (await store.read.items.project(orgId, id))?.name ?? id;
  return {
    timezone: calendar.resolvedOptions().timeZone,
    total,
    days: [...days].map(([day, tally]) => ({ day, ...tally })),
    projects: await Promise.all(
      largestFirst(projects).map(async ([id, tally]) => ({ id, name: await nameOf(id), ...tally })),
    ),
    statuses: largestFirst(statuses).map(([status, tally]) => ({ status, ...tally })),
  };
}
