import type { RunEvent } from "../domain/events.ts";
import type { JournalRecord, Store, StreamHead, Transaction } from "../domain/ports/store.ts";
import type { RunState } from "../domain/run-state.ts";
import type { EventBus } from "./bus.ts";
import type { Committer } from "./committer.ts";
import { type Stamped, seal } from "./journal.ts";
import { notePublicEvents } from "./outbox.ts";
import { isCheckpoint } from "./signed-heads.ts";
import { summarize } from "./summary.ts";

export interface Step {
  events: readonly Stamped<RunEvent>[];
  /** The signals that these events answer. */
  signalIds?: readonly number[];
  /** Whether the run's row in lists is out of date. */
  updateSummary: boolean;
  release?: { moreToDo: boolean; wakeAt?: number };
}

/** The intent and outcome of a write, and whatever a person is shown, must outlive a power cut. */
function mustFlush({ event }: Stamped<RunEvent>, run: RunState): boolean {
  if (event.type === "call:start" || event.type === "call:end") {
    const intent = event.type === "call:start" ? event : run.calls.get(event.call)?.intent;
    return intent !== undefined && intent.effect !== "read";
  }
  return event.type === "inbox:open" || event.type.startsWith("output:") || event.type === "copy:remove";
}

function isAllInStream(record: JournalRecord): boolean {
  return !record.blob && !isCheckpoint(record) && record.type !== "run:dequeue" && record.type !== "inbox:withdraw";
}

/**
 * Prepares one commit from the state as it is now: the events, and all the rows that follow from them.
 * The returned function may be called again after an error. It gives the new head, or undefined if the
 * run has been taken over, and then has written nothing.
 */
export function recordStep(
  { store, committer, bus }: { store: Store; committer: Committer; bus: EventBus },
  run: RunState,
  from: StreamHead,
  { events, signalIds = [], updateSummary, release }: Step,
): () => Promise<StreamHead | undefined> {
  const { records, head } = seal(from, events);
  const summary =
    updateSummary || events.some(({ event }) => event.type === "inbox:open")
      ? summarize(run, release || run.halt ? undefined : "running")
      : undefined;
  // If a server's crash undid a release, the run would be held by a live process that no longer drives it.
  const flush =
    (release !== undefined && (events.length > 0 || store.concurrent)) ||
    events.some((stamped) => mustFlush(stamped, run));

  const write = async (tx: Transaction): Promise<boolean> => {
    const [taken] = await tx.append([{ from, records }]);
    if (!taken) return false;
    for (const { event, at } of events) {
      if (event.type === "run:dequeue") await tx.removeJob(run.id);
      if (event.type === "inbox:withdraw") await tx.closeInboxEntry(event.entry, "withdrawn");
      if (event.type !== "inbox:open") continue;
      const { orgId, projectId } = run.request;
      await tx.addInboxEntry({ ...event.content, runId: run.id, orgId, projectId, status: "open", createdAt: at });
    }
    if (signalIds.length > 0) await tx.removeSignals(signalIds);
    if (summary) await tx.updateRun(summary);
    if (summary) await notePublicEvents(tx, summary, events);
    if (release) await tx.releaseRun(run.id, release.moreToDo, release.wakeAt);
    return true;
  };

  const isPlain = !summary && !release && signalIds.length === 0 && records.every(isAllInStream);

  return async () => {
    if (
      !(await (isPlain ? committer.append({ from, records }, flush) : committer.commit(write, { flush, only: run.id })))
    ) {
      // An earlier try may have been committed, and only its answer lost.
      const found = await store.read.head(run.id);
      if (found?.epoch !== head.epoch || found.hash !== head.hash) return undefined;
    }
    bus.publish(
      run.id,
      events.map(({ at, event }, index) => ({ seq: from.seq + index + 1, at, event })),
    );
    return head;
  };
}
