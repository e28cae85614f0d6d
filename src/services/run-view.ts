import { canSee } from "../domain/access.ts";
import { SUMMARIZER_AGENT } from "../domain/assignment.ts";
import { ReeveError } from "../domain/errors.ts";
import type { RunStatus } from "../domain/execution-control.ts";
import { isWorking, statusOf } from "../domain/execution-control.ts";
import { asText } from "../domain/json.ts";
import type { RunRow } from "../domain/ports/store.ts";
import { resultText } from "../domain/results.ts";
import {
  type CallState,
  latestScript,
  type RunState,
  type TaskState,
  type ThreadState,
  taskOfCall,
} from "../domain/run-state.ts";
import { excerpt } from "../domain/text.ts";
import type { AgentView, CheckView, RunView, TaskView } from "../domain/views.ts";
import { loadRun } from "../engine/journal.ts";
import { isRevisable, summarize } from "../engine/summary.ts";
import { judgeAdherence } from "../knowledge/behaviors/adherence.ts";
import { conductOf } from "../knowledge/conduct.ts";
import { describeChange } from "../policy/changes.ts";
import type { Context } from "./context.ts";

const MAX_CHECK_OUTPUT_CHARS = 4000;

/** A run that the caller may not see is answered like one that does not exist. */
export async function requireRun(
  { store, principal }: Pick<Context, "store" | "principal">,
  id: string,
): Promise<RunRow> {
  const row = await store.read.run(id);
  if (!row || !canSee(principal, row.summary)) throw new ReeveError("not_found", `There is no run "${id}".`);
  return row;
}

export async function showRun(context: Context, id: string): Promise<RunView> {
  await requireRun(context, id);
  const signals = await context.store.read.signalsFor(id);
  const run = await loadRun(context.store.read, id);
  // A decision that no process has read yet has still been made.
  const woken = signals.some(
    ({ signal }) => ["run:resume", "run:retry"].includes(signal.type) || (signal.type === "inbox:decide" && !run.halt),
  );
  const view = viewOf(run, woken && !isWorking(statusOf(run)) ? "queued" : undefined);
  const isDecided = (entry: string): boolean =>
    signals.some(({ signal }) => signal.type === "inbox:decide" && signal.entry === entry);
  return { ...view, waitingFor: view.waitingFor.filter((entry) => !isDecided(entry.id)) };
}

export function checksOf(run: RunState): CheckView[] {
  const checks = run.request.intent === "execute" ? (run.plan?.checks ?? []) : [];
  return checks.map((command) => {
    const latest = latestScript(run, "check", command);
    const before = latestScript(run, "baseline", command)?.outcome;
    return {
      command,
      status: latest?.outcome ? (latest.outcome.ok ? "passed" : "failed") : "pending",
      attempts: run.scripts.filter(
        ({ owner }) => owner.kind === "script" && owner.purpose === "check" && owner.command === command,
      ).length,
      failedBefore: before && !before.ok,
      output: latest?.outcome && excerpt(resultText(latest), MAX_CHECK_OUTPUT_CHARS),
    };
  });
}

/** For each task that was stopped inside a write, what is known of that write. */
function openWrites(run: RunState): Map<TaskState | undefined, string> {
  const stopped = [...run.calls.values()].filter(
    ({ outcome, intent, status }) => !outcome && intent?.effect === "write" && (run.halt || status === "held"),
  );
  const describe = ({ tool, evidence }: CallState): string =>
    evidence
      ? `${tool} was running, and later ${evidence.ok ? "finished" : "failed"}.`
      : `${tool} was running and may have taken effect.`;
  return new Map(stopped.map((call) => [taskOfCall(call), describe(call)]));
}

function taskView(task: TaskState, ended: boolean, openWrite?: string): TaskView {
  const { id, status, spec, output, label } = task;
  const reason = [task.reason, openWrite].filter(Boolean).join(" ") || undefined;
  const actor = "tool" in spec ? { tool: spec.tool } : { agent: task.thread?.agent ?? spec.agent };
  return {
    id,
    status: ended && status === "running" ? "cancelled" : status,
    ...actor,
    dependencies: task.item ? [] : spec.dependencies,
    output,
    trust: label.trust,
    reason,
  };
}

function agentView(thread: ThreadState, run: RunState): AgentView[] {
  const { assignment, task, depth, escalation, said } = thread;
  if (!assignment || assignment.agent === SUMMARIZER_AGENT) return [];
  const { agent, version, role, reasons, heldOut, context } = assignment;
  // A command's changes can be laid at an agent's door only if nothing else could have made them.
  const changed = run.tasks.size === 1 && depth === 0 ? (run.changes?.files.map(({ path }) => path) ?? []) : [];
  const words = [...said, asText(thread.answer?.output ?? "")].join("\n");
  const judged = judgeAdherence(
    assignment.behaviors,
    assignment.behaviors.length > 0 ? conductOf(thread) : [],
    words,
    changed,
  );
  return [{ task: task.id, depth, agent, version, role, reasons, escalation, ...judged, heldOut, context }];
}

export function viewOf(run: RunState, status?: RunStatus): RunView {
  const { surface, principal, source, mode, output, approval, task } = run.request;
  const { delivered, halt } = run;
  const writes = openWrites(run);
  return {
    ...summarize(run, status),
    task,
    answer: run.answer,
    surface,
    startedBy: principal.id,
    source,
    mode,
    output,
    models: run.settings.models,
    sandboxed: run.settings.sandboxed,
    approval,
    grant: run.grant,
    budget: run.grant.budget,
    phases: [...run.phases],
    tasks: [...run.tasks.values()].map((state) =>
      taskView(state, halt !== undefined && halt.status !== "paused", writes.get(state)),
    ),
    agents: [...run.threads.values()].flatMap((thread) => agentView(thread, run)),
    revisable: isRevisable(run),
    handoffs: run.handoffs ?? [],
    corrections: [...run.corrections],
    checks: checksOf(run),
    waitingFor: [...run.inbox.values()],
    failure: halt?.failure && {
      ...halt.failure,
      message: [halt.failure.message, ...new Set(writes.values())].join(" "),
    },
    changes: run.changes?.files.map((file) => describeChange(run, file)) ?? null,
    delivered:
      delivered?.output === "local_sync"
        ? { output: delivered.output, files: delivered.edits.map(({ path }) => path) }
        : (delivered ?? undefined),
  };
}
