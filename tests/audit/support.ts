import { createRequire } from "node:module";
import { join } from "node:path";
import type Sqlite from "better-sqlite3";
import { onTestFinished } from "vitest";
import { execute, openReeve } from "../support/reeve.ts";

export const LONG = "long content ".repeat(1000);

/** The installation's database, as someone with a SQL shell has it. */
export function openDatabase(home: string): Sqlite.Database {
  const name = Number(process.versions.napi) >= 10 ? "better-sqlite3" : "better-sqlite3-node20";
  const database = new (createRequire(import.meta.url)(name))(join(home, "reeve.db"));
  onTestFinished(() => void database.close());
  return database;
}

/** An installation in which one plan has written a short file and a long one. */
export async function withOneRun() {
  const opened = await openReeve();
  const run = await execute(opened.reeve, [
    { id: "short", tool: "write_file", params: { path: "b.txt", content: "two\n" } },
    { id: "long", tool: "write_file", params: { path: "c.txt", content: LONG }, dependencies: ["short"] },
  ]);
  return { ...opened, id: run.id, planId: String(run.planId), database: openDatabase(opened.home) };
}
