import { PROPOSE_BEHAVIOR } from "../../domain/assignment.ts";
import { VERDICTS } from "../../domain/items.ts";
import { asText, isJsonObject } from "../../domain/json.ts";
import { SUBMIT_RESULT } from "../../domain/results.ts";
import type { RunState, ThreadState } from "../../domain/run-state.ts";
import { isLearningTask, reflectsOnCorrection } from "../../knowledge/behaviors/reflection.ts";

const VERDICT = new RegExp(String.raw`\b(${VERDICTS.join("|")})\b`);

/** What to tell an agent that is about to end with words in place of the call that would give them effect. */
export function reminderFor(thread: ThreadState, { request }: RunState): string | undefined {
  const { answer, history, tools, system, parentCall, assignment } = thread;
  if (thread.reminded || parentCall || assignment?.outside) return undefined;
  const results = (name: string): unknown[] =>
    history.flatMap(({ tool, outcome }) => (tool === name && outcome?.ok ? [outcome.content] : []));

  if (isLearningTask(request.task)) {
    return reflectsOnCorrection(request.task) && results(PROPOSE_BEHAVIOR).length === 0
      ? `Nothing has been proposed: only a call of ${PROPOSE_BEHAVIOR} does that. Call it now with a name, a ` +
          "description and an instruction, or say why the correction holds no lesson."
      : undefined;
  }
  const mayJudge = tools.includes(SUBMIT_RESULT) && VERDICT.test(system);
  const hasJudged = results(SUBMIT_RESULT).some((result) => isJsonObject(result) && result.verdict !== undefined);
  return mayJudge && !hasJudged && VERDICT.test(asText(answer?.output ?? ""))
    ? `A verdict in text is not recorded. Call ${SUBMIT_RESULT} with your answer as its summary, and with a verdict ` +
        `if you have one: ${VERDICTS.join(", ")}.`
    : undefined;
}
