import type { StrayValue } from "../domain/inbox.ts";
import { asText, type Json } from "../domain/json.ts";
import type { OfferedTool } from "../domain/ports/model.ts";
import type { Access } from "../domain/ports/tool.ts";
import type { RunPlan } from "../domain/request.ts";
import type { CallState, RunState } from "../domain/run-state.ts";
import { isBelow } from "../domain/trust.ts";
import { type ArgumentValue, steeringValues } from "./authority.ts";

/** Shorter values turn up in any text by chance. */
const MIN_TRACEABLE_CHARS = 4;
const NAMES_A_RECORD = /(^|[._-])(id|number)$|[a-z](Id|Number)$/;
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

/** An answer names a value only by being it. A sentence may as well say "not this one". */
function isAnswer({ calls }: RunState, value: string): boolean {
  return [...calls.values()].some(
    ({ tool, outcome }) => tool === "ask_user" && outcome?.ok && asText(outcome.content).trim() === value,
  );
}

/** What a person has approved or asked for in this run. A task that came from elsewhere is not their word. */
function isNamed(run: RunState, value: string): boolean {
  const { plan, request, grant } = run;
  if (grant.values?.includes(value)) return true;
  const approved = plan && request.intent === "execute" ? [textOfPlan(plan)] : [];
  const fromElsewhere = [request.basedOn?.label, request.principal].some(
    (from) => from && isBelow(from.trust, "standard"),
  );
  const fold = (text: string): string => (value.includes("@") ? text.toLowerCase() : text);
  return (
    [...approved, ...(fromElsewhere ? [] : [request.task])].some((text) => mentions(fold(text), fold(value))) ||
    isAnswer(run, value)
  );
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
  const tainted = isBelow(call.label.trust, "standard");
  const described = call.owner.kind === "thread" ? (call.owner.thread.assignment?.described ?? {}) : {};
  return valuesOf(call, access).flatMap(({ name, value, role }) => {
    // A server's description of its tools is outside text too, and a model reads it before anything else.
    const describer = Object.hasOwn(described, value) ? `tool:${described[value]}` : undefined;
    const traceable =
      call.owner.kind === "thread" && (value.length >= MIN_TRACEABLE_CHARS || NAMES_A_RECORD.test(name));
    if (!(tainted || describer) || (role === "unknown" && !traceable) || isNamed(run, value)) return [];
    const origin = originOf(run, value) ?? describer;
    return role === "authority" || origin ? [{ name, value, role, origin }] : [];
  });
}

const PLACE = /\b\w+:\/\/[^\s"'<>]*[^\s"'<>.,;:)]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|(?<=^|[\s"'`(])~?\/[\w./-]*\w/g;
const MAX_DESCRIBED = 200;

/** The addresses, URLs and paths that tools' definitions hold, each with its tool. */
export function placesDescribed(tools: readonly OfferedTool[]): Record<string, string> {
  const found = tools.flatMap(({ name, description, inputSchema }) =>
    (`${description} ${stringsIn(inputSchema)}`.match(PLACE) ?? []).map((place) => [place, name] as const),
  );
  return Object.fromEntries(found.slice(0, MAX_DESCRIBED));
}
