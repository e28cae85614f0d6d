import { messageOf, present } from "../../../domain/errors.ts";
import type { CallOutcome, EventOf } from "../../../domain/events.ts";
import { type CallState, callOf, type RunState, type ThreadState, threadOf } from "../../../domain/run-state.ts";
import { inDoubt } from "../calls.ts";
import type { ExecutorPorts, Steps } from "../ports.ts";
import { type Sessions, whileWanted } from "./sessions.ts";

export function askerOf({ owner }: CallState): ThreadState {
  return present(owner.kind === "thread" ? owner.thread : undefined, "the outside agent's thread");
}

/** The agent's own word on its call, which is all that Reeve has. */
function claimed({ assignment }: ThreadState, ok: boolean, content: string): CallOutcome {
  return { ok, trust: "untrusted", sources: [`agent:${assignment?.outside}`], content };
}

/** A call that was only reported ends as it is recorded. It has no verdict, since there was nothing left to judge. */
export function* takeReport(event: EventOf<"model:reply">, run: RunState): Steps {
  const thread = threadOf(run, event.thread);
  const mark = event.content.at(-1)?.outside;
  if (mark?.how !== "reported") return;
  const call = present(thread.calls[0], "the reported call");
  yield { type: "call:end", call: call.id, ...claimed(thread, mark.ok, mark.output) };
}

/** Carries out the gate's `allow`, which is committed by now: it tells the agent to go on. */
export async function letThrough(
  { redactor }: ExecutorPorts,
  sessions: Sessions,
  intent: EventOf<"call:start">,
  run: RunState,
  signal: AbortSignal,
): Promise<EventOf<"call:end" | "inbox:open">> {
  const call = callOf(run, intent.call);
  const thread = askerOf(call);
  const live = sessions.of(thread);
  const request = live?.request;
  if (!live || !request) {
    const content = "Allowed, but not made: the agent had been stopped while the call waited.";
    return { type: "call:end", call: call.id, unmade: true, ok: false, trust: "system", content };
  }
  try {
    const { ok, output } = await whileWanted(live, signal, () => request.allow(intent.permit?.hosts ?? []));
    return { type: "call:end", call: call.id, ...claimed(thread, ok, redactor.text(output)) };
  } catch (error) {
    signal.throwIfAborted();
    return cutOff(call, run, ` ${redactor.text(messageOf(error))}`);
  }
}

/** Reeve cannot tell what became of an outside agent's call. What stays in the copy, the agent can see for itself. */
export function cutOff(call: CallState, run: RunState, detail = ""): EventOf<"call:end" | "inbox:open"> {
  const { effect, access, permit } = present(call.intent, "the call's intent");
  if (effect === "write" && (access.kind === "external" || permit?.hosts.length)) return inDoubt(call, run, detail);
  const content = `It was cut off, and may have been made in whole or in part. Look before you repeat it.${detail}`;
  return { type: "call:end", call: call.id, ...claimed(askerOf(call), false, content) };
}
