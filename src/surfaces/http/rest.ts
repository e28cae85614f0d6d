import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { ReeveError } from "../../domain/errors.ts";
import { canonicalJson } from "../../domain/json.ts";
import type { Principal } from "../../domain/request.ts";
import { invoke } from "../../services/actions/action.ts";
import type { Caller, Services } from "../../services/context.ts";
import { oncePerKey } from "../../services/idempotency.ts";
import { asAgent } from "../../services/identity/authenticate.ts";
import { type FileResult, fileResponse, nextPage } from "./answers.ts";
import type { Credential, Exchange } from "./credentials.ts";
import { type Input, merged, queryInput, readJson } from "./input.ts";
import { MAX_BODY_BYTES } from "./limits.ts";
import { HttpError } from "./problems.ts";
import { findRoute, localInputs, type Route } from "./routes.ts";
import type { Streams } from "./streams.ts";

/** A client may say which surface it is, for the record. Saying so never adds a right. */
function callerOf(principal: Principal, claimed: string | undefined, input: Input): Caller {
  if (claimed === "mcp") return { principal: asAgent(principal), surface: "mcp" };
  // Direct mode is the local CLI's own right, so a request for it is judged as what it is.
  return { principal, surface: claimed === "cli" && input.mode !== "direct" ? "cli" : "rest" };
}

function routeOf({ req }: Exchange, pathname: string): ReturnType<typeof findRoute> {
  const found = findRoute(req.method, pathname);
  const wantsStream = found.route.verb === "events" && req.header("accept")?.includes("text/event-stream");
  return wantsStream ? findRoute(req.method, pathname.replace(/events\/?$/, "watch")) : found;
}

function idempotencyKeyOf({ redactor }: Services, { req }: Exchange, { action }: Route): string | undefined {
  const key = req.header("idempotency-key")?.replace(/^"(.*)"$/, "$1");
  if (key === undefined || action.scope === "read") return undefined;
  if (key === "" || key.length > 255) throw new ReeveError("invalid", "An Idempotency-Key has 1 to 255 characters.");
  if (redactor.text(key) !== key)
    throw new ReeveError("invalid", "An Idempotency-Key is stored, so it cannot be a secret.");
  return key;
}

function resumption({ req }: Exchange): Input {
  const last = req.header("last-event-id");
  if (!last) return {};
  if (!/^\d{1,15}$/.test(last)) throw new ReeveError("invalid", `Last-Event-ID is "${last}", which is no event's id.`);
  return { after: Number(last) };
}

async function inputOf({ env }: Exchange, { method, action }: Route, query: URLSearchParams): Promise<Input> {
  const input = queryInput(action, query);
  if (method === "POST") return merged(input, await readJson(env.incoming, MAX_BODY_BYTES));
  const local = localInputs(action).find((name) => name in input);
  if (local === undefined) return input;
  throw new HttpError(405, "invalid", `"${local}" names a file on the server, so it needs a POST.`, { Allow: "POST" });
}

/** Turns a request under /v1 into an action of the catalogue, and its result into a response. */
export function restHandler(
  services: Services,
  streams: Streams,
): (exchange: Exchange, credential: Credential) => Promise<Response> {
  const once = oncePerKey(services);

  return async (exchange, credential) => {
    const { pathname, searchParams } = new URL(exchange.req.url);
    const { route, named } = routeOf(exchange, pathname);
    const { action, answer } = route;
    const name = `${route.group}.${route.verb}`;
    const key = idempotencyKeyOf(services, exchange, route);
    const passedOn = key !== undefined && "idempotencyKey" in action.input.shape ? { idempotencyKey: key } : {};
    const input = merged(named, await inputOf(exchange, route, searchParams), passedOn);
    const caller = callerOf(credential.principal, exchange.req.header("reeve-surface"), input);
    const call = (given = input): Promise<unknown> => invoke({ ...services, ...caller }, name, action, given);

    if (answer === "stream") {
      const { after, ...subject } = { ...input, ...resumption(exchange) };
      // A run's journal is the same for all who may see it. Any other stream may depend on who reads.
      const audience = route.group === "runs" ? "" : credential.secret;
      await streams.send(exchange.env.outgoing, credential, {
        topic: canonicalJson([name, subject, audience]),
        after,
        open: (from) => call({ ...subject, after: from }) as Promise<AsyncIterable<object>>,
      });
      return RESPONSE_ALREADY_SENT;
    }
    if (answer === "bytes") return fileResponse((await call()) as FileResult);

    const { result, replayed } =
      // Someone who has only a code can change nothing else, and has no name to keep a key under.
      key === undefined || caller.principal.scopes.length === 0
        ? { result: await call(), replayed: false }
        : await once({ principal: caller.principal, key, action: name, input, secret: action.secret === true }, call);
    const next = nextPage(route, input, result);
    return Response.json(result ?? null, {
      headers: { ...(next && { Link: `<${next}>; rel="next"` }), ...(replayed && { "Idempotent-Replayed": "true" }) },
    });
  };
}
