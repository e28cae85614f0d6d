import { expect, test } from "vitest";
import { runChaos } from "../../chaos/chaos.ts";
import { hasPostgres } from "../support/programs.ts";

test.runIf(hasPostgres)(
  "a kill, a Postgres restart and a freeze repeat no write, and lose no run, edit or approval",
  { timeout: 150_000 },
  async () => {
    const report = await runChaos({
      runs: 40,
      seed: 7,
      paceMs: 250,
      maxFaults: 3,
      signal: AbortSignal.timeout(100_000),
    });
    expect(report).toMatchObject({
      completed: 40,
      approvals: 28,
      repeatedWrites: [],
      lostWrites: [],
      unapprovedWrites: [],
      lostRuns: [],
      lostApprovals: [],
      wrongFiles: [],
      chains: { faults: [] },
      problems: [],
    });
    expect(report.faults.map(({ kind }) => kind)).toEqual(["kill", "restart", "freeze"]);
  },
);
