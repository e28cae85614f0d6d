import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { hasPostgres } from "./tests/support/programs.ts";

const all = {
  extends: true,
  test: { name: "sqlite", include: ["tests/**/*.test.ts"], exclude: ["tests/store/postgres*"] },
} as const;

/** The suites that run again with each home's data in Postgres. */
const postgres = {
  extends: true,
  test: {
    name: "postgres",
    include: [
      "tests/{store,engine,services,http}/**/*.test.ts",
      "tests/{items/items,search/words,team/every-action,chat/effects}.test.ts",
      "tests/{acp,github,webhooks,integrations}/*.test.ts",
      "tests/telemetry/traces.test.ts",
    ],
    // The simulation would need a database for each of its crash points.
    exclude: ["tests/engine/simulation.test.ts", "tests/store/sqlite*"],
    globalSetup: ["tests/support/postgres-cluster.ts"],
    setupFiles: ["tests/support/postgres-suite.ts"],
  },
} as const;

export default defineConfig({
  // Many tests wait for a lease or a process, so even two cores gain from a second worker.
  test: {
    maxWorkers: Math.max(2, availableParallelism() - 1),
    testTimeout: 60_000,
    hookTimeout: 60_000,
    projects: hasPostgres ? [all, postgres] : [all],
  },
});
