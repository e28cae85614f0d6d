import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { createDelivery, createWorkspaces } from "../../src/adapters/workspace/index.ts";
import type { Blobs } from "../../src/domain/ports/blobs.ts";
import type { WorkspaceSettings, WorkspaceSpec } from "../../src/domain/ports/workspace.ts";
import { scratchFolder } from "../support/scratch.ts";

function memoryBlobs(): Blobs {
  const stored = new Map<string, Uint8Array>();
  return {
    put: async (contents) =>
      contents.map((bytes) => {
        const hash = createHash("sha256").update(bytes).digest("hex");
        stored.set(hash, bytes);
        return hash;
      }),
    get: async (hash) => stored.get(hash) ?? Promise.reject(new Error(`No blob ${hash}`)),
  };
}

interface Options extends Partial<WorkspaceSettings> {
  mode?: WorkspaceSpec["mode"];
  home?: string;
  ref?: string;
}

/** Opens a run's workspace on a folder or URL. */
export async function openRun(location: string, options: Options = {}) {
  const { mode = "isolated", home = scratchFolder(), copy = [], visibleSecrets = [] } = options;
  const blobs = memoryBlobs();
  const workspaces = createWorkspaces({ home, blobs });
  const source = await workspaces.resolveSource(location, options.ref);
  const spec: WorkspaceSpec = { runId: "run_1", source, mode, settings: { copy, visibleSecrets } };
  const workspace = await workspaces.open(spec);
  const capture = async (...written: string[]) =>
    (await workspaces.capture(spec, written)) ?? Promise.reject(new Error("No workspace"));
  const changedPaths = async (...written: string[]) => (await capture(...written)).files.map(({ path }) => path);
  const delivery = createDelivery({ home, blobs });
  return { delivery, home, blobs, workspaces, source, spec, workspace, root: workspace.root, capture, changedPaths };
}

export function read(folder: string, path: string) {
  return readFileSync(join(folder, path), "utf8");
}

function entriesOf(folder: string, under = ""): string[] {
  return readdirSync(join(folder, under), { withFileTypes: true }).flatMap((entry) => {
    const path = join(under, entry.name);
    return entry.isDirectory() ? [path, ...entriesOf(folder, path)] : [path];
  });
}

/** Every file and link outside `.git`, byte for byte. */
export function contentsOf(folder: string) {
  const contents: Record<string, string> = {};
  for (const path of entriesOf(folder).filter((entry) => !/(^|\/)\.git(\/|$)/.test(entry))) {
    const stats = lstatSync(join(folder, path));
    if (stats.isSymbolicLink()) contents[path] = `-> ${readlinkSync(join(folder, path))}`;
    if (stats.isFile()) contents[path] = readFileSync(join(folder, path), "latin1");
  }
  return contents;
}

/** Differs after any write at all in the folder, `.git` included. */
export function fingerprint(folder: string) {
  return entriesOf(folder).map((path) => `${path} ${lstatSync(join(folder, path), { bigint: true }).ctimeNs}`);
}
