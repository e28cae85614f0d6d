import type { Budget, Usage } from "../../../domain/budget.ts";
import type { Approvals } from "../../../domain/inbox.ts";
import { asText, isJsonObject, type Json } from "../../../domain/json.ts";
import { oneLine, plural } from "../../../domain/text.ts";
import { colour, safe } from "../terminal.ts";

export function duration(ms: number): string {
  if (ms < 60_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)}s`;
  return `${Math.floor(ms / 60_000)}m ${Math.floor((ms % 60_000) / 1000)}s`;
}

function count(value: number): string {
  if (value < 10_000) return String(value);
  return value < 1_000_000 ? `${Math.round(value / 1000)}k` : `${Number((value / 1_000_000).toFixed(1))}M`;
}

export function renderCost({ usd, unpriced }: Usage): string {
  const priced = `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
  if (!unpriced) return priced;
  return usd > 0 ? `${priced} + unpriced` : "unpriced";
}

export function renderUsage(usage: Usage): string {
  return `${plural(usage.turns, "turn")} · ${count(usage.inputTokens + usage.outputTokens)} tokens · ${renderCost(usage)}`;
}

export function renderBudget({ usd, turns, tokens, minutes }: Budget): string {
  return `$${usd} · ${plural(turns, "turn")} · ${count(tokens)} tokens · ${minutes} min`;
}

const TELLING_ARGUMENTS = ["command", "url", "pattern", "path", "question", "goal", "summary", "query"];

/** A call on one line, for progress. Where a person decides, the arguments are shown whole instead. */
export function describeCall(tool: string, args: Json): string {
  const telling = isJsonObject(args)
    ? TELLING_ARGUMENTS.map((name) => args[name]).find((value) => value !== undefined)
    : undefined;
  const detail = asText(telling ?? args);
  return oneLine(detail === "{}" ? tool : `${tool} ${detail}`, 110);
}

/** Rows under a label each, with later lines of a value kept in its column. Empty rows are left out. */
export function labelled(rows: readonly (readonly [string, string | undefined])[]): string {
  const filled = rows.filter(([, value]) => value);
  const width = Math.max(0, ...filled.map(([label]) => label.length)) + 2;
  return filled
    .map(
      ([label, value = ""]) =>
        `  ${colour.dim(label.padEnd(width))}${value.replaceAll("\n", `\n  ${" ".repeat(width)}`)}`,
    )
    .join("\n");
}

export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const widths = header.map((title, column) =>
    rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), title.length),
  );
  const line = (row: readonly string[]): string =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd();
  return [colour.dim(line(header)), ...rows.map(line)].join("\n");
}

export function timeOf(at: number): string {
  const local = new Date(at - new Date(at).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace("T", " ");
}

export function commands(rows: readonly (readonly [string, string])[]): string {
  return labelled(rows.map(([label, command]) => [label, `reeve ${command}`]));
}

/** Only where more than one person must approve. */
export function renderApprovals({ approvals = [], approvalsNeeded = 1 }: Partial<Approvals>): string[] {
  const who = approvals.length > 0 ? `: ${safe(approvals.map(({ by }) => by).join(", "))}` : "";
  return approvalsNeeded > 1
    ? [colour.yellow(`Approved by ${approvals.length} of the ${approvalsNeeded} people needed${who}`)]
    : [];
}
