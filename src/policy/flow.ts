import type { StrayValue } from "../domain/inbox.ts";
import { asText, type Json } from "../domain/json.ts";
import type { Access } from "../domain/ports/tool.ts";
import type { RunPlan } from "../domain/request.ts";
import type { CallState, RunState } from "../domain/run-state.ts";
import { isBelow } from "../domain/trust.ts";
import { type ArgumentValue, steeringValues } from "./authority.ts";

/** Shorter values turn up in any text by chance. */
const MIN_TRACEABLE_CHARS = 4;
const CONTINUES_BEFORE = /[\p{L}\p{N}_@.+\-/%=&?]/u;
const CONTINUES_AFTER = /^(?:[\p{L}\p{N}_@+\-/%=&#]|[.:?][\p{L}\p{N}/])/u;

/** Whether the value stands in the text whole: `bob@example.com` is not named by `bob@example.com.evil.net`. */
function mentions(text: string, value: string): boolean {
  for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + 1)) {
    const end = at + value.length;
    if (!CONTINUES_BEFORE.test(text.charAt(at - 1)) && !CONTINUES_AFTER.test(text.slice(end, end + 2))) return true;
  }
  return false;
}

function stringsIn(value: Json): string {
  return typeof value === "object" && value !== null ? Object.values(value).map(stringsIn).join("\n") : asText(value);
}

const planTexts = new WeakMap<RunPlan, string>();

function textOfPlan(plan: RunPlan): string {
  const text =
    planTexts.get(plan) ??
    [
      plan.summary,
      ...plan.tasks.map((task) => stringsIn(["goal" in task ? task.goal : task.params, task.map?.over ?? ""])),
    ]
      .join("\n")
      .replace(/\$\{\{[^{}]*\}\}/g, " ");
  planTexts.set(plan, text);
  return text;
}

/** What a person has approved, or said, in this run. A task that came from elsewhere is not their word. */
function isNamed({ plan, request, grant, saidByPeople }: RunState, value: string): boolean {
  if (grant.values?.includes(value)) return true;
  const approved = plan && request.intent === "execute" ? [textOfPlan(plan)] : [];
  const fromElsewhere = [request.basedOn?.label, request.principal].some(
    (from) => from && isBelow(from.trust, "standard"),
  );
  const ownTask = fromElsewhere ? [] : [request.task];
  return [...approved, ...ownTask, ...saidByPeople].some((text) => mentions(text, value));
}

function originOf(run: RunState, value: string): string | undefined {
  for (const { outcome, tool } of run.calls.values()) {
    if (!outcome || !isBelow(outcome.trust, "standard") || !mentions(stringsIn(outcome.content), value)) continue;
    return outcome.sources?.find((source) => !source.startsWith("user:")) ?? `tool:${tool}`;
  }
  return undefined;
}

function valuesOf({ args }: CallState, access: Access): ArgumentValue[] {
  if (access.kind === "fetch") return [{ name: "url", value: access.url, role: "authority" }];
  if (access.kind === "command") return [{ name: "command", value: access.line, role: "authority" }];
  return access.kind === "external" ? steeringValues(args, access.authority) : [];
}

/**
 * The values of an outward call, made after untrusted input, that no person has named. An argument whose
 * name does not tell its role counts only if a model took its value from untrusted text.
 */
export function strayValues(run: RunState, call: CallState, access: Access): StrayValue[] {
  if (!isBelow(call.label.trust, "standard")) return [];
  return valuesOf(call, access).flatMap(({ name, value, role }) => {
    const traceable = call.owner.kind === "thread" && value.length >= MIN_TRACEABLE_CHARS;
    if ((role === "unknown" && !traceable) || isNamed(run, value)) return [];
    const origin = originOf(run, value);
    return role === "authority" || origin ? [{ name, value, role, origin }] : [];
  });
}
