import type { Automation, AutomationKind, Firing } from "../automations.ts";
import type { ListQuery } from "./store.ts";

interface FiringQuery {
  outcomes?: readonly Firing["outcome"][];
  /** Only those with a lower `seq`. */
  before?: number;
  skip?: number;
  limit: number;
}

/** Schedules and triggers, and the history of each. Lists give the newest first. */
export interface AutomationReads {
  get(id: string): Promise<Automation | undefined>;
  list(kind: AutomationKind, query: ListQuery<never>): Promise<Automation[]>;
  /** Of every org. */
  all(): Promise<Automation[]>;
  firings(automationId: string, query: FiringQuery): Promise<Firing[]>;
  hasStarted(automationId: string, key: string): Promise<boolean>;
}

export interface AutomationStore extends AutomationReads {
  save(automation: Automation): Promise<void>;
  /** Its history goes with it. */
  remove(id: string): Promise<void>;
  addFiring(automation: Automation, firing: Firing): Promise<void>;
}
