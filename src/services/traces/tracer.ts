import { messageOf, present, ReeveError } from "../../domain/errors.ts";
import type { Recorded, RunEvent } from "../../domain/events.ts";
import { isWorking, statusOf } from "../../domain/execution-control.ts";
import type { SpanSink } from "../../domain/ports/telemetry.ts";
import type { PruneEvent } from "../../domain/pruning.ts";
import { readStream } from "../../engine/journal.ts";
import type { Services } from "../context.ts";
import { contentOf } from "./attributes.ts";
import { RunTrace, traceIdOf } from "./run-trace.ts";

export interface Tracer {
  /** Takes what this process has just committed. Each event is committed once, so each span is sent once. */
  hear(stream: string, events: readonly Recorded<unknown>[]): void;
  /** Resolves once all that was heard has become spans. */
  close(): Promise<void>;
}

interface Followed {
  trace?: RunTrace;
  waiting: Recorded[];
  working?: Promise<void>;
  idle: boolean;
}

/** A run that another process took over is never heard of again. Forgetting a live one only costs a second read. */
const FORGET_MS = 300_000;

/** These come after a run's end, and are in no span, so they are not worth reading its journal for. */
const AFTERMATH = /^(output:|copy:|changes:|run:correct)/;

export function createTracer({ store, clock, redactor, report }: Services, sink: SpanSink): Tracer {
  const content = sink.content ? contentOf(redactor.text) : undefined;
  const followed = new Map<string, Followed>();
  let warned = false;

  const stopForgetting = clock.every(FORGET_MS, () => {
    for (const [id, run] of followed) {
      if (run.idle && !run.working) followed.delete(id);
      run.idle = true;
    }
  });

  /** Folds what came before `seq`, which other processes may have written. */
  async function catchUp(id: string, known: RunTrace | undefined, seq: number): Promise<RunTrace> {
    let trace = known;
    for await (const page of readStream<RunEvent | PruneEvent>(store.read, id, known?.seq)) {
      for (const { event, ...place } of page) {
        if (place.seq >= seq || event.type === "run:prune") continue;
        if (trace) trace.take({ ...place, event });
        else if (event.type === "run:create") trace = new RunTrace(id, { ...place, event }, content);
      }
    }
    return present(trace, "the run's first event");
  }

  async function work(id: string, run: Followed): Promise<void> {
    try {
      while (run.waiting.length > 0) {
        // The run's next effect goes first.
        await clock.nextTurn();
        for (const recorded of run.waiting.splice(0)) {
          if (!run.trace || run.trace.seq < recorded.seq - 1) run.trace = await catchUp(id, run.trace, recorded.seq);
          run.trace.take(recorded, sink.add);
        }
      }
      if (!isWorking(statusOf(present(run.trace, "the run's trace").run))) followed.delete(id);
    } catch (error) {
      followed.delete(id);
      if (!warned) report(new ReeveError("failed", `Part of the trace of ${id} was lost: ${messageOf(error)}`));
      warned = true;
    }
    run.working = undefined;
  }

  return {
    hear(stream, heard) {
      if (!stream.startsWith("run_")) return;
      const events = heard as readonly Recorded[];
      let run = followed.get(stream);
      if (!run && (events.every(({ event }) => AFTERMATH.test(event.type)) || !sink.samples(traceIdOf(stream)))) return;
      run ??= { waiting: [], idle: false };
      followed.set(stream, run);
      run.idle = false;
      for (const recorded of events) run.waiting.push(recorded);
      if (run.waiting.length > 0) run.working ??= work(stream, run);
    },
    async close() {
      stopForgetting();
      await Promise.all([...followed.values()].map(({ working }) => working));
    },
  };
}
