import { ReeveError } from "../../domain/errors.ts";
import { githubAddress } from "../../domain/github.ts";
import { parseInput } from "../../domain/parse.ts";
import type { Installation } from "../../domain/settings.ts";

export interface Host {
  url: string;
  apiUrl: string;
  token: string | undefined;
  /** Where the token is, or is wanted. */
  tokenVariable: string;
  maxWaitMs: number;
}

const PUBLIC_URL = "https://github.com";
const MAX_WAIT_SECONDS = 120;

const trimmed = (url: string): string => new URL(url).href.replace(/\/+$/, "");

function usualApi(url: string): string {
  const { hostname } = new URL(url);
  return hostname === "github.com" || hostname.endsWith(".ghe.com") ? `https://api.${hostname}` : `${url}/api/v3`;
}

export function hostOf({ env, user: { github = {} } }: Pick<Installation, "env" | "user">): Host {
  // GitHub Actions names its host, and its GITHUB_TOKEN is for that host alone.
  const ambient = trimmed(parseInput(githubAddress, env.GITHUB_SERVER_URL || PUBLIC_URL, "GITHUB_SERVER_URL"));
  const url = trimmed(github.url ?? ambient);
  const apiUrl = trimmed(github.apiUrl ?? usualApi(url));
  const usual =
    url === ambient && apiUrl === usualApi(url)
      ? (["GITHUB_TOKEN", "GH_TOKEN"] as const)
      : (["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"] as const);
  const tokenVariable = github.tokenVariable ?? usual.find((name) => env[name]) ?? usual[0];
  const token = env[tokenVariable]?.trim() || undefined;
  if (token !== undefined && /[^!-~]/.test(token))
    throw new ReeveError("invalid", `${tokenVariable} is not a token: it has a space or a character that none has.`);
  return { url, apiUrl, token, tokenVariable, maxWaitMs: 1000 * (github.maxWaitSeconds ?? MAX_WAIT_SECONDS) };
}
