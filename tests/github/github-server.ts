import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { bareEnv } from "../support/reeve.ts";
import { git, scratchFolder } from "../support/scratch.ts";

export const TOKEN = "ghp_0123456789abcdefTestOnly0123456789ab";
export const BASIC = btoa(`x-access-token:${TOKEN}`);

export interface Seen {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
  at: number;
}

export interface Answer {
  status: number;
  json?: unknown;
  headers?: Record<string, string>;
}

/** Stands between a request and the server. `serve` does the real work; "drop" closes the connection unanswered. */
type Fault = (serve: () => Promise<Answer>, seen: Seen) => Answer | "drop" | Promise<Answer | "drop">;

interface IssueSeed {
  title: string;
  body?: string | null;
  state?: "open" | "closed";
  state_reason?: string;
  labels?: string[];
  assignee?: string;
  milestone?: number;
  updated_at?: string;
  pull_request?: object;
  said?: string[];
}

interface Pull {
  number: number;
  title: string;
  body: string;
  head: string;
  base: string;
  draft: boolean;
  state: string;
  sha: string;
  merged_at?: string;
}

const NOT_FOUND = { status: 404, json: { message: "Not Found" } };
export const invalid = (message: string) => ({
  status: 422,
  json: { message: "Validation Failed", errors: [{ resource: "PullRequest", code: "custom", message }] },
});

/**
 * A GitHub Enterprise host on loopback with one private repository, acme/shop: the documented REST API under /api/v3,
 * and git's own HTTP backend over a bare repository.
 */
