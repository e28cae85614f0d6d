import type { Recorded } from "../domain/events.ts";
import { canonicalJson, fingerprint, isJsonObject, type Json, sha256 } from "../domain/json.ts";
import type { PlanApproval, PlanEvent } from "../domain/plan.ts";
import { RECEIPT_FORMAT, type ReceiptBody, type ReceiptCall, type ReceiptVerdict } from "../domain/receipt.ts";
import type { CallState, RunState } from "../domain/run-state.ts";
import { summarize } from "../engine/summary.ts";
import { describeChange } from "../policy/changes.ts";
import { checksOf } from "./run-view.ts";

const MAX_CLEAR_CHARS = 2000;
const MAX_CLEAR_MEMBERS = 200;
const MAX_CLEAR_DEPTH = 16;
/** What a call acts on is what a reader came to see, however long it is. */
const ALWAYS_CLEAR = new Set(["command", "path", "url"]);

const timeOf = (at: number): string => new Date(at).toISOString();

function abridged(value: Json, depth = 0): Json {
  const byHash = (text: string): Json => ({ sha256: sha256(text), bytes: Buffer.byteLength(text) });
  if (typeof value === "string") return value.length > MAX_CLEAR_CHARS ? byHash(value) : value;
  if (value === null || typeof value !== "object") return value;
  if (depth >= MAX_CLEAR_DEPTH || Object.keys(value).length > MAX_CLEAR_MEMBERS) return byHash(canonicalJson(value));
  if (!isJsonObject(value)) return value.map((member) => abridged(member, depth + 1));
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [
      key,
      ALWAYS_CLEAR.has(key) && typeof member === "string" ? member : abridged(member, depth + 1),
    ]),
  );
}

export function callerOf({ owner }: CallState): string {
  if (owner.kind === "thread") return `agent:${owner.thread.agent}`;
  return owner.kind === "task" ? `task:${owner.task.id}` : `reeve:${owner.purpose}`;
}

function verdictIn({ at, event }: Recorded): [call: string, ReceiptVerdict] | undefined {
  const verdict = (
    decision: ReceiptVerdict["decision"],
    { rule, policy, votes }: Pick<ReceiptVerdict, "rule" | "policy" | "votes">,
    reason?: string,
  ): ReceiptVerdict => ({ at: timeOf(at), decision, rule, policy, votes, reason });
  if (event.type === "call:start") return [event.call, verdict("allow", event)];
  if (event.type === "call:refuse") return [event.call, verdict("deny", event, event.content)];
  if (event.type !== "inbox:open" || event.content.kind !== "approval" || !event.content.call) return undefined;
  return [event.content.call.id, verdict("ask", event.content, event.content.reason)];
}

function outcomeOf({ outcome, evidence, intent, unmade }: CallState, last?: ReceiptVerdict): ReceiptCall["outcome"] {
  if (last?.decision === "deny") return "refused";
  if (unmade) return "not_run";
  const known = outcome ?? evidence;
  if (known) return known.ok ? "ok" : "failed";
  return intent ? "unknown" : "not_run";
}

function callsOf(run: RunState, events: readonly Recorded[]): ReceiptCall[] {
  const verdicts = new Map<string, ReceiptVerdict[]>();
  const threats = new Map<string, string[]>();
  for (const recorded of events) {
    const judged = verdictIn(recorded);
    if (judged) verdicts.set(judged[0], [...(verdicts.get(judged[0]) ?? []), judged[1]]);
    if (recorded.event.type === "guardian:flag") threats.set(recorded.event.call, recorded.event.threats);
  }
  return [...run.calls.values()].map((call) => ({
    id: call.id,
    tool: call.tool,
    args: abridged(call.args),
    by: callerOf(call),
    outside: call.outside,
    trust: call.label.trust,
    verdicts: verdicts.get(call.id) ?? [],
    outcome: outcomeOf(call, verdicts.get(call.id)?.at(-1)),
    resultHash: call.outcome && fingerprint(call.outcome.content),
    threats: threats.get(call.id),
  }));
}

