import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { removePlaceholders } from "./command-view.ts";
import { textIfPresent } from "./files.ts";
import type { Place } from "./place.ts";
import { takeSnapshot } from "./snapshots.ts";

/** The snapshots around one of the run's calls. `to` is missing if its process died meanwhile. */
export interface Window {
  from: string;
  to?: string;
}

const logOf = (place: Place): string => join(place.folder, "windows");

export function noteWindow(place: Place, from: string, to = ""): Promise<void> {
  return appendFile(logOf(place), `\n${from} ${to}`, { flush: true });
}

/** In place, the user works in the same files. Only what changes during the run's own calls is the run's. */
export function windowTracker(place: Place, run: string, home: string): <T>(work: () => Promise<T>) => Promise<T> {
  let open = 0;
  return async (work) => {
    const from = await takeSnapshot(place, home);
    await noteWindow(place, from);
    open++;
    try {
      return await work();
    } finally {
      if (--open === 0) await removePlaceholders(run);
      await noteWindow(place, from, await takeSnapshot(place, home));
    }
  };
}

/** In the order in which they ended. */
export async function windowsOf(place: Place): Promise<Window[]> {
  const windows: Window[] = [];
  for (const [, from = "", to] of ((await textIfPresent(logOf(place))) ?? "").matchAll(/^(\w{40}) (\w{40})?$/gm)) {
    const opened = to ? windows.findLastIndex((window) => window.from === from && !window.to) : -1;
    if (opened >= 0) windows.splice(opened, 1);
    windows.push({ from, to });
  }
  return windows;
}
