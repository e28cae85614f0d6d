import { z } from "zod";
import { PLANNER_AGENT } from "../../domain/agents.ts";
import { SUMMARIZER_AGENT } from "../../domain/assignment.ts";
import { present } from "../../domain/errors.ts";
import type { EventOf } from "../../domain/events.ts";
import { handoffSchema } from "../../domain/items.ts";
import { asText } from "../../domain/json.ts";
import { jsonValue } from "../../domain/parse.ts";
import { labelOfOutcome, READ_ARTIFACT, resultText, SUBMIT_RESULT } from "../../domain/results.ts";
import { type CallState, nextInboxId, type RunState, taskOfCall } from "../../domain/run-state.ts";
import { wholeCharacters } from "../../domain/text.ts";
import type { ControlTool } from "../../domain/toolbox.ts";
import type { Label } from "../../domain/trust.ts";
import { pageCharsFor } from "./act.ts";
import { startThread } from "./brief.ts";
import { inQuestion } from "./calls.ts";

function control<Input>(
  tool: Pick<ControlTool<Input>, "name" | "description" | "input" | "begin">,
): ControlTool<Input> {
  return { ...tool, effect: "read", outputTrust: "system", inspect: async () => ({ kind: "internal" }) };
}

function refusal(call: CallState, content: string): EventOf<"call:end"> {
  return { type: "call:end", call: call.id, ok: false, trust: "system", content };
}

function findArtifact(id: string, run: RunState): { text: string; label: Label } | undefined {
  const task = id.startsWith("task:") ? run.tasks.get(id.slice("task:".length)) : undefined;
  if (task) return { text: asText(task.output), label: task.label };
  const call = run.calls.get(id);
  return call?.outcome && { text: resultText(call), label: labelOfOutcome(call.outcome) };
}

export function controlTools(): ControlTool[] {
  return [
    control({
      name: "ask_user",
      description: "Ask the person a question that you cannot settle yourself, and wait for the answer.",
      input: z.strictObject({ question: z.string().min(1), choices: z.array(z.string()).max(12).optional() }),
      begin: ({ question, choices }, call, run) => ({
        type: "inbox:open",
        content: {
          id: nextInboxId(run),
          kind: "question",
          reason: question,
          choices,
          call: inQuestion(call, { kind: "internal" }),
        },
      }),
    }),

    control({
      name: "delegate",
      description: "Give a self-contained piece of work to another agent, and get its answer. It sees only the goal.",
      input: z.strictObject({ goal: z.string().min(1), agent: z.string().optional() }),
      begin({ goal, agent: named }, call, run) {
        if (named === PLANNER_AGENT) return refusal(call, "The planner takes no delegated work.");
        const task = present(taskOfCall(call), "the delegating task");
        return startThread(run, { task, parentCall: call, named, request: goal, label: call.label });
      },
    }),

    control({
      name: "summarize",
      description: "Summarise a text with the model.",
      input: z.strictObject({ content: jsonValue, focus: z.string().optional() }),
      begin({ content, focus }, call, run) {
        const task = present(taskOfCall(call), "the summarising task");
        const goal = `${focus ? `Focus on: ${focus}\n\n` : ""}${asText(content) || "(nothing)"}`;
        return startThread(run, {
          task,
          parentCall: call,
          named: SUMMARIZER_AGENT,
          request: "",
          goal,
          label: call.label,
        });
      },
    }),

    control({
      name: SUBMIT_RESULT,
      description:
        "End your work with a summary, and any data that later tasks need. If you judged something, add a verdict.",
      input: z.strictObject({ summary: z.string().min(1), data: jsonValue.optional(), ...handoffSchema.shape }),
      begin({ summary, ...rest }, call) {
        const content = Object.keys(rest).length === 0 ? summary : call.args;
        return { type: "call:end", call: call.id, ok: true, ...call.label, content };
      },
    }),

    control({
      name: READ_ARTIFACT,
      description: "Read part of a long result that was cut, from a character offset.",
      input: z.strictObject({ id: z.string(), offset: z.int().min(0).optional() }),
      begin({ id, offset = 0 }, call, run) {
        const artifact = findArtifact(id, run);
        if (!artifact) return refusal(call, `There is no artifact "${id}".`);
        const { text, label } = artifact;
        const end = offset + Math.min(pageCharsFor(call), text.length);
        const more = end < text.length ? `\n[Go on with offset ${end}, of ${text.length}.]` : "";
        const content = wholeCharacters(text.slice(offset, end)) + more;
        return { type: "call:end", call: call.id, ok: true, ...label, content };
      },
    }),
  ];
}
