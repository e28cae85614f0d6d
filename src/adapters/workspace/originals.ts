import { createHash } from "node:crypto";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { inTurn } from "./concurrency.ts";
import { fileAt, statOf, textIfPresent, writeRecord } from "./files.ts";
import { checkChangeSizes } from "./limits.ts";
import { type Entry, MODES, writeObjects } from "./objects.ts";
import { copyEntry, type Place, snapshotRepo } from "./place.ts";

// No snapshot holds an ignored file, so its first version is kept when a tool is about to write it.

function recordOf(place: Place, path: string): string {
  return join(place.folder, `original-${createHash("sha256").update(path).digest("hex")}`);
}

export function hasOriginal(place: Place, path: string): boolean {
  return statOf(recordOf(place, path)) !== undefined;
}

/** With `bring`, a copy that lacks the file first gets the user's. */
export function keepOriginal(place: Place, path: string, bring: boolean): Promise<void> {
  return inTurn(recordOf(place, path), async () => {
    if (hasOriginal(place, path)) return;
    const file = join(place.tree, path);
    if (bring && !statOf(file) && fileAt(place.top, path)?.isFile()) {
      await mkdir(dirname(file), { recursive: true });
      await copyEntry(join(place.top, path), file);
    }
    const stats = fileAt(place.tree, path);
    let entry: Entry | null = null;
    if (stats?.isFile()) {
      checkChangeSizes([{ path, size: stats.size }]);
      const [oid = ""] = await writeObjects(snapshotRepo(place), [await readFile(file)]);
      entry = { mode: stats.mode & 0o100 ? MODES.executable : MODES.file, oid };
    }
    await writeRecord(recordOf(place, path), JSON.stringify(entry));
  });
}

export async function originalOf(place: Place, path: string): Promise<Entry | null> {
  return JSON.parse((await textIfPresent(recordOf(place, path))) ?? "null");
}
