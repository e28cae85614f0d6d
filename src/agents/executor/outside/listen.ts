import { messageOf } from "../../../domain/errors.ts";
import type { CopySaved, EventOf, RecordedPart, ReplyProblem } from "../../../domain/events.ts";
import type { OutsideMark } from "../../../domain/outside-agents.ts";
import type { OutsideCall, OutsideStep } from "../../../domain/ports/outside-agents.ts";
import { SUBMIT_PLAN } from "../../../domain/results.ts";
import { type RunState, type ThreadState, threadOf } from "../../../domain/run-state.ts";
import type { Redactor } from "../../../policy/redact.ts";
import { attach, type Detour, save } from "../moving.ts";
import type { ExecutorPorts } from "../ports.ts";
import { planIn, promptFor, unheard } from "./prompts.ts";
import { type Live, type Sessions, whileWanted } from "./sessions.ts";

/**
 * An outside agent stands where a model does. Its reply is what it says up to its next call or the end of its turn,
 * so its calls are journaled, counted and budgeted like any other agent's.
 */
export async function listen(
  ports: ExecutorPorts,
  sessions: Sessions,
  intent: EventOf<"model:request">,
  run: RunState,
  signal: AbortSignal,
): Promise<EventOf<"model:reply" | "agent:error"> | Detour> {
  const { redactor, announce, workspaces } = ports;
  const thread = threadOf(run, intent.thread);
  const shared = run.request.intent === "execute" ? workspaces.shared : undefined;
  const running = sessions.of(thread);
  const first = shared && !running && (await attach(ports, shared, run));
  if (first) return first.type === "copy:open" ? { ...first, thread: thread.id } : first;

  const text = redactor.stream((piece) => announce(run.id, { type: "text", thread: thread.id, text: piece }));
  let live = running;
  try {
    live ??= await sessions.open(run, thread, signal);
    const agent = live;
    const step = await whileWanted(agent, signal, () => nextStep(agent, !running, thread, text.write));
    text.end();
    // Nothing of it is left to change the copy while the checks run.
    if (step.kind === "ended") await agent.close();
    const saved: CopySaved =
      shared && !thread.readOnly ? { copy: await save(ports, shared, undefined, run, signal) } : {};
    const { usage, usd } = step;
    const content = partsOf(step, thread, redactor);
    const { trust } = thread.label;
    return { type: "model:reply", thread: thread.id, trust, problem: problemWith(step), usage, usd, content, ...saved };
  } catch (cause) {
    await live?.close();
    signal.throwIfAborted();
    // Never `transient`: an agent that died may have done anything first, so only a person starts it again.
    const error = { kind: "rejected", message: redactor.text(messageOf(cause)) } as const;
    return { type: "agent:error", agent: "executor", thread: thread.id, error };
  }
}

async function nextStep(
  live: Live,
  isNew: boolean,
  thread: ThreadState,
  onText: (text: string) => void,
): Promise<OutsideStep> {
  const { session, request } = live;
  const prompt = (): Promise<void> => session.prompt(promptFor(thread, session.heard), thread.messages.length);
  // Had the gate allowed it, it would have been answered by now.
  request?.refuse();
  if (isNew) await prompt();
  let step = await session.next(onText);

  // Some agents fall silent at a refusal. And one that is at work takes no message until its turn ends.
  const wantsReason = request !== undefined && thread.calls[0]?.outcome?.ok === false && step.text.trim() === "";
  if (step.kind === "ended" && (wantsReason || unheard(thread, session.heard).length > 0)) {
    await prompt();
    step = following(step, await session.next(onText));
  }
  live.request = step.kind === "asked" ? step.request : undefined;
  return step;
}

/** The later step, with the cost of both. */
function following({ usage, usd }: OutsideStep, next: OutsideStep): OutsideStep {
  return {
    ...next,
    usage: {
      input: usage.input + next.usage.input,
      cachedInput: usage.cachedInput + next.usage.cachedInput,
      output: usage.output + next.usage.output,
    },
    usd: usd === null || next.usd === null ? null : usd + next.usd,
  };
}

function partsOf(step: OutsideStep, thread: ThreadState, redactor: Redactor): RecordedPart[] {
  const text = redactor.text(step.text);
  const said: RecordedPart[] = text ? [{ type: "text", text }] : [];
  const id = `turn${thread.turns}`;
  const called = ({ tool, args }: OutsideCall, outside: OutsideMark): RecordedPart[] => [
    ...said,
    { type: "call", id, name: tool, input: JSON.stringify(redactor.json(args)), outside },
  ];
  if (step.kind === "asked") return called(step.request.call, { how: "asked" });
  if (step.kind === "reported")
    return called(step.call, { how: "reported", ok: step.result.ok, output: redactor.text(step.result.output) });
  const plan = thread.tools.includes(SUBMIT_PLAN) ? planIn(text) : undefined;
  return plan === undefined ? said : [...said, { type: "call", id, name: SUBMIT_PLAN, input: plan }];
}

function problemWith(step: OutsideStep): ReplyProblem | undefined {
  if (step.kind !== "ended") return undefined;
  if (step.finish !== "complete") return step.finish === "length" ? "cut_off" : "refusal";
  return step.text.trim() === "" ? "empty" : undefined;
}
