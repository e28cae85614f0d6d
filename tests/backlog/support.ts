import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Reeve } from "../../src/index.ts";

export const EXAMPLE = readFileSync(join(import.meta.dirname, "../../examples/backlog.csv"), "utf8");

export async function exported(reeve: Pick<Reeve, "items">, project?: string) {
  const result = await reeve.items.export({ project });
  if (!("items" in result)) throw new Error("JSON is the default");
  return result.items;
}

export async function csvOf(reeve: Reeve, options = {}) {
  const result = await reeve.items.export({ format: "csv", ...options });
  if (!("text" in result)) throw new Error("CSV is text");
  return result.text;
}

/** What a backlog holds, with titles in place of ids. */
export async function contentOf(reeve: Pick<Reeve, "items">, project?: string) {
  const items = await exported(reeve, project);
  const titles = new Map(items.map(({ id, title }) => [id, title]));
  return items.map(({ id, created, updated, reeveStamp, dependsOn, ...item }) => ({
    ...item,
    dependsOn: dependsOn.map((blocker) => titles.get(blocker)),
  }));
}
