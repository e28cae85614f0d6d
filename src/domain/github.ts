import { z } from "zod";
import { section } from "./parse.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** The token goes here, so it must not travel in the clear. */
export const githubAddress = z.url({ protocol: /^https?$/, abort: true }).refine((text) => {
  const { protocol, hostname, username, password, search, hash } = new URL(text);
  return (protocol === "https:" || LOOPBACK.test(hostname)) && `${username}${password}${search}${hash}` === "";
}, "must be an https address with no user or query");

/** Keys of the user's config. */
export const githubKeys = {
  github: section({
    url: githubAddress.optional().describe("A GitHub Enterprise host, in place of https://github.com."),
    apiUrl: githubAddress.optional().describe("Its REST API, if that is not in the usual place."),
    tokenVariable: z.string().min(1).optional().describe("The environment variable that holds the token."),
    maxWaitSeconds: z.int().min(0).max(3600).optional().describe("The longest that a request waits out rate limits."),
  }).optional(),
};

const REPOSITORY = /^\w[\w-]{0,99}\/(?!\.\.?$)[\w.-]{1,100}$/;

export function isRepositoryName(text: string): boolean {
  return REPOSITORY.test(text);
}

/** The `owner/name` in a git or web URL, if that URL is on this GitHub. */
export function repositoryIn(location: string, githubUrl: string): string | undefined {
  const asUrl = location.includes("://") ? location : `ssh://${location.replace(":", "/")}`;
  if (!URL.canParse(asUrl)) return undefined;
  const { protocol, hostname, port, pathname } = new URL(asUrl);
  const own = new URL(githubUrl);
  const isOwn = protocol.startsWith("http")
    ? port === own.port && [own.hostname, `www.${own.hostname}`].includes(hostname)
    : [own.hostname, `ssh.${own.hostname}`].includes(hostname.toLowerCase());
  const name = pathname.replace(/^\/+|(\.git)?\/*$/g, "");
  return isOwn && isRepositoryName(name) ? name : undefined;
}

/** Where a run's changes are proposed. */
export interface PullRequestTarget {
  /** `owner/name`. */
  repository: string;
  base: string;
  branch: string;
}

export interface PullRequestPreview extends PullRequestTarget {
  url: string;
  isPublic: boolean;
  /** The run began at a commit that the base lacks. Its changes go on the base alone, without that history. */
  replayed: boolean;
  /** Why it would be refused: by policy, or for a secret in its changes. */
  denied?: string;
}

/** What is on the record before each outward step. `refused` says that GitHub opened nothing. */
export interface PullRequestStep extends PullRequestTarget {
  step: "push" | "open" | "refused" | "close";
  commit: string;
  /** The fingerprint of the changes in the commit. */
  changes?: string;
  replayed: boolean;
  /** The policy rules that matched. */
  policy: string[];
}
