import type { PullRequestTarget } from "../github.ts";
import type { GitRemote } from "./workspace.ts";

export interface GitHubRepository {
  /** `owner/name` as it is today, which differs from the one asked for after a rename. */
  name: string;
  url: string;
  defaultBranch: string;
  isPublic: boolean;
}

export interface IssueFilter {
  state: "open" | "closed" | "all";
  labels?: string[];
  assignee?: string;
  milestone?: string;
  since?: string;
  limit: number;
  comments?: boolean;
}

export interface Issue {
  /** It stays the same when the repository is renamed. */
  id: number;
  number: number;
  url: string;
  title: string;
  body: string;
  labels: string[];
  state: "open" | "completed" | "not_planned";
  /** Only if they were asked for, and it has any. */
  comments?: { text: string; author?: string; at: number }[];
}

export interface PullRequest {
  number: number;
  url: string;
  state: "open" | "closed" | "merged";
  body: string;
  /** The tip of its branch. */
  commit: string;
}

export interface PullRequestText {
  title: string;
  body: string;
}

/** `refused` and `limited` opened nothing. After `unknown`, a pull request may exist. */
type Opening =
  { outcome: "opened"; pullRequest: PullRequest } | { outcome: "refused" | "limited" | "unknown"; message: string };

/** One GitHub, with the installation's token. A failure is a ReeveError that names the cause. */
export interface GitHub {
  /** Its web address. */
  url(): string;
  /** For git. Throws if there is no token. */
  remote(repository: string): GitRemote;
  repository(name: string): Promise<GitHubRepository>;
  /** The newest that match, without pull requests. */
  issues(repository: string, filter: IssueFilter): Promise<{ issues: Issue[]; more: boolean }>;
  branchTip(repository: string, branch: string): Promise<string | undefined>;
  /** Whether `commit` is `tip` or in its history. */
  contains(repository: string, tip: string, commit: string): Promise<boolean>;
  /** Those from this branch, in any state. */
  pullRequestsFrom(repository: string, branch: string): Promise<PullRequest[]>;
  pullRequest(repository: string, number: number): Promise<PullRequest>;
  /** Sends one request, and never a second. */
  open(target: PullRequestTarget, text: PullRequestText, draft: boolean): Promise<Opening>;
  update(repository: string, number: number, change: PullRequestText | { state: "closed" }): Promise<PullRequest>;
  close(): Promise<void>;
}