export async function startGitHub() {
  const root = scratchFolder();
  const bare = join(root, "acme/shop.git");
  git(root, "init", "-q", "--bare", "-b", "main", bare);
  for (const key of ["http.receivepack", "uploadpack.allowReachableSHA1InWant"]) git(bare, "config", key, "true");
  const issues: IssueSeed[] = [];
  const pulls: Pull[] = [];
  const requests: Seen[] = [];
  const faults: { pattern: RegExp; times: number; fault: Fault }[] = [];

  const attempt = (...args: string[]) => {
    try {
      return git(bare, ...args).trim();
    } catch {
      return undefined;
    }
  };
  const tip = (branch: string) => attempt("rev-parse", "-q", "--verify", `refs/heads/${branch}`);
  const shown = (pull: Pull) => ({
    ...pull,
    html_url: `${url}/acme/shop/pull/${pull.number}`,
    head: { ref: pull.head, sha: (pull.state === "open" && tip(pull.head)) || pull.sha },
  });

  function paged(all: unknown[], { url: asked }: Seen): Answer {
    const size = Math.min(100, Number(asked.searchParams.get("per_page") ?? 30));
    // As on GitHub, the next page's address cannot be guessed from the first one's.
    const from = Number(atob(asked.searchParams.get("after") ?? "") || 0);
    const next = new URL(asked.href.replace("/repos/acme/shop", "/repositories/1"));
    next.searchParams.set("after", btoa(String(from + size)));
    const link = `<${asked}>; rel="first"${from + size < all.length ? `, <${next}>; rel="next"` : ""}`;
    return { status: 200, json: all.slice(from, from + size), headers: { link } };
  }

  function listIssues(seen: Seen): Answer {
    const { state = "open", labels, assignee, milestone, since, direction } = Object.fromEntries(seen.url.searchParams);
    const found = issues
      .map((seed, at) => ({ state: "open", body: null, updated_at: "2026-01-01T00:00:00Z", ...seed, number: at + 1 }))
      .filter((one) => state === "all" || one.state === state)
      .filter((one) => !labels || labels.split(",").every((label) => one.labels?.includes(label)))
      .filter((one) => !assignee || one.assignee === assignee)
      .filter((one) => !milestone || String(one.milestone) === milestone)
      .filter((one) => !since || one.updated_at >= since)
      .map(({ said = [], ...one }) => ({
        ...one,
        id: 9000 + one.number,
        html_url: `${url}/acme/shop/issues/${one.number}`,
        labels: (one.labels ?? []).map((name) => ({ name })),
        comments: said.length,
      }));
    return paged(direction === "asc" ? found : found.reverse(), seen);
  }

  function openPull({ title, body, head, base, draft }: Pull): Answer {
    const sha = tip(head);
    if (!sha || !tip(base)) return invalid("No such branch");
    if ([...body].length > 65_536) return invalid("body is too long (maximum is 65536 characters)");
    if (pulls.some((one) => one.state === "open" && one.head === head && one.base === base))
      return invalid(`A pull request already exists for acme:${head}.`);
    const pull = { number: 1001 + pulls.length, title, body, head, base, draft, state: "open", sha };
    pulls.push(pull);
    return { status: 201, json: shown(pull) };
  }

  function rest(seen: Seen): Answer {
    const { method, headers, url: asked } = seen;
    if (!headers["user-agent"]) return { status: 403, json: { message: "Request forbidden by administrative rules." } };
    if (!headers.authorization) return NOT_FOUND;
    if (!headers.authorization.endsWith(` ${TOKEN}`)) return { status: 401, json: { message: "Bad credentials" } };
    if (asked.pathname === "/api/v3/repos/acme/old-name")
      return { status: 301, headers: { location: `${url}/api/v3/repositories/1` } };
    const [, path] = /^\/api\/v3\/(?:repos\/acme\/shop|repositories\/1)(\/.*|)$/i.exec(asked.pathname) ?? [];
    const [, kind, named = ""] = /^\/(git\/ref|\w+)\/?(.*)$/.exec(decodeURIComponent(path ?? "")) ?? [];
    const given = seen.body.length > 0 ? JSON.parse(seen.body.toString()) : {};
    if (path === "") {
      const json = { full_name: "acme/shop", html_url: `${url}/acme/shop`, default_branch: "main", private: true };
      return { status: 200, json };
    }
    if (kind === "milestones") return paged([{ number: 4, title: "Spring" }], seen);
    if (kind === "issues" && named === "") return listIssues(seen);
    if (kind === "issues") {
      const { said = [] } = issues[Number.parseInt(named, 10) - 1] ?? {};
      const comments = said.map((body) => ({ body, user: { login: "reporter" }, created_at: "2026-01-02T00:00:00Z" }));
      return paged(comments, seen);
    }
    if (kind === "git/ref") {
      const sha = tip(named.replace("heads/", ""));
      return sha ? { status: 200, json: { object: { sha } } } : NOT_FOUND;
    }
    if (kind === "compare") {
      const [behind, ahead] = attempt("rev-list", "--left-right", "--count", named)?.split("\t").map(Number) ?? [];
      if (behind === undefined) return NOT_FOUND;
      const status = ahead ? (behind ? "diverged" : "ahead") : behind ? "behind" : "identical";
      return { status: 200, json: { status } };
    }
    if (kind !== "pulls") return NOT_FOUND;
    if (method === "POST") return openPull(given);
    if (named === "") {
      const { head, state = "open" } = Object.fromEntries(asked.searchParams);
      const found = pulls.filter((one) => `acme:${one.head}` === head && (state === "all" || one.state === state));
      return paged(found.map(shown).reverse(), seen);
    }
    const pull = pulls.find(({ number }) => String(number) === named);
    return pull ? { status: 200, json: shown(Object.assign(pull, given)) } : NOT_FOUND;
  }

  async function gitBackend({ method, url: asked, headers, body }: Seen): Promise<Answer> {
    if (headers.authorization !== `Basic ${BASIC}`)
      return { status: 401, headers: { "www-authenticate": 'Basic realm="GitHub"' } };
    const child = spawn("git", ["http-backend"], {
      env: {
        ...bareEnv,
        GIT_PROJECT_ROOT: root,
        GIT_HTTP_EXPORT_ALL: "1",
        GIT_PROTOCOL: String(headers["git-protocol"] ?? ""),
        HTTP_CONTENT_ENCODING: headers["content-encoding"] ?? "",
        CONTENT_TYPE: headers["content-type"] ?? "",
        REQUEST_METHOD: method,
        PATH_INFO: asked.pathname,
        QUERY_STRING: asked.search.slice(1),
      },
    });
    child.stdin.end(body.length > 0 ? body : undefined);
    const output = await buffer(child.stdout);
    const split = output.indexOf("\r\n\r\n");
    const lines = output.subarray(0, split).toString().split("\r\n");
    const { Status = "200", ...sent } = Object.fromEntries(lines.map((line) => line.split(": ")));
    return { status: Number.parseInt(Status, 10), headers: sent, json: output.subarray(split + 4) };
  }

  function reply(response: ServerResponse, { status, json, headers }: Answer) {
    response.writeHead(status, Buffer.isBuffer(json) ? headers : { "content-type": "application/json", ...headers });
    response.end(Buffer.isBuffer(json) ? json : JSON.stringify(json));
  }

  const server = createServer(async (request, response) => {
    const { method = "", headers } = request;
    const seen = { method, url: new URL(request.url ?? "", url), headers, body: await buffer(request), at: Date.now() };
    requests.push(seen);
    const serve = async () => (seen.url.pathname.startsWith("/api/") ? rest(seen) : gitBackend(seen));
    const due = faults.find(({ pattern, times }) => times > 0 && pattern.test(`${method} ${request.url}`));
    if (due) due.times--;
    const answer = await (due ? due.fault(serve, seen) : serve());
    if (answer === "drop") response.destroy();
    else reply(response, answer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);

  return {
    url,
    bare,
    issues,
    pulls,
    requests,
    tip,
    stop,
    config: { github: { url } },
    env: { GH_ENTERPRISE_TOKEN: TOKEN },
    fail: (pattern: RegExp, fault: Fault, times = 1) => void faults.push({ pattern, fault, times }),
    sent: (pattern: RegExp) =>
      requests.filter(({ method, url: { pathname } }) => pattern.test(`${method} ${pathname}`)),
    /** Makes the folder a clone of acme/shop, as it stands. */
    adopt(folder: string) {
      git(folder, "push", "-q", bare, "main");
      git(folder, "remote", "add", "origin", `${url}/acme/shop.git`);
      return folder;
    },
  };
}
