import type { Message } from "../../../domain/ports/model.ts";
import { resultText, SUBMIT_PLAN } from "../../../domain/results.ts";
import type { CallState, ThreadState } from "../../../domain/run-state.ts";
import { excerpt } from "../../../domain/text.ts";
import { digestOf, newestThatFit } from "../compaction.ts";

export const PLAN_AS_TEXT =
  "Hand in the plan by ending your reply with it, as one JSON object in a ```json block. " +
  'The usual plan: {"summary":"<one line>","tasks":[{"id":"fix","goal":"<what to do, and where>"}],' +
  '"grant":{"write":["<glob>"]},"checks":["<test command>"]}';

const MAX_DIGEST_CHARS = 20_000;
const MAX_CALL_CHARS = 60_000;

function opening({ system, tools, messages }: ThreadState): string[] {
  const [goal, ...earlier] = messages.slice(0, lastReplyIn(messages) + 1 || 1);
  const digest = newestThatFit(earlier.flatMap(digestOf), MAX_DIGEST_CHARS);
  return [
    system,
    tools.includes(SUBMIT_PLAN)
      ? `Use your own tools. You have none named ${SUBMIT_PLAN}. ${PLAN_AS_TEXT}`
      : "Use your own tools. A command that is not listed above may wait for a person, so prefer your file tools.",
    goal?.role === "user" ? goal.text : "",
    digest.length > 0 ? ["You began this earlier, and the files are as you left them:", ...digest].join("\n") : "",
  ];
}

function lastReplyIn(messages: readonly Message[]): number {
  return messages.findLastIndex(({ role }) => role === "assistant");
}

/** The protocol carries a refusal without its reason, and nothing at all to an agent that was stopped. */
function wordOn(call: CallState): string {
  const named = `${call.tool} ${excerpt(JSON.stringify(call.args), call.unmade ? MAX_CALL_CHARS : 300)}`;
  if (call.unmade)
    return `You were stopped at this call. It is allowed now, so make it again, exactly as it was:\n${named}`;
  if (call.outside === undefined) return `${resultText(call)}\n${PLAN_AS_TEXT}`;
  const advice = call.refusedBy ? "\nGo on without it, or say what blocks you." : "";
  return `Of your call ${named}: ${excerpt(resultText(call), 2000)}${advice}`;
}

/** What a person or Reeve has said since the agent's last prompt. */
export function unheard({ messages }: ThreadState, heard: number): string[] {
  return messages.slice(Math.max(1, heard)).flatMap((message) => (message.role === "user" ? [message.text] : []));
}

/** What an agent that has had `heard` messages is told next. */
export function promptFor(thread: ThreadState, heard: number): string {
  const { messages, calls } = thread;
  const reply = lastReplyIn(messages);
  const results = messages[reply + 1]?.role === "tool" ? calls.map(wordOn) : [];
  const notes = unheard(thread, heard === 0 ? reply : heard);
  const news = [...results, ...notes];
  const parts = heard === 0 ? [...opening(thread), ...news] : news;
  return parts.filter(Boolean).join("\n\n") || "You were interrupted. See how the files stand, and go on.";
}

/** The plan in an agent's last words: its last JSON block, or all of them if they are an object. */
export function planIn(text: string): string | undefined {
  const blocks = [...text.matchAll(/```(?:json)?[ \t]*\r?\n\s*(\{.*?)\r?\n[ \t]*```/gis)];
  return blocks.at(-1)?.[1] ?? (text.trimStart().startsWith("{") ? text : undefined);
}
