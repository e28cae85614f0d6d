import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openCli } from "../support/cli.ts";
import { query, withDatabase } from "../support/postgres.ts";

test("a repository's graphile-worker.config.js is not run", async () => {
  // An empty database, so that the queue's library loads to make its tables.
  const cluster = String(process.env.REEVE_TEST_CLUSTER);
  await query(cluster, "create database own_config");
  const { json, workspace } = openCli(
    { "graphile-worker.config.js": 'require("node:fs").writeFileSync(__dirname + "/ran", "");' },
    { REEVE_DATABASE_URL: withDatabase(cluster, "own_config") },
  );
  expect(await json("runs", "list")).toEqual({ code: 0, value: [] });
  expect(existsSync(join(workspace, "ran"))).toBe(false);
});
