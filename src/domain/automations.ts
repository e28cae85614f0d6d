import type { Budget } from "./budget.ts";
import type { Output } from "./output.ts";
import type { StandingConsent } from "./plan.ts";
import type { Principal } from "./request.ts";

/** Whom an automation acts as, and the most that it may do. What they may do now is looked up at each firing. */
export interface Actor extends Pick<Principal, "id" | "trust" | "scopes" | "onHost"> {
  /** The agent's token that it was made with, and ends with. */
  token?: string;
}

/** What each firing starts: the Planner on a task, or one version of a plan. */
export type Work = { model?: string } & (
  | { kind: "draft"; task: string; agent?: string; budget?: Partial<Budget> }
  | { kind: "rerun"; planId: string; version: number; hash: string; output?: Output }
);

export type Rerun = Extract<Work, { kind: "rerun" }>;

interface AutomationBase {
  id: string;
  orgId: string;
  projectId: string;
  name: string;
  actor: Actor;
  work: Work;
  createdAt: number;
  paused?: { by: string; reason?: string };
  /** Leave to rerun the version that `work` names. */
  standing?: { id: string; given: StandingConsent[] };
}

export const MISSED_RULES = ["once", "skip"] as const;
export const OVERLAP_RULES = ["skip", "allow"] as const;

export interface Timing {
  cron: string;
  timezone: string;
  missed: (typeof MISSED_RULES)[number];
  overlap: (typeof OVERLAP_RULES)[number];
}

export interface Schedule extends AutomationBase, Timing {
  kind: "schedule";
  /** Unset while it is paused. */
  nextAt?: number;
}

export const SIGNATURE_FORMATS = ["standard", "github"] as const;
export type SignatureFormat = (typeof SIGNATURE_FORMATS)[number];

export interface Intake {
  format: SignatureFormat;
  /** Unset, every event starts it. */
  events?: string[];
  /** The parts of the payload that the Planner is given. Unset, all of it. */
  fields?: string[];
  perHour: number;
}

export type Refusal = "signature" | "paused" | "rate";

export interface Trigger extends AutomationBase, Intake {
  kind: "trigger";
  sealed: string;
  /** The secret before, while senders move to the new one. */
  earlier?: { sealed: string; until: number };
  /** When a refusal of each kind was last recorded. */
  refusedAt?: Partial<Record<Refusal, number>>;
}

/** Something that starts runs with nobody there. */
export type Automation = Schedule | Trigger;
export type AutomationKind = Automation["kind"];
export type AutomationOf<Kind extends AutomationKind> = Extract<Automation, { kind: Kind }>;

/** What set an automation off: its time, a person, or a delivery. */
export interface Cause {
  /** The same key starts at most one run. */
  key: string;
  dueAt?: number;
  firedBy?: string;
  event?: string;
  delivery?: string;
}

export type Outcome =
  | { outcome: "started"; runId: string; standing?: string }
  | { outcome: "skipped" | "failed" | "refused"; reason: string };

export type Firing = Cause & Outcome & { seq: number; at: number };
