import { afterAll, beforeAll } from "vitest";
import { query, startPostgres, withDatabase } from "../support/postgres.ts";
import { openReeve } from "../support/reeve.ts";

export const SECRET = "0123456789abcdef".repeat(4);

/** Starts a cluster for the suite, and gives a way to make empty databases in it. */
export function useCluster() {
  let cluster: Awaited<ReturnType<typeof startPostgres>>;
  let made = 0;
  beforeAll(async () => {
    cluster = await startPostgres();
  });
  afterAll(() => cluster.remove());
  return async () => {
    const name = `shared_${++made}`;
    await query(cluster.url, `create database ${name}`);
    return withDatabase(cluster.url, name);
  };
}

/** Reeve with a data folder of its own. It drives only the runs that it is asked about. */
export function machine(url: string, { env, ...options }: Parameters<typeof openReeve>[0] = {}) {
  return openReeve({ takeUpRuns: false, ...options, env: { REEVE_DATABASE_URL: url, REEVE_SECRET: SECRET, ...env } });
}
