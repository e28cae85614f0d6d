import { textOf } from "../../domain/conversation.ts";
import { messageOf } from "../../domain/errors.ts";
import type { EventOf, ReplyProblem } from "../../domain/events.ts";
import { ModelError, type ModelReply, type ReplyPart } from "../../domain/ports/model.ts";
import { READ_ARTIFACT } from "../../domain/results.ts";
import { type RunState, type ThreadState, threadOf } from "../../domain/run-state.ts";
import { offerOf } from "../../domain/toolbox.ts";
import type { Redactor } from "../../policy/redact.ts";
import type { ExecutorPorts } from "./ports.ts";

/** One model call. */
export async function think(
  { models, toolsOf, redactor, clock, announce }: ExecutorPorts,
  intent: EventOf<"model:request">,
  run: RunState,
  signal: AbortSignal,
): Promise<EventOf<"model:reply" | "agent:error">> {
  const thread = threadOf(run, intent.thread);
  if (intent.delayMs) await clock.sleep(intent.delayMs, signal);

  const offered = thread.offered
    .filter((name) => name !== READ_ARTIFACT || thread.context.spilled)
    .flatMap((name) => toolsOf(run).get(name) ?? []);
  const request = { system: thread.system, messages: [...thread.messages], tools: offered.map(offerOf) };
  const live = redactor.stream((text) => announce(run.id, { type: "text", thread: thread.id, text }));
  try {
    const reply = await models.get(intent.model).respond(request, { signal, onText: live.write });
    live.end();
    const { usage, usd, window, parts } = reply;
    return {
      type: "model:reply",
      thread: thread.id,
      trust: thread.label.trust,
      problem: problemWith(reply, thread),
      usage,
      usd,
      window,
      content: parts.map((part) => redacted(part, redactor)),
    };
  } catch (cause) {
    signal.throwIfAborted();
    const { kind, retryAfterMs } =
      cause instanceof ModelError ? cause : { kind: "rejected" as const, retryAfterMs: undefined };
    const error = { kind, retryAfterMs, message: redactor.text(messageOf(cause)) };
    return { type: "agent:error", agent: "executor", thread: thread.id, error };
  }
}

function redacted(part: ReplyPart, { text }: Redactor): ReplyPart {
  return part.type === "call" ? { ...part, input: text(part.input) } : { ...part, text: text(part.text) };
}

function problemWith({ parts, finish }: ModelReply, thread: ThreadState): ReplyProblem | undefined {
  if (finish !== "complete") return finish === "length" ? "cut_off" : "refusal";
  if (parts.some(({ type }) => type === "call")) return undefined;
  const text = textOf(parts).trim();
  if (text === "") return "empty";
  return imitatesCall(text, thread.tools) ? "imitated_call" : undefined;
}

// The markers of common chat templates, and a call's JSON that stands on its own lines.
const CALL_MARKUP = /(^|\n)\s*(<\|?(tool_call|function_calls?|python_tag)\b|<(function=|invoke name=)|\[TOOL_CALLS\])/;
const CALL_JSON =
  /(?:^|\n)[\s[]*\{\s*"(?:name|tool|function)"\s*:\s*"([\w.-]+)"\s*,\s*"(arguments|parameters|args|input)"\s*:/;

function imitatesCall(text: string, tools: readonly string[]): boolean {
  return (tools.length > 0 && CALL_MARKUP.test(text)) || tools.includes(CALL_JSON.exec(text)?.[1] ?? "");
}
