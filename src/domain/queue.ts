import type { Priority } from "./items.ts";
import type { Transaction } from "./ports/store.ts";
import type { ResolvedRequest } from "./request.ts";

/** The whole context that the person saw when they started the run, with the policy evaluation. It holds no credential. */
type GatewayQueuePayload = ResolvedRequest;

export interface ExecutionJob {
  runId: string;
  orgId: string;
  projectId: string;
  priority: Priority;
  enqueuedAt: number;
  payload: GatewayQueuePayload;
}

/** Publishes inside the transaction that makes the run, so there is never a run without its job or a job without its run. */
export interface QueuePublisher {
  publish(tx: Transaction, job: ExecutionJob): Promise<void>;
}

/** With the driver's own grace, this is within the 10 s that Docker allows before it kills. */
export const DRAIN_MS = 7000;

export interface WorkerLimits {
  /** Queued runs that this process drives at once. */
  concurrency: number;
  /** Of those, how many one project may have. */
  perProject: number;
  /** On closing, how long writes in flight may take to end. Unset, queued runs get 7 s and others none. */
  drainMs?: number;
}
