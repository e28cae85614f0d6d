import { join, relative, resolve } from "node:path";
import { ReeveError } from "../../domain/errors.ts";
import type { CommandView, ResolvedPath, Workspace, WorkspaceSpec } from "../../domain/ports/workspace.ts";
import { secretFileMatcher } from "../../domain/secret-files.ts";
import { type SourceFacts, viewInPlace, viewOfCopy } from "./command-view.ts";
import { bringDependencies } from "./dependencies.ts";
import { fileAt, statOf } from "./files.ts";
import { hasOriginal, keepOriginal } from "./originals.ts";
import { windowTracker } from "./own-changes.ts";
import { isWithin, toTop, underAny } from "./paths.ts";
import { openPlace, type Place } from "./place.ts";
import { cloneOnce } from "./remote.ts";
import { hostPath, isOwnData, type Layout, resolvePath } from "./resolve.ts";
import { runFolder, withTemporaryFolder } from "./run-folder.ts";
import { scanSource } from "./scan.ts";
import { changedBetween, restore, takeSnapshot } from "./snapshots.ts";
import { type LocalSource, topOf } from "./source.ts";

async function localSource({ source, mode }: WorkspaceSpec, run: string): Promise<LocalSource> {
  if (source.kind !== "remote") return source;
  if (mode === "direct") throw new ReeveError("invalid", "Direct mode needs a local folder, not a git URL.");
  const clone = await cloneOnce(run, source);
  return { kind: "git", path: clone, top: clone };
}

function wasIgnored(place: Place, path: string): boolean {
  return underAny(place.ignored)(path);
}

/** A copy leaves ignored secret files out. A tool that was allowed to read one gets the user's. */
function isLeftOutSecret(place: Place, path: string, zone: ResolvedPath["zone"]): boolean {
  const leftOut = zone === "secret" && wasIgnored(place, path) && !hasOriginal(place, path);
  return leftOut && !statOf(join(place.tree, path)) && fileAt(place.top, path)?.isFile() === true;
}

async function locate(layout: Layout, written: string, use: "read" | "write"): Promise<string> {
  // Resolved again, since a command may have planted a link after the gate judged the path.
  const { path, zone } = resolvePath(layout, written);
  const known = resolve(layout.folder, path);
  if (zone === "outside") throw new ReeveError("denied", `${written} leads outside the workspace, to ${path}.`);
  if (isOwnData(layout, known) || (zone === "reserved" && use === "write")) {
    throw new ReeveError("denied", `${path} belongs to git or to Reeve, and tools cannot ${use} it.`);
  }
  const { place } = layout;
  if (!place) {
    if (use === "write") throw new ReeveError("denied", `Cannot write ${path}: the workspace is read-only.`);
    return known;
  }
  const inner = toTop(place.prefix, path);
  const leftOut = isLeftOutSecret(place, inner, zone);
  if (use === "read") return leftOut ? known : hostPath(layout, known);

  const dependencies = place.dependencies.filter((dependency) => isWithin(dependency.path, inner));
  if (dependencies.length > 0) await bringDependencies(place, dependencies);
  else if (wasIgnored(place, inner)) await keepOriginal(place, inner, leftOut);
  return join(place.tree, inner);
}

export async function openWorkspace(home: string, spec: WorkspaceSpec): Promise<Workspace> {
  const { mode, settings } = spec;
  const run = runFolder(home, spec.runId);
  const source = await localSource(spec, run);
  const top = topOf(source);
  if (isWithin(top, home) && isWithin(home, source.path)) {
    throw new ReeveError("invalid", `${source.path} is Reeve's data folder. Set REEVE_HOME to another one.`);
  }
  const request = { source, settings, home };
  const place = mode === "read_only" ? undefined : await openPlace(run, mode, request);
  if (!place && !statOf(source.path)) throw new ReeveError("invalid", `The folder ${source.path} does not exist.`);
  const layout: Layout = {
    top,
    folder: source.path,
    home,
    place,
    isSecret: secretFileMatcher(settings.visibleSecrets),
  };
  const root = join(place?.tree ?? top, relative(top, source.path));
  let facts: SourceFacts | undefined = place;

  function placeFor(doing: string): Place {
    if (!place) throw new ReeveError("denied", `A read-only workspace cannot ${doing}.`);
    return place;
  }

  async function commandView(options: { writable: boolean; sandboxed: boolean }): Promise<CommandView> {
    if (options.writable) placeFor("run a command that writes");
    const view = { layout, run, ...options };
    if (place && place.mode !== "direct") return viewOfCopy(place, view);
    if (!options.sandboxed) return { mounts: [], masked: [], cwd: root };
    facts ??= await withTemporaryFolder(run, async (gitDir) => {
      const { repository, dependencies } = await scanSource(request, gitDir);
      return { repository, dependencies };
    });
    return viewInPlace(facts, view);
  }

  return {
    mode,
    root,
    stateDir: join(run, "state"),
    resolve: async (path) => resolvePath(layout, path),
    locate: (path, use) => locate(layout, path, use),
    commandView,
    track: place?.mode === "direct" ? windowTracker(place, run, home) : (work) => work(),
    snapshot: async () => takeSnapshot(placeFor("take snapshots"), home),
    changedBetween: async (from, to) => changedBetween(placeFor("compare snapshots"), from, to),
    restore: async (snapshot, paths) => {
      if (mode === "direct") throw new ReeveError("denied", "Only a copy is restored, never the user's own files.");
      await restore(placeFor("restore files"), snapshot, paths);
    },
  };
}
