import { dirname, join, resolve } from "node:path";
import type { Blobs } from "../../domain/ports/blobs.ts";
import type { Workspace, WorkspaceSpec, Workspaces } from "../../domain/ports/workspace.ts";
import { capture } from "./capture.ts";
import { removePlaceholders } from "./command-view.ts";
import { realPathOf, statOf } from "./files.ts";
import { findPlace } from "./place.ts";
import { discard, listRuns, runFolder } from "./run-folder.ts";
import { sharedCopies } from "./shared-copies.ts";
import { resolveSource } from "./source.ts";
import { openWorkspace } from "./workspace.ts";

const REMEMBERED_WORKSPACES = 64;

interface Options {
  home: string;
  blobs: Blobs;
  /** Whether `blobs` and the journal are shared with other machines. */
  shared?: boolean;
}

export function createWorkspaces({ home, blobs, shared }: Options): Workspaces {
  const realHome = (): string => realPathOf(resolve(home));
  const opened = new Map<string, Workspace>();

  async function open(spec: WorkspaceSpec): Promise<Workspace> {
    const key = JSON.stringify([spec.runId, spec.mode, spec.source, spec.settings]);
    const known = opened.get(key);
    // It may have been removed since, by this process or another.
    const folder = known && (spec.mode === "read_only" ? known.root : join(dirname(known.stateDir), spec.mode));
    if (known && folder && statOf(folder)) return known;
    const workspace = await openWorkspace(realHome(), spec);
    opened.set(key, workspace);
    for (const oldest of [...opened.keys()].slice(0, -REMEMBERED_WORKSPACES)) opened.delete(oldest);
    return workspace;
  }

  async function remove(runId: string): Promise<void> {
    const run = runFolder(realHome(), runId);
    for (const [key, { stateDir }] of opened) if (dirname(stateDir) === run) opened.delete(key);
    await removePlaceholders(run);
    await discard(run);
  }

  const copies = shared ? sharedCopies({ home: realHome, blobs, local: { open, remove } }) : undefined;
  return {
    shared: copies,
    resolveSource,
    open,
    async capture(spec, written) {
      if (copies && spec.copy) return copies.changes(spec, written);
      const { runId, mode } = spec;
      const place = mode === "read_only" ? undefined : await findPlace(runFolder(realHome(), runId), mode);
      return place && capture(place, written, realHome(), blobs);
    },
    list: async () => listRuns(realHome()),
    remove,
  };
}
