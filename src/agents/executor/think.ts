import { messageOf } from "../../domain/errors.ts";
import type { EventOf, RecordedPart } from "../../domain/events.ts";
import { ModelError, type ReplyPart } from "../../domain/ports/model.ts";
import { READ_ARTIFACT } from "../../domain/results.ts";
import { type RunState, threadOf } from "../../domain/run-state.ts";
import { offerOf, type Toolbox } from "../../domain/toolbox.ts";
import type { Redactor } from "../../policy/redact.ts";
import type { ExecutorPorts } from "./ports.ts";
import { repairArguments } from "./repair.ts";
import { problemWith, watchForLoop } from "./replies.ts";
import { requireWithinLimits, watchLength } from "./reply-limits.ts";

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
  const looping = new AbortController();
  const loops = watchForLoop();
  const overLong = watchLength(intent.model);
  const onText = (text: string): void => {
    const tooLong = overLong(text);
    if (tooLong) looping.abort(tooLong);
    live.write(text);
    if (loops(text)) looping.abort(new ModelError("transient", `${intent.model} kept writing the same passage.`));
  };
  try {
    const options = { signal: AbortSignal.any([signal, looping.signal]), onText };
    const reply = await models.get(intent.model).respond(request, options);
    live.end();
    requireWithinLimits(intent.model, reply);
    const { usage, usd, window, parts } = reply;
    return {
      type: "model:reply",
      thread: thread.id,
      trust: thread.label.trust,
      problem: problemWith(reply, thread.tools),
      usage,
      usd,
      window,
      content: parts.map((part) => recorded(part, toolsOf(run), redactor)),
    };
  } catch (thrown) {
    signal.throwIfAborted();
    const cause: unknown = looping.signal.reason ?? thrown;
    const { kind, retryAfterMs } =
      cause instanceof ModelError ? cause : { kind: "rejected" as const, retryAfterMs: undefined };
    const error = { kind, retryAfterMs, message: redactor.text(messageOf(cause)) };
    return { type: "agent:error", agent: "executor", thread: thread.id, error };
  }
}

/** A call is recorded as it will be run, and beside that as it was sent if the two differ. */
function recorded(part: ReplyPart, tools: Toolbox, { text }: Redactor): RecordedPart {
  if (part.type !== "call") return { ...part, text: text(part.text) };
  const tool = tools.get(part.name);
  const repaired = tool && repairArguments(part.input, tool);
  return { ...part, input: text(repaired ?? part.input), ...(repaired && { sent: text(part.input) }) };
}
