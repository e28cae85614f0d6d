import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { present, ReeveError } from "../../domain/errors.ts";
import { sha256 } from "../../domain/json.ts";
import type { Blobs } from "../../domain/ports/blobs.ts";
import { NotStored } from "../../domain/ports/shared-store.ts";
import type { ChangeSet, FileChange, SharedCopies, WorkspaceSpec, Workspaces } from "../../domain/ports/workspace.ts";
import { capture } from "./capture.ts";
import { inTurn } from "./concurrency.ts";
import { createDelivery } from "./delivery.ts";
import { statOf, textIfPresent, writeRecord } from "./files.ts";
import { loadChanges } from "./merge.ts";
import { MODES, setEntries, writeObjects, writeTree } from "./objects.ts";
import { noteWindow } from "./own-changes.ts";
import { toTop } from "./paths.ts";
import { findPlace, type Place } from "./place.ts";
import { cloneOnce } from "./remote.ts";
import { runFolder } from "./run-folder.ts";
import { withStartIndex } from "./snapshots.ts";

/** Written last, so a copy that has one is whole. */
interface Marker {
  id: string;
  /** The record that it was built from. Nothing changes it until the journal names it instead. */
  from: string;
}

interface Context {
  home(): string;
  blobs: Blobs;
  local: Pick<Workspaces, "open" | "remove">;
}

const REMEMBERED_COPIES = 64;

const originOf = ({ copy }: WorkspaceSpec): string => JSON.stringify([copy?.id, copy?.changes, copy?.unsaved]);

/** Counts changes that were made in place from another machine as the run's own. */
async function inherit(place: Place, blobs: Blobs, files: readonly FileChange[]): Promise<void> {
  const changes = await loadChanges(blobs, files);
  const treeOf = (side: "before" | "after"): Promise<string> =>
    withStartIndex(place, async (repo) => {
      const oids = await writeObjects(
        repo,
        changes.map((change) => change[side]?.bytes ?? new Uint8Array()),
      );
      await setEntries(
        repo,
        changes.map(({ path, [side]: content }, at) => [
          toTop(place.prefix, path),
          content && { mode: MODES[content.kind], oid: present(oids[at], "a stored file") },
        ]),
      );
      return writeTree(repo);
    });
  await noteWindow(place, await treeOf("before"), await treeOf("after"));
}

/** What goes into a copy is signed anew as the run's work, so an altered blob must not get that far. */
function checked({ put, get }: Blobs): Blobs {
  return {
    put: (contents) =>
      put(contents).catch((cause) => {
        const passing = cause instanceof ReeveError && cause.code === "failed";
        throw passing ? new NotStored("failed", cause.message, { cause }) : cause;
      }),
    async get(hash) {
      const bytes = await get(hash);
      if (sha256(bytes) !== hash) throw new ReeveError("failed", `The stored content ${hash} has been altered.`);
      return bytes;
    },
  };
}

export function sharedCopies({ home, blobs: unchecked, local }: Context): SharedCopies {
  const blobs = checked(unchecked);
  /** For each copy, the blobs of the git objects that are stored already. */
  const stored = new Map<string, Map<string, string>>();
  const folderOf = ({ runId }: WorkspaceSpec): string => runFolder(home(), runId);
  const markerFile = (spec: WorkspaceSpec): string => join(folderOf(spec), "copy.json");
  const markerOf = async (spec: WorkspaceSpec): Promise<Marker | null> =>
    JSON.parse((await textIfPresent(markerFile(spec))) ?? "null");
  const placeOf = (spec: WorkspaceSpec): Promise<Place | undefined> =>
    findPlace(folderOf(spec), spec.mode === "direct" ? "direct" : "isolated");

  async function savedChanges({ copy }: WorkspaceSpec): Promise<ChangeSet> {
    if (copy?.unsaved !== undefined) {
      throw new ReeveError("conflict", `Its latest changes are only on the machine that made them: ${copy.unsaved}`);
    }
    if (!copy?.changes) return { head: copy?.head ?? null, files: [] };
    return JSON.parse(Buffer.from(await blobs.get(copy.changes)).toString());
  }

  async function rebuild(spec: WorkspaceSpec, written: ReadonlySet<string>): Promise<void> {
    const { source, mode, runId } = spec;
    const { head, files } = await savedChanges(spec);
    await local.remove(runId);
    if (source.kind === "remote") await cloneOnce(folderOf(spec), { ...source, ref: head ?? source.ref });
    const workspace = await local.open(spec);
    if (files.length === 0) return;
    const delivery = createDelivery({ home: home(), blobs });
    if (mode === "direct") {
      const lacking = (await delivery.prepare(source, files)).map(({ path }) => path);
      if (lacking.length > 0)
        throw new ReeveError("conflict", `The files here lack its changes to ${lacking.join(", ")}.`);
      return inherit(present(await placeOf(spec), "the workspace"), blobs, files);
    }
    // This lets the copy note what an ignored file held before.
    for (const { path } of files) if (written.has(path)) await workspace.locate(path, "write");
    await delivery.merge(source, workspace, files);
  }

  /** Undefined unless this machine has the very copy that the journal names. */
  async function captureHere(spec: WorkspaceSpec, written: readonly string[]): Promise<ChangeSet | undefined> {
    const [marker, place] = await Promise.all([markerOf(spec), placeOf(spec)]);
    if (!place || !marker || marker.id !== spec.copy?.id) return undefined;
    const known = stored.get(marker.id) ?? new Map<string, string>();
    stored.set(marker.id, known);
    for (const oldest of [...stored.keys()].slice(0, -REMEMBERED_COPIES)) stored.delete(oldest);
    return capture(place, written, home(), blobs, known);
  }

  return {
    attach: (spec, { touched, written }) =>
      inTurn(markerFile(spec), async () => {
        const { copy, source } = spec;
        const marker = await markerOf(spec);
        if (copy && marker?.id === copy.id) return copy;
        const from = originOf(spec);
        const id = marker?.from === from ? marker.id : randomUUID();
        if (id !== marker?.id) {
          if (source.kind !== "remote" && !statOf(source.path))
            throw new ReeveError("invalid", `The folder ${source.path} is not there.`);
          if (copy) await rebuild(spec, written);
          else if (touched && !(await placeOf(spec)))
            throw new ReeveError(
              "conflict",
              "It changed files before the database was shared, in another data folder.",
            );
          else await local.open(spec);
          await writeRecord(markerFile(spec), JSON.stringify({ id, from } satisfies Marker));
        }
        return { id, head: present(await placeOf(spec), "the working copy").head };
      }),

    async save(spec, written) {
      const changes = await captureHere(spec, written);
      if (!changes) throw new ReeveError("failed", "The working copy was removed while it was in use.");
      const bytes = Buffer.from(JSON.stringify(changes));
      const hash = sha256(bytes);
      if (hash !== spec.copy?.changes) await blobs.put([bytes]);
      return hash;
    },

    changes: async (spec, written) => (await captureHere(spec, written)) ?? savedChanges(spec),
  };
}
