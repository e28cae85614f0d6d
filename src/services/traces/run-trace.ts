import type { EventOf, Recorded } from "../../domain/events.ts";
import { type Json, sha256 } from "../../domain/json.ts";
import {
  type CallState,
  callOf,
  type RunState,
  type ThreadState,
  taskOfCall,
  threadOf,
} from "../../domain/run-state.ts";
import type { Span, SpanAttributes } from "../../domain/telemetry.ts";
import { evolve, initialState } from "../../engine/evolve/index.ts";
import {
  type Content,
  type Described,
  describeAgent,
  describeCall,
  describeChat,
  describeRun,
  finishReasonOf,
  usageOf,
} from "./attributes.ts";

interface OpenSpan {
  spanId: string;
  parentId?: string;
  kind: Span["kind"];
  startAt: number;
  task?: string;
  /** Asked when it ends, by which time the state knows more, such as which agent was chosen. */
  describe(): Described;
  content?(content: Content): SpanAttributes;
  attributes: SpanAttributes;
}

interface Trouble {
  kind: string;
  message?: Json;
}

const RUN = "run";
const INTERRUPTED = { kind: "interrupted" };

export const traceIdOf = (runId: string): string => sha256(runId).slice(0, 32);

/**
 * Folds a run's journal into spans. Ids and times come from the journal alone, so a span that one process began can
 * be ended by another, which has folded the same events.
 */
export class RunTrace {
  readonly run: RunState;
  seq: number;

  private readonly traceId: string;
  private readonly content: Content | undefined;
  private readonly open = new Map<string, OpenSpan>();
  private readonly firstId: string;
  private emit: ((span: Span) => void) | undefined;
  private at: number;

  constructor(id: string, { seq, at, event }: Recorded<EventOf<"run:create">>, content: Content | undefined) {
    this.run = initialState(id, event, at);
    this.traceId = traceIdOf(id);
    this.content = content;
    this.seq = seq;
    this.at = at;
    this.firstId = this.beginPass(undefined).spanId;
  }

  /** Without `emit`, it only catches up: whoever committed the event has sent its spans. */
  take({ seq, at, event }: Recorded, emit?: (span: Span) => void): void {
    const { run } = this;
    const lastAt = run.updatedAt;
    evolve(run, event, at);
    this.seq = seq;
    this.at = at;
    this.emit = emit;
    if (event.type === "run:retry" || event.type === "run:revise") this.beginPass(this.firstId);
    if (!this.open.has(RUN)) return;

    switch (event.type) {
      case "run:resume":
        // Nothing is known of a model call after the last event of the process that made it.
        for (const key of this.open.keys()) if (key.startsWith("chat ")) this.end(key, INTERRUPTED, lastAt);
        break;
      case "run:complete":
        this.endPass("completed");
        break;
      case "run:fail":
        this.endPass("failed", event.failure);
        break;
      case "run:cancel":
        this.endPass("cancelled");
        break;
      case "task:end":
        if (event.status !== "cancelled") break;
        for (const [key, { task }] of this.open) if (task === event.task) this.end(key, { kind: "cancelled" });
        break;

      case "thread:start":
        this.agent(threadOf(run, event.thread));
        break;
      case "thread:end":
        this.end(`agent ${event.thread}`, event.failure);
        break;
      case "model:request":
        this.beginChat(threadOf(run, event.thread), event);
        break;
      case "model:reply":
        this.endChat(event);
        break;
      case "agent:error":
        if (event.thread !== undefined) this.end(`chat ${event.thread}`, event.error);
        break;

      case "call:start":
        this.end(`call ${event.call}`, INTERRUPTED);
        this.call(callOf(run, event.call)).attributes["reeve.gate.rule"] = event.rule;
        break;
      case "call:redo":
        this.end(`call ${event.call}`, INTERRUPTED);
        break;
      case "call:refuse": {
        this.call(callOf(run, event.call)).attributes["reeve.gate.rule"] = event.rule;
        const kind = event.rule === "invalid" ? "invalid_call" : "refused";
        this.end(`call ${event.call}`, { kind, message: event.content });
        break;
      }
      case "call:end": {
        this.call(callOf(run, event.call));
        const kind = event.unmade ? "not_run" : "tool_error";
        this.end(`call ${event.call}`, event.ok ? undefined : { kind, message: event.content });
        break;
      }

      case "inbox:open":
        this.beginWait(event.content);
        break;
      case "inbox:decide":
      case "inbox:withdraw": {
        const decision = event.type === "inbox:decide" ? event.decision.verb : "withdrawn";
        this.note(`wait ${event.entry}`, { "reeve.inbox.decision": decision });
        this.end(`wait ${event.entry}`);
        break;
      }
    }
  }

