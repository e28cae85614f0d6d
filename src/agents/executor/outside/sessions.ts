import { present } from "../../../domain/errors.ts";
import type { OutsideSession, PermissionRequest } from "../../../domain/ports/outside-agents.ts";
import { type RunState, type ThreadState, workspaceSpecOf } from "../../../domain/run-state.ts";
import type { ExecutorPorts } from "../ports.ts";

const WATCH_MS = 100;

/** A running outside agent. All that matters is in the journal, so this can be dropped at any moment. */
export interface Live {
  session: OutsideSession;
  /** The request of its latest call, if that was asked. */
  request?: PermissionRequest;
  close(): Promise<void>;
}

export interface Sessions {
  of(thread: ThreadState): Live | undefined;
  open(run: RunState, thread: ThreadState, signal: AbortSignal): Promise<Live>;
  release(run: RunState): Promise<unknown> | undefined;
}

/** No agent outlives its thread or this process's hold on the run, so a run that waits is still only rows. */
export function createSessions({ outsideAgents, workspaces, clock }: ExecutorPorts): Sessions {
  const running = new WeakMap<ThreadState, Live>();
  /** Every agent that a run has had here, from the moment it began to start. */
  const started = new WeakMap<RunState, Promise<Live>[]>();

  async function start(run: RunState, thread: ThreadState, signal: AbortSignal): Promise<Live> {
    const { principal, source } = run.request;
    const workspace = await workspaces.open(workspaceSpecOf(run));
    const session = await outsideAgents.open({
      program: present(thread.assignment?.outside, "the outside program"),
      principal,
      source,
      runId: run.id,
      view: await workspace.commandView({ writable: !thread.readOnly, sandboxed: true }),
      stateDir: `${workspace.stateDir}/outside-${thread.id}`,
      signal,
    });
    const stopWatching = clock.every(WATCH_MS, () => {
      if (thread.status === "ended" || thread.status === "held") void live.close();
    });
    const live: Live = {
      session,
      close() {
        stopWatching();
        if (running.get(thread) === live) running.delete(thread);
        return session.close();
      },
    };
    running.set(thread, live);
    return live;
  }

  return {
    of: (thread) => running.get(thread),
    open(run, thread, signal) {
      const starting = start(run, thread, signal);
      started.set(run, [...(started.get(run) ?? []), starting]);
      return starting;
    },
    release(run) {
      const all = started.get(run);
      // One that failed to start has said so to its thread, and has left no process.
      return all && Promise.allSettled(all.map(async (starting) => (await starting).close()));
    },
  };
}

/** Waits for the agent, and ends it if the wait is given up. */
export async function whileWanted<T>(live: Live, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const close = (): void => void live.close();
  if (signal.aborted) close();
  signal.addEventListener("abort", close);
  try {
    const result = await work();
    signal.throwIfAborted();
    return result;
  } finally {
    signal.removeEventListener("abort", close);
  }
}
