import { lookup } from "node:dns/promises";
import type { LookupFunction } from "node:net";
import { TextDecoder } from "node:util";
import type { Response } from "undici";
import { z } from "zod";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import { urlIsGranted } from "../../domain/hosts.ts";
import type { Tool } from "../../domain/ports/tool.ts";

const MAX_BYTES = 5 * 1024 * 1024;
const MAX_REDIRECTS = 5;
const TIMEOUT_SECONDS = 30;
const ERROR_EXCERPT_CHARS = 1000;
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];
const TEXT_TYPE = /^text\/|[/+-](json|ndjson|xml|yaml|toml|javascript)$/;

const input = z.strictObject({ url: z.string().min(1).describe("An http or https address") });

export const fetchUrl: Tool<z.infer<typeof input>> = {
  name: "fetch_url",
  description: "Get the text at a web address.",
  input,
  effect: "read",
  outputTrust: "untrusted",
  authority: ["url"],
  inspect: async ({ url }) => ({ kind: "fetch", url: webAddress(url).href }),

  async run({ url }, { permit, signal }) {
    const deadline = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
    try {
      return await follow(webAddress(url), permit.hosts, AbortSignal.any([signal, deadline]));
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ReeveError) throw error;
      // The library's own message is only "fetch failed".
      const cause = error instanceof Error && error.cause ? error.cause : error;
      const reason = deadline.aborted
        ? `it took over ${TIMEOUT_SECONDS} seconds`
        : messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
      throw new ReeveError("failed", `Cannot fetch ${url}: ${reason}.`, { cause: error });
    }
  },
};

function webAddress(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new ReeveError("invalid", `${text} is not an address that starts with http:// or https://.`);
  }
  if (url.username || url.password) throw new ReeveError("invalid", "An address cannot hold a user name or password.");
  return url;
}

async function follow(first: URL, granted: readonly string[], signal: AbortSignal): Promise<string> {
  const { Agent, fetch } = await import("undici");
  let url = first;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    if (!urlIsGranted(granted, url)) {
      const redirected = `${first} redirects to ${url}, whose host is not granted. To ask for it, fetch that address.`;
      throw new ReeveError("denied", hop === 0 ? `${url.host} is not granted.` : redirected);
    }
    const dispatcher = new Agent({ connect: { autoSelectFamily: true, lookup: await checkedLookup(url, granted) } });
    try {
      const response = await fetch(url, { dispatcher, signal, redirect: "manual", headers: { "user-agent": "reeve" } });
      const location = REDIRECT_STATUSES.includes(response.status) ? response.headers.get("location") : null;
      if (location === null) return await textOf(response, url);
      url = webAddress(location, url);
    } finally {
      await dispatcher.destroy();
    }
  }
  throw new ReeveError("failed", `${first} redirects more than ${MAX_REDIRECTS} times.`);
}

/** Gives the connection only the addresses that were checked, so that the name cannot be repointed between. */
async function checkedLookup(url: URL, granted: readonly string[]): Promise<LookupFunction> {
  const { addressIsAllowed } = await import("../../domain/addresses.ts");
  const port = Number(url.port || (url.protocol === "https:" ? 443 : 80));
  const found = await lookup(url.hostname.replace(/^\[|\]$/g, ""), { all: true });
  const allowed = found.filter(({ address }) => addressIsAllowed(granted, address, port));
  if (allowed.length > 0) return (_host, _options, done) => done(null, allowed);
  throw new ReeveError(
    "denied",
    `${url.hostname} is at the private address ${found[0]?.address}, which is not granted.`,
  );
}

async function textOf(response: Response, url: URL): Promise<string> {
  const header = response.headers.get("content-type")?.toLowerCase() ?? "";
  const type = header.split(";")[0]?.trim() ?? "";
  if (response.ok && type !== "" && !TEXT_TYPE.test(type)) {
    throw new ReeveError("invalid", `${url} is ${type}, not text.`);
  }

  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MAX_BYTES) throw new ReeveError("failed", `${url} is over 5 MiB, which is too large to fetch.`);
    chunks.push(chunk);
  }
  const text = decoderFor(/charset="?([\w-]+)/.exec(header)?.[1]).decode(Buffer.concat(chunks));
  if (!response.ok) {
    throw new ReeveError("failed", `HTTP ${response.status} from ${url}\n${text.slice(0, ERROR_EXCERPT_CHARS)}`.trim());
  }
  if (text.includes("\0")) throw new ReeveError("invalid", `${url} is binary, not text.`);
  return text;
}

/** As in a browser, a charset that nobody knows is no reason to refuse a page. */
function decoderFor(charset: string | undefined): TextDecoder {
  try {
    return new TextDecoder(charset);
  } catch {
    return new TextDecoder();
  }
}