function decisionsIn({ at, event }: Recorded): ReceiptBody["decisions"] {
  if (!("by" in event) || typeof event.by !== "string" || event.type === "output:begin") return [];
  const made = { at: timeOf(at), by: event.by, action: event.type };
  if (event.type === "inbox:decide") return [{ ...made, call: event.call, decision: event.decision }];
  if (event.type === "run:steer") return [{ ...made, detail: abridged(event.text) }];
  if (event.type === "run:retry") return [{ ...made, detail: { skip: event.skip, budget: { ...event.budget } } }];
  return [made];
}

/** The version that the run executed, or for a planning run, the one that it drafted. */
function planOf({ id, request }: RunState, events: readonly Recorded<PlanEvent>[]): ReceiptBody["plan"] {
  for (const { event } of events) {
    if (event.type !== "plan:draft" || request.planId === undefined) continue;
    if (request.approval ? event.version === request.approval.version : event.sourceRunId === id)
      return { id: request.planId, version: event.version, hash: event.hash, summary: event.content.summary };
  }
  return null;
}

function approvalsOf(
  approval: PlanApproval | undefined,
  planEvents: readonly Recorded<PlanEvent>[],
): Pick<ReceiptBody, "approvers" | "standingApproval"> {
  if (!approval) return { approvers: [] };
  const { version, hash, standing } = approval;
  const given =
    standing?.given ??
    planEvents.flatMap(({ at, event }) =>
      event.type === "plan:approve" && event.version === version ? [{ ...event, at }] : [],
    );
  const approvers = given.map(({ by, at, unsandboxed }) => ({ by, at: timeOf(at), version, hash, unsandboxed }));
  if (!standing) return { approvers };
  const expiries = standing.given.flatMap(({ expiresAt }) => expiresAt ?? []);
  const expiresAt = expiries.length > 0 ? timeOf(Math.min(...expiries)) : null;
  return { approvers, standingApproval: { id: standing.id, automationId: standing.automationId, expiresAt } };
}

/** An outside agent stands in for a model, as `acp/NAME`. */
function modelsOf({ settings, threads }: RunState): string[] {
  const outside = [...threads.values()].flatMap(({ assignment, models }) => (assignment?.outside ? models : []));
  return [...new Set([...settings.models, ...outside])];
}

export function receiptBody(
  run: RunState,
  events: readonly Recorded[],
  planEvents: readonly Recorded<PlanEvent>[],
  journal: ReceiptBody["journal"],
): ReceiptBody {
  const { intent, orgId, projectId, workItemId, principal, surface, source, mode, approval, task } = run.request;
  const { status, verified, usage } = summarize(run);
  const calls = callsOf(run, events);
  const ranCommands = events.some(({ event }) => event.type === "call:start" && event.access.kind === "command");
  return {
    format: RECEIPT_FORMAT,
    run: {
      id: run.id,
      type: intent,
      status,
      failure: run.halt?.failure,
      orgId,
      projectId,
      workItemId,
      startedBy: principal.id,
      surface,
      source,
      mode,
      models: modelsOf(run),
      startedAt: timeOf(run.createdAt),
      updatedAt: timeOf(run.updatedAt),
    },
    task,
    answer: abridged(run.answer),
    plan: planOf(run, planEvents),
    grant: run.grant,
    ...approvalsOf(approval, planEvents),
    decisions: events.flatMap(decisionsIn),
    calls,
    refusals: calls.flatMap(({ id, tool, verdicts }) =>
      verdicts.flatMap(({ decision, rule, reason = "" }) =>
        decision === "deny" ? [{ call: id, tool, rule, reason }] : [],
      ),
    ),
    checks: checksOf(run).map(({ output: _, ...check }) => check),
    verified,
    unsandboxed: ranCommands && !run.settings.sandboxed,
    cost: usage,
    baseCommit: run.changes?.head ?? null,
    changes:
      run.changes?.files.map((file) => ({ ...describeChange(run, file), before: file.before, after: file.after })) ??
      null,
    result: run.delivered ?? null,
    journal,
  };
}
