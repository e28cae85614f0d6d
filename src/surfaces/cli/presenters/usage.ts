import { plural } from "../../../domain/text.ts";
import type { usageActions } from "../../../services/actions/usage.ts";
import type { Tally, UsageReport } from "../../../services/usage.ts";
import { renderCost, renderUsage, table } from "../render/parts.ts";
import { safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

function tallies<Row extends Tally>(title: string, rows: readonly Row[], nameOf: (row: Row) => string): string {
  const cells = rows
    .filter(({ runs }) => runs > 0)
    .map((row) => [safe(nameOf(row)), String(row.runs), String(row.inputTokens + row.outputTokens), renderCost(row)]);
  return table([title, "RUNS", "TOKENS", "COST"], cells);
}

function renderReport({ total, days, projects, statuses }: UsageReport): string {
  const period = `the last ${plural(days.length, "day")}`;
  if (total.runs === 0) return `No runs in ${period}.`;
  return [
    tallies("DAY", days, ({ day }) => day),
    tallies("PROJECT", projects, ({ name }) => name),
    tallies("STATUS", statuses, ({ status }) => status),
    `In ${period}: ${plural(total.runs, "run")} · ${renderUsage(total)}`,
  ].join("\n\n");
}

export const usagePresenters: Presenters<typeof usageActions> = { report: printed(renderReport) };
