import type { CallOutcome } from "./events.ts";
import { asText, isJsonObject, type Json } from "./json.ts";
import type { CallState, RunState, TaskState } from "./run-state.ts";
import { excerpt } from "./text.ts";
import { type Label, mergeLabels } from "./trust.ts";

/** The tools with which an agent ends its work, and the one that pages through what was spilled. */
export const SUBMIT_PLAN = "submit_plan";
export const SUBMIT_RESULT = "submit_result";
export const READ_ARTIFACT = "read_artifact";

export function labelOfOutcome({ trust, sources = [] }: CallOutcome): Label {
  return { trust, sources };
}

/** A call's result as a model reads it. */
export function resultText({ outcome, intent }: CallState): string {
  const content = outcome?.content ?? null;
  if (intent?.access.kind === "command" && isJsonObject(content)) {
    return `Exit code ${content.exitCode}\n${content.output}`.trimEnd();
  }
  const isLines = Array.isArray(content) && content.every((line) => typeof line === "string" && !line.includes("\n"));
  return (isLines ? content.join("\n") : asText(content)) || "(nothing)";
}

/** A long text as an excerpt that says how to read the rest. A tool's own page, with its closing note, stays whole. */
export function spill(text: string, maxChars: number, artifact: string): string {
  if (text.length <= maxChars * 1.1) return text;
  return excerpt(
    text,
    maxChars,
    (omitted) => `${omitted} characters left out: use ${READ_ARTIFACT} with id "${artifact}"`,
  );
}

const MAX_TASKS_IN_ANSWER = 20;

function outputText({ output, thread, call }: TaskState): string {
  const summary: Json | undefined = thread && isJsonObject(output) ? output.summary : undefined;
  return call ? resultText(call) : asText(summary ?? output);
}

/** The outputs of the tasks that nothing else uses. A lone task's final text is the answer as it stands. */
export function resultOf(run: RunState): { text: string; label: Label } {
  const isLast = (task: TaskState): boolean =>
    !task.item && task.status === "completed" && task.dependents.every(({ status }) => status !== "completed");
  const last = [...run.tasks.values()].filter(isLast);
  const label = last.reduce<Label>((all, task) => mergeLabels(all, task.label), { trust: "system", sources: [] });
  if (last.length === 1 && last[0]) return { text: outputText(last[0]), label };
  const parts = last.slice(0, MAX_TASKS_IN_ANSWER).map((task) => `${task.id}: ${excerpt(outputText(task), 4000)}`);
  if (last.length > parts.length) parts.push(`(and ${last.length - parts.length} more tasks)`);
  return { text: parts.join("\n\n"), label };
}

export function isEdit({ tool }: CallState): boolean {
  return tool === "write_file" || tool === "edit_file" || tool === "delete_file";
}

/** Whether the run's diff is empty, though an agent was let change files or tried to. */
export function changedNothing({ grant, changes, lastWriter, calls }: RunState): boolean {
  if (!lastWriter || changes?.files.length !== 0) return false;
  return grant.write.length > 0 || [...calls.values()].some(isEdit);
}

/** No standing rule may keep an agent from ending, or from reading what it has already been given. */
export function isExemptFromPolicy(tool: string): boolean {
  return tool === SUBMIT_PLAN || tool === SUBMIT_RESULT || tool === READ_ARTIFACT;
}
