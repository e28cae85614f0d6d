import type { PullRequestStep, PullRequestTarget } from "./github.ts";
import type { FileChange } from "./ports/workspace.ts";

export const OUTPUTS = ["local_sync", "branch", "patch", "pull_request"] as const;
export type Output = (typeof OUTPUTS)[number];

export interface DeliveredPullRequest extends PullRequestTarget {
  output: "pull_request";
  number: number;
  url: string;
  commit: string;
  /** The run began at a commit that the base lacks, and that history was left out. */
  replayed: boolean;
}

export type Delivered =
  | { output: "local_sync"; edits: FileChange[] }
  | { output: "branch"; branch: string; commit: string }
  | { output: "patch"; file: string; sha256: string }
  | DeliveredPullRequest;

/** The way of a run's changes to the user. */
export type OutputEvent =
  | { type: "output:begin"; action: "apply" | "undo"; by: string; content: FileChange[]; pullRequest?: PullRequestStep }
  | { type: "output:apply"; by: string; content: Delivered }
  | { type: "output:undo"; by: string };

export const REPLAYED_NOTE =
  "The run began at a commit that the base does not have. That history is left out, though any checks ran with it.";
