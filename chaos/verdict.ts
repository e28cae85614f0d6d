import type { Reeve } from "../src/index.ts";
import { editsFiles, type Job } from "./jobs.ts";
import type { Ledger } from "./ledger.ts";

export interface Verdict {
  completed: number;
  /** How often a working copy was rebuilt in another data folder. */
  moves: number;
  repeatedWrites: string[];
  lostWrites: string[];
  unapprovedWrites: string[];
  lostRuns: string[];
  lostApprovals: string[];
  wrongFiles: string[];
}

/** Holds what each job was meant to do against the ledger, the run's journal and its diff. */
export async function judge(
  reeve: Reeve,
  jobs: readonly Job[],
  ledger: Ledger,
  approvals: ReadonlyMap<string, string[]>,
): Promise<Verdict> {
  const entries = jobs.flatMap(({ kind, steps }) =>
    steps.flatMap(({ params: { entry } }) => (entry ? { kind, entry } : [])),
  );
  const verdict: Verdict = {
    completed: 0,
    moves: 0,
    repeatedWrites: [...ledger.counts].flatMap(([entry, count]) => (count > 1 ? entry : [])),
    lostWrites: entries.flatMap(({ entry }) => (ledger.counts.has(entry) ? [] : entry)),
    unapprovedWrites: entries.flatMap(({ kind, entry }) =>
      kind === "agent" && ledger.beforeApproval.has(entry) ? entry : [],
    ),
    lostRuns: [],
    lostApprovals: [],
    wrongFiles: [],
  };
  for (const job of jobs) {
    const { runId: id, number, steps } = job;
    const run = id === undefined ? undefined : await reeve.runs.show({ id });
    if (run?.status !== "completed") {
      verdict.lostRuns.push(
        `job ${number}: ${id} ${run?.status ?? "was never started"} ${run?.failure?.message ?? ""}`,
      );
      continue;
    }
    verdict.completed++;
    const events = await reeve.runs.events({ id: run.id });
    const decided = events.flatMap((event) => (event.type === "inbox:decide" ? event.entry : []));
    verdict.lostApprovals.push(...(approvals.get(run.id) ?? []).filter((entry) => !decided.includes(entry)));
    if (!editsFiles(job)) continue;
    verdict.moves += new Set(events.flatMap((event) => (event.type === "copy:open" ? event.id : []))).size - 1;
    const { diff, outsideDiff } = await reeve.runs.diff({ id: run.id });
    const changed = (diff + outsideDiff).match(/^[+-]\w.*/gm)?.join(" ");
    const wanted = steps
      .flatMap(({ params }) => (params.new_text ? `+${params.new_text.split("\n")[0]}` : []))
      .join(" ");
    if (changed !== wanted) verdict.wrongFiles.push(`${id} has ${changed}, not ${wanted}`);
  }
  return verdict;
}
