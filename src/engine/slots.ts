import type { CallState, RunState } from "../domain/run-state.ts";
import type { Toolbox } from "../domain/toolbox.ts";

/**
 * The proposed calls that may go to the gate now. A call takes its slot before its intent is recorded,
 * so a crash never leaves in doubt a call that was only waiting its turn.
 */
export function callsWithSlots(run: RunState, inspecting: ReadonlySet<CallState>, tools: Toolbox): CallState[] {
  if (run.halt || run.unsettled.size > 0 || run.proposed.size === inspecting.size) return [];
  const limits = run.settings.concurrency;
  const laneOf = (call: CallState): string | undefined => tools.get(call.tool)?.lane;
  const isCommand = (call: CallState): boolean => laneOf(call) === "command";

  // A model that edits a file and runs the tests in one reply expects that order. Other calls run together.
  const waitsForSibling = (call: CallState): boolean => {
    if (call.owner.kind !== "thread" || !laneOf(call)) return false;
    const { calls } = call.owner.thread;
    return (
      calls
        .slice(0, calls.indexOf(call))
        .filter((earlier) => earlier.status !== "done" && laneOf(earlier))
        // An edit does not wait behind a question, so that a person sees all of a reply's edits together.
        .some((earlier) => (laneOf(call) === "edit" ? earlier.status !== "waiting" : laneOf(earlier) === "edit"))
    );
  };

  const chosen: CallState[] = [];
  const free = limits.calls - run.running.size - inspecting.size;
  let commands: number | undefined;
  for (const call of run.proposed) {
    if (chosen.length >= free) break;
    if (inspecting.has(call) || waitsForSibling(call)) continue;
    if (isCommand(call)) {
      commands ??= [...run.running, ...inspecting].filter(isCommand).length;
      if (commands >= limits.commands) continue;
      commands++;
    }
    chosen.push(call);
  }
  return chosen;
}
