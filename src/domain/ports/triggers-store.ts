import type { Firing, Job, JobKind } from "../jobs.ts";
import type { ListQuery } from "./store.ts";

interface FiringQuery {
  outcomes?: readonly Firing["outcome"][];
  /** Only those with a lower `seq`. */
  before?: number;
  skip?: number;
  limit: number;
}

/** Schedules and triggers, and the history of each. Lists give the newest first. */
export interface TriggerReads {
  job(id: string): Promise<Job | undefined>;
  jobs(kind: JobKind, query: ListQuery<never>): Promise<Job[]>;
  /** Of every org. */
  allJobs(): Promise<Job[]>;
  firings(jobId: string, query: FiringQuery): Promise<Firing[]>;
  hasStarted(jobId: string, key: string): Promise<boolean>;
}

export interface TriggerStore extends TriggerReads {
  saveJob(job: Job): Promise<void>;
  /** Its history goes with it. */
  removeJob(id: string): Promise<void>;
  addFiring(job: Job, firing: Firing): Promise<void>;
}
