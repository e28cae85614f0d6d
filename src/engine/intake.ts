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

interface Waiting {
  id: string;
  needs: RunNeeds;
}

const MAX_TAKEN_UP = 200;
const HANDOVER_PAUSE_MS = 25;

/** Takes up runs that nobody has asked this process about, within its limits: from the store's queue, or by sweeping. */
export class Intake {
  private readonly ports: IntakePorts;
  private readonly workload: Workload;
  /** The project of each queued run that is being driven here. */
  private readonly jobs = new Map<string, string>();
  /** For each project, the number of the latest place that it was given here. */
  private readonly lastServed = new Map<string, number>();
  private served = 0;
  private readonly serving: ReturnType<RunQueue["serve"]> | undefined;
  private stopped = false;

  constructor(ports: IntakePorts, workload: Workload) {
    this.ports = ports;
    this.workload = workload;
    this.serving = ports.store.queue?.serve({
      accepts: (needs) => this.accepts(needs),
      take: (id, needs, lapsedBy) => this.takeDelivered({ id, needs }, lapsedBy),
      report: ports.report,
    });
  }

  async look(): Promise<void> {
    if (this.stopped) return;
    if (this.serving) return this.serving.nudge();
    const { store, clock, limits } = this.ports;
    const waiting = await store.read.unattendedRuns(clock.now());
    for (const run of waiting) if (!run.needs.worker && this.canTake(run)) void this.take(run);
    const queued = waiting.filter(({ needs }) => needs.worker);
    for (const tried = new Set<string>(); queued.length > 0 && this.jobs.size < limits.concurrency; ) {
      const first = queued.find((run) => !tried.has(run.id) && this.canTake(run));
      const wasHeld = first && (await store.read.run(first.id))?.leaseUntil;
      const next = wasHeld ? first : await this.whoseTurn(first, tried);
      if (!next || this.stopped) return;
      tried.add(next.id);
      if (this.canTake(next)) void this.take(next);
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
    return this.jobs.size < concurrency && this.placesOf(needs.worker.projectId) < perProject;
  }

  private canTake({ id, needs }: Waiting): boolean {
    return !this.workload.has(id) && this.accepts(needs);
  }

  private placesOf(projectId: string): number {
    return [...this.jobs.values()].filter((id) => id === projectId).length;
  }

  /**
   * Who gets a free place that `first` is next in line for. Among equally urgent runs, it is the project with the
   * fewest places here, and then the one that has waited longest for one. So no place is ever kept empty.
   */
  private async whoseTurn(first: Waiting | undefined, tried: Iterable<string> = []): Promise<Waiting | undefined> {
    const { store, clock } = this.ports;
    const heads = await store.read.operations.queue.firstOfEachProject(clock.now(), [...this.jobs.keys(), ...tried]);
    const claimants = heads.flatMap((head) => {
      const projectId = head.needs.worker?.projectId;
      const run = first && first.needs.worker?.projectId === projectId ? first : head;
      if (projectId === undefined || !this.canTake(run)) return [];
      const served = this.lastServed.get(projectId) ?? 0;
      return { run, priority: head.priority, places: this.placesOf(projectId), served };
    });
    claimants.sort((a, b) => a.priority - b.priority || a.places - b.places || a.served - b.served);
    return claimants[0]?.run ?? first;
  }

  /** A claim's error is the engine's to report. */
  private async take({ id, needs }: Waiting): Promise<boolean> {
    if (needs.worker) {
      this.jobs.set(id, needs.worker.projectId);
      this.lastServed.set(needs.worker.projectId, ++this.served);
    }
    const [claim] = await Promise.allSettled([this.workload.takeUp(id)]);
    return claim.status === "fulfilled";
  }

  private async takeDelivered(delivered: Waiting, lapsedBy: number): Promise<boolean> {
    const { store, clock } = this.ports;
    const row = await store.read.run(delivered.id);
    // Whoever next leaves it with work to do adds another job.
    if (!row?.runnable || row.leaseUntil > clock.now()) return true;
    if (row.leaseUntil <= lapsedBy && this.canTake(delivered)) {
      // A run whose holder died, or that slept, has had its turn already.
      const next = (delivered.needs.worker && !row.leaseUntil && (await this.whoseTurn(delivered))) || delivered;
      if (this.canTake(next) && (await this.take(next))) return next === delivered;
    }
    await clock.sleep(HANDOVER_PAUSE_MS);
    return false;
  }
}
