import type { Failure, ScriptPurpose } from "../../domain/events.ts";
import { resultOf, resultText, spill } from "../../domain/results.ts";
import { type CallState, hasFailed, latestScript, nextCallId, type RunState } from "../../domain/run-state.ts";
import { excerpt, plural } from "../../domain/text.ts";
import type { Step, Steps } from "./ports.ts";
import { hasOnlyTalked, NO_FILE_CHANGED } from "./unchanged.ts";

const MAX_REPORT_CHARS = 6000;

function stop(error: Failure): Step {
  return { type: "agent:error", agent: "executor", error };
}

function isFromThisRound({ owner }: CallState, run: RunState): boolean {
  return owner.kind === "script" && owner.round === run.checkRound;
}

/** Gives the command's finished call, or starts it if no call `counts`. */
function* script(
  run: RunState,
  purpose: ScriptPurpose,
  command: string,
  counts: (call: CallState) => boolean,
): Steps<CallState | undefined> {
  const call = latestScript(run, purpose, command);
  if (call && (!call.outcome || counts(call))) return call.outcome && call;
  yield { type: "script:call", call: nextCallId(run), purpose, command };
  return undefined;
}

function setupCommands({ request, plan }: RunState): readonly string[] {
  return request.intent === "execute" && request.mode === "isolated" ? (plan?.setup.commands ?? []) : [];
}

/** What a command installed is not stored, so it stays behind when the run moves. */
function ranInOldCopy({ intent, copyId }: CallState, run: RunState): boolean {
  return intent !== undefined && copyId !== run.copy?.id;
}

/** Whether a rebuilt copy still lacks a setup command that must come before this call. */
export function awaitsSetup(call: CallState, run: RunState): boolean {
  if (!run.copy) return false;
  const purpose = call.owner.kind === "script" && call.owner.purpose === "baseline" ? "baseline" : "setup";
  for (const command of setupCommands(run)) {
    const last = latestScript(run, purpose, command);
    if (last === call) return false;
    if (!last?.outcome || ranInOldCopy(last, run) || (purpose === "setup" && !last.outcome.ok)) return true;
  }
  return false;
}

/** Sets a rebuilt copy up again, and then lets the calls that waited for it go on. */
export function* setUpAgain(run: RunState): Steps {
  if (run.awaitingSetup.size === 0) return;
  yield* setUp(run);
  for (const call of run.awaitingSetup) if (!awaitsSetup(call, run)) yield { type: "call:redo", call: call.id };
}

/** Says whether the copy is ready for the first task. */
export function* setUp(run: RunState): Steps<boolean> {
  const counts = (last: CallState): boolean =>
    last.outcome?.ok ? !ranInOldCopy(last, run) : isFromThisRound(last, run);
  for (const command of setupCommands(run)) {
    const call = yield* script(run, "setup", command, counts);
    if (call?.outcome?.ok) continue;
    if (call)
      yield stop({
        kind: "task",
        message: `The setup command \`${command}\` failed. ${excerpt(resultText(call), 2000)}`,
      });
    return false;
  }
  return true;
}

/** What follows the last task: checks, fixes, the diff, and the result for Memory. */
export function* advanceStage(run: RunState): Steps {
  const checks = run.request.intent === "execute" ? (run.plan?.checks ?? []) : [];
  switch (run.stage) {
    case "working": {
      if (run.openTasks > 0 || !(yield* setUp(run))) return;
      const failure = failureOfTasks(run);
      return yield failure ? stop(failure) : { type: "run:phase", phase: checks.length > 0 ? "testing" : "verifying" };
    }
    case "testing":
      return yield* test(run, checks);
    case "fixing":
      if (run.lastWriter?.status !== "ended") return;
      return yield run.lastWriter.failure ? stop(run.lastWriter.failure) : { type: "run:phase", phase: "testing" };
    case "verifying":
      return yield run.touchedWorkspace ? { type: "changes:capture" } : { type: "changes:record", content: null };
    case "captured":
      return yield { type: "memory:store", ...resultOf(run).label };
    default:
      return;
  }
}

function failureOfTasks(run: RunState): Failure | undefined {
  const unfinished = [...run.tasks.values()].filter((task) => !task.item && hasFailed(task));
  const causes = unfinished.filter(({ status }) => status !== "blocked");
  const first = causes[0]?.failure;
  if (!first || run.tasks.size === 1) return first;
  const lines = causes
    .slice(0, 5)
    .map(
      ({ id, status, failure }) =>
        `Task "${id}" ${status === "failed" ? "failed" : "stopped"}: ${excerpt(failure?.message ?? "", 1500)}`,
    );
  if (causes.length > lines.length) lines.push(`${plural(causes.length - lines.length, "more task")} failed.`);
  if (unfinished.length > causes.length)
    lines.push(`That blocks ${plural(unfinished.length - causes.length, "task")}.`);
  return { kind: first.kind, message: lines.join("\n") };
}

function* test(run: RunState, checks: readonly string[]): Steps {
  const failed = new Map<string, CallState>();
  for (const command of checks) {
    const call = yield* script(run, "check", command, (last) => isFromThisRound(last, run));
    if (!call) return;
    if (!call.outcome?.ok) failed.set(command, call);
  }
  if (failed.size === 0) return yield { type: "run:phase", phase: "verifying" };

  // Only a check that fails is tried on the original files, so a run that passes pays for its checks once.
  for (const command of [...(run.plan?.setup.commands ?? []), ...failed.keys()]) {
    const isSetup = setupCommands(run).includes(command);
    if (!(yield* script(run, "baseline", command, (last) => !isSetup || !ranInOldCopy(last, run)))) return;
  }

  const report = (show: (call: CallState) => string): string =>
    [...failed]
      .map(([command, call]) => {
        const before = latestScript(run, "baseline", command)?.outcome?.ok ? "passed" : "also failed";
        return `The check \`${command}\` failed (it ${before} before this run). ${show(call)}`;
      })
      .join("\n\n");

  if (!run.lastWriter || run.fixes >= run.settings.fixAttempts) {
    const after = run.fixes > 0 ? `\nThe agent had ${plural(run.fixes, "attempt")} to fix it.` : "";
    return yield stop({ kind: "checks", message: report((call) => excerpt(resultText(call), 1500)) + after });
  }
  const shown = report((call) => spill(resultText(call), MAX_REPORT_CHARS, call.id));
  const content = `${shown}\n\nFind the cause and fix it.${hasOnlyTalked(run) ? ` ${NO_FILE_CHANGED}` : ""}`;
  yield { type: "run:phase", phase: "fixing" };
  yield { type: "thread:note", thread: run.lastWriter.id, kind: "fix", content };
}
