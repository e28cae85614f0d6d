import type { Behavior, BehaviorStatus, BehaviorUse, BehaviorVersion, Conditions, Proposal } from "../behaviors.ts";

/** A project, whose org's own behaviors count too. */
export interface BehaviorScope {
  orgId: string;
  projectId: string;
}

export interface BehaviorReads {
  get(id: string): Promise<Behavior | undefined>;
  /** In exactly this project, or with null among the org's own. */
  named(orgId: string, projectId: string | null, name: string): Promise<Behavior | undefined>;
  /** Newest first. */
  list(query: BehaviorScope & { status?: BehaviorStatus; limit: number }): Promise<Behavior[]>;
  version(id: string, version: number): Promise<BehaviorVersion | undefined>;
  versions(id: string): Promise<BehaviorVersion[]>;
  anyApproved(scope: BehaviorScope): Promise<boolean>;
  /** The approved behaviors that can apply without matching words. */
  standing(scope: BehaviorScope): Promise<{ id: string; conditions: Conditions }[]>;
  /** The requests of accepted runs that it served, newest first. */
  served(id: string): Promise<string[]>;
  uses(by: "run" | "behavior", id: string): Promise<BehaviorUse[]>;
  proposals(by: "run" | "behavior", id: string): Promise<Proposal[]>;
}

export interface BehaviorStore extends BehaviorReads {
  /** `standing` is the approved version's conditions, if it can apply without matching words. */
  save(behavior: Behavior, standing: Conditions | undefined): Promise<void>;
  saveVersion(behavior: Behavior, version: BehaviorVersion): Promise<void>;
  saveServed(id: string, requests: readonly string[]): Promise<void>;
  /** These two keep the first for each run and behavior. */
  addUse(scope: BehaviorScope, use: BehaviorUse): Promise<void>;
  addProposal(scope: BehaviorScope, proposal: Proposal): Promise<void>;
}
