import type { RunNeeds, RunQueue, Store } from "../domain/ports/store.ts";
import type { Clock } from "../domain/ports/system.ts";
import type { WorkerLimits } from "../domain/queue.ts";

/** What intake needs of the engine. */
export interface Workload {
  has(runId: string): boolean;
  size(): number;
  canDrive(needs: RunNeeds): boolean;
  /** Resolves once the run has been claimed, or found to be another's. */
  takeUp(runId: string): Promise<unknown>;
}

interface IntakePorts {
  store: Store;
  clock: Clock;
  limits: WorkerLimits;
  report(error: unknown): void;
}

const MAX_TAKEN_UP = 200;
/** A sleeper's job comes on the database's time, which may look a little early from here. It must not be dropped for that. */
const CLOCK_SLACK_MS = 250;
const HANDOVER_PAUSE_MS = 25;

/** Takes up runs that nobody has asked this process about, within its limits: from the store's queue, or by sweeping. */
export class Intake {
  private readonly ports: IntakePorts;
  private readonly workload: Workload;
  /** The project of each queued run that is being driven here. */
  private readonly jobs = new Map<string, string>();
  private readonly serving: ReturnType<RunQueue["serve"]> | undefined;
  private stopped = false;

  constructor(ports: IntakePorts, workload: Workload) {
    this.ports = ports;
    this.workload = workload;
    this.serving = ports.store.queue?.serve({
      accepts: (needs) => this.accepts(needs),
      take: (id, needs) => this.takeDelivered(id, needs),
      report: ports.report,
    });
  }

  async look(): Promise<void> {
    if (this.stopped) return;
    if (this.serving) return this.serving.nudge();
    const { store, clock } = this.ports;
    for (const { id, needs } of await store.read.unattendedRuns(clock.now())) {
      if (!this.workload.has(id) && this.accepts(needs)) void this.take(id, needs);
    }
  }

  /** Says whether that has freed a place. */
  ended(runId: string): boolean {
    return this.jobs.delete(runId);
  }

  async stop(): Promise<void> {
    if (this.stopped) return;
    this.stopped = true;
    await this.serving?.stop();
  }

  private accepts(needs: RunNeeds): boolean {
    if (this.stopped || !this.workload.canDrive(needs)) return false;
    if (!needs.worker) return this.workload.size() < MAX_TAKEN_UP;
    const { concurrency, perProject } = this.ports.limits;
    const { projectId } = needs.worker;
    return this.jobs.size < concurrency && [...this.jobs.values()].filter((id) => id === projectId).length < perProject;
  }

  /** A claim's error is the engine's to report. */
  private async take(runId: string, needs: RunNeeds): Promise<boolean> {
    if (needs.worker) this.jobs.set(runId, needs.worker.projectId);
    const [claim] = await Promise.allSettled([this.workload.takeUp(runId)]);
    return claim.status === "fulfilled";
  }

  private async takeDelivered(runId: string, needs: RunNeeds): Promise<boolean> {
    const { store, clock } = this.ports;
    const row = await store.read.run(runId);
    // Whoever next leaves it with work to do adds another job.
    const waitMs = row?.runnable ? row.leaseUntil - clock.now() : Number.POSITIVE_INFINITY;
    if (waitMs > CLOCK_SLACK_MS) return true;
    if (waitMs <= 0 && !this.workload.has(runId) && this.accepts(needs) && (await this.take(runId, needs))) return true;
    await clock.sleep(HANDOVER_PAUSE_MS);
    return false;
  }
}
