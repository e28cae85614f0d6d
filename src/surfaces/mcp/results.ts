import type { CallToolResult } from "@modelcontextprotocol/server";
import type { ReeveError } from "../../domain/errors.ts";
import { excerpt, oneLine } from "../../domain/text.ts";
import type { PlanView, RunSummary, RunView } from "../../domain/views.ts";
import { afterPlan, afterRun, followRun } from "./next-step.ts";

const MAX_TEXT_CHARS = 30_000;
const MAX_LIST_CHARS = 40_000;

type Fields = Record<string, unknown>;

function briefRun({ id, status, runType, task, planId, workItemId }: RunSummary): Fields {
  return { id, status, runType, task: oneLine(task, 200), planId, workItemId };
}

function orNothing<T>(list: readonly T[] | null): readonly T[] | undefined {
  return list?.length ? list : undefined;
}

function compactRun(run: RunView): Fields {
  const tasks: Record<string, number> = {};
  for (const { status } of run.tasks) tasks[status] = (tasks[status] ?? 0) + 1;
  const waitingFor = run.waitingFor.map(({ id, kind, reason, call }) => ({ id, kind, reason, tool: call?.tool }));
  return {
    ...briefRun(run),
    phase: run.phase,
    answer: run.answer ?? undefined,
    verified: run.verified ?? undefined,
    tasks,
    checks: orNothing(run.checks.map(({ command, status }) => ({ command, status }))),
    changes: orNothing(run.changes),
    waitingFor: orNothing(waitingFor),
    failure: run.failure,
    usage: run.usage,
    next: afterRun(run),
  };
}

function compactPlan(plan: PlanView): Fields {
  const { id, status, version, summary, tasks, grant, checks, workItemId, runId, unprotected } = plan;
  return { id, status, version, summary, tasks, grant, checks, workItemId, runId, unprotected, next: afterPlan(plan) };
}

function shape(action: string, value: unknown): Fields {
  if (Array.isArray(value)) return { results: action === "runs.list" ? value.map(briefRun) : value };
  if (typeof value !== "object" || value === null) return { result: value ?? null };
  // runs_show is the way to a run's every detail.
  if ("waitingFor" in value && "runType" in value)
    return action === "runs.show" ? { ...value, next: afterRun(value as RunView) } : compactRun(value as RunView);
  if ("versions" in value && "grant" in value) return compactPlan(value as PlanView);
  return "run_id" in value ? { ...value, next: followRun(String(value.run_id)) } : { ...value };
}

/** Cuts long texts and lists, so that one result cannot fill the caller's context, and notes where. */
function bounded(fields: Fields): Fields {
  const cut = new Set<string>();
  const json = JSON.stringify(fields, (key, value) => {
    if (typeof value === "string" && value.length > MAX_TEXT_CHARS) {
      cut.add(`${key}: the middle is left out`);
      return excerpt(value, MAX_TEXT_CHARS);
    }
    if (!Array.isArray(value)) return value;
    let room = MAX_LIST_CHARS;
    const over = value.findIndex((element, at) => {
      room -= JSON.stringify(element ?? null).length;
      return at > 0 && room < 0;
    });
    if (over < 0) return value;
    cut.add(`${key}: the first ${over} of ${value.length}`);
    return value.slice(0, over);
  });
  return { ...JSON.parse(json), ...(cut.size > 0 && { truncated: [...cut] }) };
}

/** The text is the same JSON, for clients that show a model only the text. */
export function toolResult(action: string, value: unknown): CallToolResult {
  const structuredContent = bounded(shape(action, value));
  return { content: [{ type: "text", text: JSON.stringify(structuredContent) }], structuredContent };
}

export function toolError({ code, message, runId }: ReeveError): CallToolResult {
  const text = `${code}: ${message}${runId === undefined ? "" : ` The run is ${runId}.`}`;
  return { isError: true, content: [{ type: "text", text }], structuredContent: { error: { code, message, runId } } };
}
