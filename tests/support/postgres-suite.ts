import { afterAll, beforeEach, inject, vi } from "vitest";
import { databaseEnv, dropDatabases } from "./postgres.ts";

process.env.REEVE_TEST_CLUSTER = inject("cluster");
afterAll(dropDatabases);

// However a test opens a home in this process, it gets that home's database.
vi.mock("../../src/adapters/store/index.ts", async (original) => {
  const real = await original<typeof import("../../src/adapters/store/index.ts")>();
  const openStore: typeof real.openStore = (home, url = databaseEnv(home).REEVE_DATABASE_URL) =>
    real.openStore(home, url);
  return { ...real, openStore };
});

/** Parts of the names of tests that read SQLite's file, or start processes that are not told of the database. */
const SQLITE_ONLY = ["a key in a file, a task or a stream split over two chunks is in no prompt, record or stream"];

beforeEach(({ task, skip }) => {
  if (SQLITE_ONLY.some((name) => task.fullName.includes(name))) skip("It needs SQLite");
});
