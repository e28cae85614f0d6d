import { join } from "node:path";
import { sql } from "kysely";
import { afterAll, beforeAll } from "vitest";
import { openDialect } from "../../src/adapters/store/index.ts";
import { query, startPostgres, withDatabase } from "../support/postgres.ts";
import { hasPostgres } from "../support/programs.ts";
import { scratchFolder } from "../support/scratch.ts";

export type Kind = "sqlite" | "postgres";
export const KINDS: Kind[] = hasPostgres ? ["sqlite", "postgres"] : ["sqlite"];

export interface Place {
  home: string;
  env: Record<string, string>;
}

export const backupFile = () => join(scratchFolder(), "reeve.backup");

/** Gives a maker of empty stores, on a cluster that lasts for the file. */
export function emptyStores() {
  let cluster: Awaited<ReturnType<typeof startPostgres>> | undefined;
  let made = 0;
  beforeAll(async () => {
    if (hasPostgres) cluster = await startPostgres();
  });
  afterAll(() => cluster?.remove());
  return async (kind: Kind, env: Place["env"] = {}): Promise<Place> => {
    const home = scratchFolder();
    if (kind === "sqlite" || !cluster) return { home, env };
    const name = `store_${++made}`;
    await query(cluster.url, `create database ${name}`);
    return { home, env: { ...env, REEVE_DATABASE_URL: withDatabase(cluster.url, name) } };
  };
}

/** Runs a statement behind Reeve's back. */
export async function inStore<Row>({ home, env }: Place, text: string): Promise<Row[]> {
  const dialect = await openDialect(home, env.REEVE_DATABASE_URL);
  try {
    return (await dialect.transaction((db) => sql.raw<Row>(text).execute(db), { flush: false })).rows;
  } finally {
    await dialect.close();
  }
}

export const writing = (path: string, content: string) => ({
  id: `write_${path.replace(/\W/g, "_")}`,
  tool: "write_file",
  params: { path, content },
});
