import type { Workspace } from "../../../domain/ports/workspace.ts";
import { append, type Entry, logFile } from "./log.ts";

type EntryAt = (snapshot: string) => Entry;

/** What this process is doing in one workspace. */
export interface Traffic {
  /** Commands that can write and have no recorded end: those that run, and those that were cut off. */
  writers: Set<string>;
  /** The last edit in line for each file. */
  edits: Map<string, Promise<unknown>>;
  lastCheckpoint: Promise<unknown>;
  /** A checkpoint that has not begun, which others may still join. */
  waiting: { entries: EntryAt[]; done: Promise<void> } | undefined;
  users: number;
}

const byWorkspace = new Map<string, Traffic>();

export async function withTraffic<T>(workspace: Workspace, work: (traffic: Traffic) => Promise<T>): Promise<T> {
  const key = logFile(workspace);
  const traffic: Traffic = byWorkspace.get(key) ?? {
    writers: new Set(),
    edits: new Map(),
    lastCheckpoint: Promise.resolve(),
    waiting: undefined,
    users: 0,
  };
  byWorkspace.set(key, traffic);
  traffic.users += 1;
  try {
    return await work(traffic);
  } finally {
    traffic.users -= 1;
    if (traffic.users === 0 && traffic.writers.size === 0) byWorkspace.delete(key);
  }
}

/** Edits of one file take turns. Edits of different files run together, but never during a checkpoint. */
export async function inTurn<T>(traffic: Traffic, path: string, edit: () => Promise<T>): Promise<T> {
  const turn = Promise.allSettled([traffic.lastCheckpoint, traffic.edits.get(path)]).then(edit);
  traffic.edits.set(path, turn);
  try {
    return await turn;
  } finally {
    if (traffic.edits.get(path) === turn) traffic.edits.delete(path);
  }
}

/**
 * Logs an entry with a snapshot, which holds exactly the edits that come before it in the log.
 * Commands that start or end together share one.
 */
export function checkpoint(traffic: Traffic, workspace: Workspace, entry: EntryAt): Promise<void> {
  if (!traffic.waiting) {
    const entries: EntryAt[] = [];
    const done = Promise.allSettled([traffic.lastCheckpoint, ...traffic.edits.values()]).then(async () => {
      traffic.waiting = undefined;
      const snapshot = await workspace.snapshot();
      await append(
        workspace,
        entries.map((entryAt) => entryAt(snapshot)),
      );
    });
    traffic.waiting = { entries, done };
    traffic.lastCheckpoint = done;
  }
  traffic.waiting.entries.push(entry);
  return traffic.waiting.done;
}
