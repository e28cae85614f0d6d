import { expect, test } from "vitest";
import { runChaos } from "../../chaos/chaos.ts";
import { hasPostgres } from "../support/programs.ts";

test.runIf(hasPostgres)(
  "a kill, a Postgres restart and a freeze repeat no write, and lose no run, edit or approval",
  { timeout: 150_000 },
  async () => {
    const report = await runChaos({
      runs: 160,
      seed: 7,
      // Close enough together that there is always a worker with a lease to strike.
      paceMs: 60,
      maxFaults: 3,
      signal: AbortSignal.timeout(100_000),
    });
    expect(report).toMatchObject({
      completed: 160,
      approvals: 110,
      repeatedWrites: [],
      lostWrites: [],
      unapprovedWrites: [],
      lostRuns: [],
      lostApprovals: [],
      wrongFiles: [],
      chains: { faults: [] },
      takeovers: { fromLiveWorkers: [] },
      problems: [],
    });
    expect(report.faults.map(({ kind }) => kind)).toEqual(["kill", "restart", "freeze"]);
    expect(report.takeovers.plain.length + report.takeovers.acrossRestart.length).toBeGreaterThan(0);
  },
);
