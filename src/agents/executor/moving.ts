import { messageOf } from "../../domain/errors.ts";
import type { EventOf } from "../../domain/events.ts";
import { NotStored } from "../../domain/ports/shared-store.ts";
import type { CopyRecord, SharedCopies } from "../../domain/ports/workspace.ts";
import { type CallState, type RunState, workspaceSpecOf } from "../../domain/run-state.ts";
import type { ExecutorPorts } from "./ports.ts";

// On a shared database the journal names the one copy that is the run's, and what it held after each call.

const SAVE_AGAIN_MS = 250;

export type Detour = EventOf<"copy:open" | "run:pause">;

/** The edits of a run that are in line, and the end of that line. */
const lines = new WeakMap<RunState, { waiting: Set<CallState>; last: Promise<unknown> }>();

/** Set if the call works in a copy that other machines may have to rebuild. */
export function sharingOf(ports: ExecutorPorts, call: CallState, run: RunState): SharedCopies | undefined {
  const { shared } = ports.workspaces;
  return shared && run.request.intent === "execute" && ports.toolsOf(run).get(call.tool)?.lane ? shared : undefined;
}

export function changesCopy({ intent, owner }: CallState): boolean {
  if (owner.kind === "script" && owner.purpose === "baseline") return false;
  if (intent?.access.kind !== "command") return intent?.access.kind === "write";
  return intent.permit?.writable === true || intent.permit?.sandboxed === false;
}

/** Asking an outside agent for its first turn marks the workspace as touched, before any copy has been opened. */
function isOnlyAboutToChange({ copy, threads, calls }: RunState): boolean {
  if (copy) return false;
  const outside = [...threads.values()].filter(({ assignment }) => assignment?.outside);
  return outside.length > 0 && outside.every(({ turns }) => turns === 0) && ![...calls.values()].some(changesCopy);
}

/** Brings this machine's copy up to date. Gives what must be recorded before a call can use it, if anything. */
export async function attach(ports: ExecutorPorts, shared: SharedCopies, run: RunState): Promise<Detour | undefined> {
  try {
    const history = { touched: run.touchedWorkspace && !isOnlyAboutToChange(run), written: run.writtenPaths };
    const { id, head } = await shared.attach(workspaceSpecOf(run), history);
    return id === run.copy?.id ? undefined : { type: "copy:open", id, head };
  } catch (error) {
    const cause = ports.redactor.text(messageOf(error));
    const message = `Its working copy cannot be made on this machine. ${cause}\nMend that, then resume it.`;
    return { type: "run:pause", by: "executor", failure: { kind: "workspace", message } };
  }
}

/** An edit and its saving are one step, so that no saved state holds an edit which is later redone. */
export function inLine<T>(run: RunState, call: CallState, step: () => Promise<T>): Promise<T> {
  const line = lines.get(run) ?? { waiting: new Set(), last: Promise.resolve() };
  lines.set(run, line);
  if (call.intent?.access.kind === "write") line.waiting.add(call);
  const begin = (): Promise<T> => {
    line.waiting.delete(call);
    return step();
  };
  const mine = line.last.then(begin, begin);
  line.last = mine;
  return mine;
}

/** The database is waited for. Changes that it can never take do not stop the run here, and only keep it from moving. */
export async function save(
  ports: ExecutorPorts,
  shared: SharedCopies,
  call: CallState | undefined,
  run: RunState,
  signal: AbortSignal,
): Promise<Pick<CopyRecord, "changes" | "unsaved" | "during">> {
  try {
    const changes = await shared.save(workspaceSpecOf(run), [...run.writtenPaths]);
    const begun = (other: CallState): boolean => other !== call && !lines.get(run)?.waiting.has(other);
    const during = [...run.calls.values()].filter((other) => !other.outcome && changesCopy(other) && begun(other));
    return { changes, ...(during.length > 0 && { during: during.map(({ id }) => id) }) };
  } catch (error) {
    if (error instanceof NotStored && !signal.aborted) {
      await ports.clock.sleep(SAVE_AGAIN_MS);
      return save(ports, shared, call, run, signal);
    }
    return { unsaved: ports.redactor.text(messageOf(error)) };
  }
}

/** Why a call that was cut off in another copy cannot simply be made again in this one, if it cannot. */
export function doubtAfterMove({ id, intent, owner }: CallState, run: RunState): string | undefined {
  if (run.request.mode === "direct") return " It was working in place, from another machine.";
  if (owner.kind === "script" && run.plan?.setup.commands.includes(owner.command)) return undefined;
  if (run.copy?.during?.includes(id)) return " It ran on another machine, and this copy may hold part of its changes.";
  if (intent?.access.kind === "write" || (intent?.permit?.sandboxed && intent.permit.hosts.length === 0))
    return undefined;
  return " It ran on another machine, and any files that it changed there are not in this copy.";
}
