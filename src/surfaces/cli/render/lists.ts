import type { InboxEntry } from "../../../domain/inbox.ts";
import type { ExecutionJob } from "../../../domain/queue.ts";
import { oneLine } from "../../../domain/text.ts";
import type { PlanSummary, RunSummary } from "../../../domain/views.ts";
import type { Finding } from "../../../services/doctor.ts";
import { colour, safe } from "../terminal.ts";
import { renderEntry, whatNextForEntry } from "./inbox.ts";
import { renderCost, table, timeOf } from "./parts.ts";

export function renderPlans(plans: readonly PlanSummary[]): string {
  if (plans.length === 0) return 'No plans yet. Draft one with: reeve plan "TASK"';
  const rows = plans.map(({ id, status, version, createdAt, summary }) => [
    id,
    status,
    String(version),
    timeOf(createdAt),
    safe(oneLine(summary, 60)),
  ]);
  return table(["PLAN", "STATUS", "VERSION", "CREATED", "SUMMARY"], rows);
}

export function renderRuns(runs: readonly RunSummary[]): string {
  if (runs.length === 0) return 'No runs yet. Start one with: reeve run "TASK"';
  const rows = runs.map(({ id, label, runType, createdAt, usage, task }) => [
    id,
    label,
    runType === "plan_only" ? "plan" : "execute",
    timeOf(createdAt),
    renderCost(usage),
    safe(oneLine(task, 50)),
  ]);
  return table(["RUN", "STATUS", "TYPE", "STARTED", "COST", "TASK"], rows);
}

export function renderInbox(entries: readonly InboxEntry[]): string {
  if (entries.length === 0) return "Nothing waits for you.";
  return entries.map((entry) => `${renderEntry(entry)}\n${whatNextForEntry(entry)}`).join("\n\n");
}

export function renderEvents(events: readonly { seq: number; at: number; type: string }[]): string {
  const rows = events.map(({ seq, at, type, ...rest }) => [
    String(seq),
    timeOf(at).slice(11),
    type,
    safe(oneLine(JSON.stringify(rest), 140)),
  ]);
  return table(["SEQ", "TIME", "EVENT", "DETAIL"], rows);
}

export function renderFindings(findings: readonly Finding[]): string {
  const marks = { ok: colour.green("✓"), warning: colour.yellow("!"), missing: colour.red("✗") };
  return findings
    .map(
      ({ name, status, detail, fix }) =>
        `${marks[status]} ${name.padEnd(10)} ${safe(detail)}${fix ? `\n  ${"fix:".padEnd(10)} ${colour.bold(fix)}` : ""}`,
    )
    .join("\n");
}

export function renderValue(value: unknown): string {
  return safe(JSON.stringify(value, null, 2));
}

export function renderJobs(jobs: readonly ExecutionJob[]): string {
  if (jobs.length === 0) return "The queue is empty.";
  const rows = jobs.map(({ runId, priority, enqueuedAt, payload }) => [
    runId,
    priority,
    timeOf(enqueuedAt),
    safe(oneLine(payload.task, 60)),
  ]);
  return table(["RUN", "PRIORITY", "QUEUED", "TASK"], rows);
}
