import { mkdir, open } from "node:fs/promises";
import { join } from "node:path";
import { sha256 } from "../../../domain/json.ts";
import type { Settlement } from "../../../domain/ports/tool.ts";
import type { Workspace } from "../../../domain/ports/workspace.ts";
import { type Content, ifPresent, linkTarget, readContent } from "../disk.ts";

/** Written before a file changes. `before` and `after` are hashes, or null for no file. */
export interface EditBegan {
  kind: "write" | "edit" | "delete";
  callId: string;
  path: string;
  before: string | null;
  after: string | null;
  output: string;
  /** Only while a command is changing files too: the copy just before, and the result in base64. */
  snapshot?: string;
  result?: { bytes: string; attributes: Content["attributes"] };
}

/** Written before a command starts. It has a snapshot if it can write in a copy. */
export interface CommandBegan {
  kind: "command";
  callId: string;
  /** All its effects are in the copy, so it can be rolled back and run again. */
  contained: boolean;
  snapshot?: string;
}

/** A command's has a snapshot if another command was changing files too. */
export interface Ended {
  kind: "ended";
  callIds: string[];
  settlement: Settlement;
  snapshot?: string;
}

export type Entry = EditBegan | CommandBegan | Ended;

/** One try of a call. `from` and `to` are places in the log, which orders all of a workspace's writes. */
export interface Attempt<Began = EditBegan | CommandBegan> {
  began: Began;
  ended?: Ended;
  from: number;
  to: number;
}

export function logFile(workspace: Workspace): string {
  return join(workspace.stateDir, `calls-${workspace.mode}.jsonl`);
}

/** On the disk when it returns. */
export async function append(workspace: Workspace, entries: readonly Entry[]): Promise<void> {
  await mkdir(workspace.stateDir, { recursive: true });
  const file = await open(logFile(workspace), "a", 0o600);
  try {
    const isNew = (await file.stat()).size === 0;
    // One write, so that parallel entries do not mix. The leading newline ends a line that a crash tore.
    const bytes = Buffer.from(entries.map((entry) => `\n${JSON.stringify(entry)}`).join(""));
    const { bytesWritten } = await file.write(bytes);
    if (bytesWritten < bytes.length) throw new Error("The disk is full, so the call could not be recorded.");
    await file.datasync();
    if (isNew) {
      const folder = await open(workspace.stateDir);
      await folder.sync().finally(() => folder.close());
    }
  } finally {
    await file.close();
  }
}

export async function readAttempts(workspace: Workspace): Promise<Attempt[]> {
  const file = await ifPresent(open(logFile(workspace)));
  const attempts: Attempt[] = [];
  const latest = new Map<string, Attempt>();
  let place = 0;
  for await (const line of file?.readLines() ?? []) {
    const entry = parseEntry(line);
    place += 1;
    if (entry?.kind === "ended") {
      for (const callId of entry.callIds) Object.assign(latest.get(callId) ?? {}, { ended: entry, to: place });
    } else if (entry) {
      const attempt = { began: entry, from: place, to: Infinity };
      attempts.push(attempt);
      latest.set(entry.callId, attempt);
    }
  }
  return attempts;
}

/** A torn line was never acknowledged, so nothing was done on the strength of it. */
function parseEntry(line: string): Entry | undefined {
  try {
    return JSON.parse(line) as Entry;
  } catch {
    return undefined;
  }
}

/** What is at a path, for comparing. A link counts as its target's name. */
export async function readEntry(host: string, path: string): Promise<Content | undefined> {
  const target = await linkTarget(host);
  return target === undefined ? readContent(host, path) : { bytes: Buffer.from(`\0link\0${target}`) };
}

export function hashOf(bytes: Buffer | null | undefined): string | null {
  return bytes ? sha256(bytes) : null;
}

/** Known from the call alone, so that recovery can remove one that a crash left. */
export function temporaryName(callId: string): string {
  return `.reeve-${sha256(callId).slice(0, 16)}.tmp`;
}
