import { setTimeout } from "node:timers/promises";
import { type InboxEntry, type Reeve, ReeveError } from "../src/index.ts";
import type { Fleet } from "./fleet.ts";
import { type Job, startJob } from "./jobs.ts";
import type { Ledger } from "./ledger.ts";

const RUNS_AT_ONCE = 60;
const STARTS_A_ROUND = 12;
const ROUND_MS = 250;

/** The person: starts the jobs, approves what asks, and looks in the ledger before settling a call in doubt. */
export class Operator {
  readonly open = new Map<string, Job>();
  /** The approvals that Reeve acknowledged, by run. */
  readonly approvals = new Map<string, string[]>();
  readonly resolved = { happened: 0, retry: 0 };
  readonly problems: string[] = [];
  resumed = 0;
  private readonly reeve: Reeve;
  private readonly fleet: Fleet;
  private readonly ledger: Ledger;
  private readonly answers = new Map<string, Promise<void>>();
  private readonly approvedCalls = new Set<string>();

  constructor(reeve: Reeve, fleet: Fleet, ledger: Ledger) {
    this.reeve = reeve;
    this.fleet = fleet;
    this.ledger = ledger;
  }

  /** Returns when every job has ended, or on `signal`. Starts are `paceMs` apart, or more. */
  async work(
    jobs: readonly Job[],
    paceMs: number,
    signal: AbortSignal,
    progress: (ended: number) => void,
  ): Promise<void> {
    const began = Date.now();
    for (let next = 0; (next < jobs.length || this.open.size > 0) && !signal.aborted; await setTimeout(ROUND_MS)) {
      const due = Math.ceil((Date.now() - began + 1) / paceMs) - next;
      const batch = jobs.slice(next, next + Math.min(STARTS_A_ROUND, RUNS_AT_ONCE - this.open.size, due));
      next += batch.length;
      await Promise.all(batch.map((job) => this.start(job)));
      for (const entry of await this.reeve.inbox.list({})) {
        if (!this.answers.has(entry.id)) this.answers.set(entry.id, this.answer(entry).catch(this.note));
      }
      await this.review();
      progress(next - this.open.size);
    }
    await Promise.all(this.answers.values());
  }

  private readonly note = (error: unknown): void => {
    if (!(error instanceof ReeveError)) throw error;
    this.problems.push(`A request was refused: ${error.message}`);
  };

  private async start(job: Job): Promise<void> {
    job.runId = await startJob(this.reeve, job);
    this.open.set(job.runId, job);
  }

  private async review(): Promise<void> {
    const completed = await this.reeve.runs.list({ status: "completed", limit: 3 * RUNS_AT_ONCE });
    for (const { id } of completed) this.open.delete(id);
    // An old run that has fallen off that page would otherwise stay open.
    const [oldest] = this.open.keys();
    const paused = await this.reeve.runs.list({ status: "paused" });
    for (const id of new Set([oldest, ...paused.map((run) => run.id)].filter((id) => this.open.has(id)))) {
      const { status, failure } = await this.reeve.runs.show({ id });
      if (status === "paused" && failure?.kind === "crash") {
        await this.reeve.runs.resume({ id });
        this.resumed++;
      } else if (["completed", "failed", "paused"].includes(status)) this.open.delete(id);
    }
  }

  private async answer({ id, runId, kind, call }: InboxEntry): Promise<void> {
    const entry = (call?.args as { entry?: string } | undefined)?.entry;
    if (kind === "approval") {
      const asked = `${runId} ${call?.id}`;
      if (this.approvedCalls.has(asked)) this.problems.push(`${asked} asked again for an approval that it had.`);
      this.approvedCalls.add(asked);
      if (entry) this.ledger.approved.add(entry);
      await this.reeve.inbox.approve({ id });
      this.approvals.set(runId, [...(this.approvals.get(runId) ?? []), id]);
    } else if (kind === "in_doubt" && entry && call.tool === "send") {
      await this.fleet.flush();
      const outcome = this.ledger.counts.has(entry) ? "happened" : "retry";
      await this.reeve.inbox.resolve({ id, outcome });
      this.resolved[outcome]++;
    } else this.problems.push(`${id} (${kind}, ${call?.tool}) should not have needed a person.`);
  }
}