  /** Gives the span that is open under this key, beginning it if there is none. */
  private span(key: string, make: () => Partial<OpenSpan> & Pick<OpenSpan, "describe">): OpenSpan {
    const span = this.open.get(key) ?? {
      spanId: sha256(`${this.run.id} ${this.seq} ${key}`).slice(0, 16),
      kind: "internal",
      startAt: this.at,
      attributes: {},
      ...make(),
    };
    this.open.set(key, span);
    return span;
  }

  private note(key: string, attributes: SpanAttributes): void {
    Object.assign(this.open.get(key)?.attributes ?? {}, attributes);
  }

  private end(key: string, trouble?: Trouble, at = this.at): void {
    const span = this.open.get(key);
    this.open.delete(key);
    if (!span || !this.emit) return;
    const { traceId, run, content } = this;
    const { spanId, parentId, kind } = span;
    const { name, attributes } = span.describe();
    this.emit({
      traceId,
      spanId,
      parentId,
      name,
      kind,
      // A delay may have been cut short, and two machines' clocks may differ.
      startAt: Math.min(span.startAt, at),
      endAt: at,
      attributes: {
        "reeve.run.id": run.id,
        "gen_ai.conversation.id": run.request.chat?.conversationId,
        ...attributes,
        ...span.attributes,
        ...(content && span.content?.(content)),
      },
      // A message may quote a file or a command, so it counts as content.
      error: trouble && { type: trouble.kind, message: trouble.message ? content?.text(trouble.message) : undefined },
    });
  }

  /** A run that is retried or revised has ended once, so each later pass is a child of the first. */
  private beginPass(parentId: string | undefined): OpenSpan {
    const { run } = this;
    return this.span(RUN, () => ({
      parentId,
      describe: () => describeRun(run),
      content: (content) => content.exchange(run.request.task, run.answer ?? undefined),
    }));
  }

  private endPass(status: string, failure?: Trouble): void {
    for (const key of this.open.keys()) {
      const cutOff = status === "cancelled" ? { kind: status } : INTERRUPTED;
      if (key !== RUN) this.end(key, key.startsWith("wait ") ? undefined : cutOff);
    }
    this.note(RUN, { "reeve.run.status": status });
    this.end(RUN, failure);
  }

  private parentOf(call: CallState | undefined): string | undefined {
    return (call?.owner.kind === "thread" ? this.agent(call.owner.thread) : this.open.get(RUN))?.spanId;
  }

  /** An agent that is sent back to mend a failed check gets a new span. */
  private agent(thread: ThreadState): OpenSpan {
    return this.span(`agent ${thread.id}`, () => ({
      parentId: thread.parentCall ? this.call(thread.parentCall).spanId : this.parentOf(undefined),
      task: thread.task.id,
      describe: () => describeAgent(thread),
      content: (content) => content.agent(thread),
    }));
  }

  private call(call: CallState): OpenSpan {
    return this.span(`call ${call.id}`, () => ({
      parentId: this.parentOf(call),
      task: taskOfCall(call)?.id,
      describe: () => describeCall(call),
      content: (content) => content.call(call),
    }));
  }

  private beginChat(thread: ThreadState, { model, delayMs = 0 }: EventOf<"model:request">): void {
    this.span(`chat ${thread.id}`, () => ({
      parentId: this.agent(thread).spanId,
      kind: "client",
      startAt: this.at + delayMs,
      task: thread.task.id,
      describe: () => describeChat(model),
      attributes: this.content?.request(thread) ?? {},
    }));
  }

  private endChat(reply: EventOf<"model:reply">): void {
    const usage = usageOf(reply);
    const totals = this.agent(threadOf(this.run, reply.thread)).attributes;
    for (const [name, tokens] of Object.entries(usage)) totals[name] = Number(totals[name] ?? 0) + tokens;
    this.note(`chat ${reply.thread}`, {
      ...usage,
      "gen_ai.response.finish_reasons": [finishReasonOf(reply)],
      "reeve.cost_usd": reply.usd ?? undefined,
      "reeve.reply.problem": reply.problem,
      ...(this.emit && this.content?.reply(reply)),
    });
    this.end(`chat ${reply.thread}`);
  }

  private beginWait({ id, kind, call, reason }: EventOf<"inbox:open">["content"]): void {
    const attributes = { "reeve.inbox.id": id, "reeve.inbox.kind": kind, "reeve.call.id": call?.id };
    this.span(`wait ${id}`, () => ({
      parentId: this.parentOf(call && callOf(this.run, call.id)),
      describe: () => ({ name: `wait_for_person ${kind}`, attributes }),
      content: (content) => ({ "reeve.inbox.reason": content.text(reason) }),
    }));
  }
}
