import { asText } from "../../domain/json.ts";
import { changedNothing, isEdit, resultText, SUBMIT_RESULT } from "../../domain/results.ts";
import type { CallState, RunState } from "../../domain/run-state.ts";
import { oneLine } from "../../domain/text.ts";
import type { Steps } from "./ports.ts";

/** Says so where an agent may believe that it has done work of which nothing has reached a file. */
export const NO_FILE_CHANGED = "No file has changed. Text changes nothing: call edit_file or write_file.";

/** Whether it is certain, with no look at the files, that no agent or task has changed one. */
export function hasOnlyTalked({ calls, threads }: RunState): boolean {
  const mayHaveWritten = ({ owner, effect, outcome, access }: CallState): boolean =>
    owner.kind !== "script" && effect === "write" && (outcome?.ok === true || access?.kind === "command");
  return (
    ![...calls.values()].some(mayHaveWritten) && ![...threads.values()].some(({ assignment }) => assignment?.outside)
  );
}

/**
 * Checks that pass on untouched files prove nothing about the work. So an agent that was to change files and did not is
 * asked once more. The run may then end with nothing changed only if an agent has looked, and no edit of its failed.
 */
export function* doubtUnchanged(run: RunState): Steps {
  const { lastWriter } = run;
  if (run.halt || !lastWriter || !run.plan?.grant.write.length || !changedNothing(run)) return;
  const calls = [...run.calls.values()].filter(({ owner, tool }) => owner.kind !== "script" && tool !== SUBMIT_RESULT);
  const succeeded = ({ outcome }: CallState): boolean => outcome?.ok === true;
  const wasStopped = calls.some(({ refusedBy }) => refusedBy === "person.denied" || refusedBy === "policy.deny");
  const wentOutside = calls.some(
    (call) => succeeded(call) && call.access?.kind === "external" && call.effect !== "read",
  );
  if (wasStopped || wentOutside) return;

  const edits = calls.filter(isEdit);
  const failedEdit = edits.some(succeeded) ? undefined : edits.at(-1);
  const cause = failedEdit && `last ${failedEdit.tool} failed: ${oneLine(resultText(failedEdit), 300)}`;
  if (run.fixes === 0 && run.settings.fixAttempts > 0) {
    const content = [
      lastWriter.assignment?.outside ? "No file has changed." : NO_FILE_CHANGED,
      cause && `Your ${cause}`,
      "Make the change now, or, if you have seen that none is needed, say why.",
    ];
    yield { type: "run:phase", phase: "fixing" };
    yield { type: "thread:note", thread: lastWriter.id, kind: "fix", content: content.filter(Boolean).join("\n") };
  } else if (cause || !calls.some(({ intent }) => intent)) {
    const said = oneLine(asText(lastWriter.answer?.output ?? ""), 300);
    const why = cause ? `Its ${cause}` : "It used no tool.";
    const message = `The plan was to change files, and the agent changed none. ${why}\nIt said: ${said}`;
    yield { type: "agent:error", agent: "executor", error: { kind: "task", message } };
  }
}
