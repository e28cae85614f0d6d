import { setTimeout } from "node:timers/promises";
import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import { Histogram } from "../../domain/histogram.ts";
import type { Services } from "../../services/context.ts";
import { createMetrics } from "../../services/metrics.ts";
import { handleMcpRequest } from "../mcp/http.ts";
import { consoleFiles } from "./console-files.ts";
import { addressOf, bearerOf, bearerOrSessionOf, type Credential, type Exchange } from "./credentials.ts";
import { hookHandler } from "./hooks.ts";
import { readJsonText } from "./input.ts";
import { BURST_SECONDS, MAX_BODY_BYTES, REQUESTS_PER_SECOND, rateLimit } from "./limits.ts";
import { openApiDocument } from "./openapi.ts";
import { originCheck } from "./origins.ts";
import { HttpError, problemResponse, wrongMethod } from "./problems.ts";
import { restHandler } from "./rest.ts";
import { sessionRoutes } from "./sessions.ts";
import type { Streams } from "./streams.ts";

const READY_WITHIN_MS = 2000;

export interface AppOptions {
  host: string;
  /** The origin at which people reach the server through a proxy. */
  publicUrl?: string;
  /** Requests a second, for each person. */
  rate?: number;
  consoleFolder: string;
}

/** Every address that the server answers, and what each needs of its caller. */
export function createApp(services: Services, streams: Streams, options: AppOptions): Hono<{ Bindings: HttpBindings }> {
  const { host, publicUrl, rate = REQUESTS_PER_SECOND, consoleFolder } = options;
  const checkOrigin = originCheck(host, publicUrl);
  const requests = rateLimit(rate, rate * BURST_SECONDS, `Too many requests: the limit is ${rate} a second.`);
  const rest = restHandler(services, streams);
  const requestTimes = new Histogram();
  const renderMetrics = createMetrics(services);
  let openApi: object | undefined;

  /** Strangers count by address and people by name, so that neither uses up the other's share behind one proxy. */
  async function admit(exchange: Exchange, authenticate = bearerOrSessionOf): Promise<Credential> {
    const credential = await authenticate(services, exchange).catch((error) => {
      requests.take(addressOf(exchange));
      throw error;
    });
    requests.take(`${credential.principal.orgId} ${credential.principal.id}`);
    return credential;
  }

  async function mcp(exchange: Exchange): Promise<Response> {
    const { principal } = await admit(exchange, bearerOf);
    const { url, method, headers, signal } = exchange.req.raw;
    const body = method === "POST" ? await readJsonText(exchange.env.incoming, MAX_BODY_BYTES) : undefined;
    return handleMcpRequest(services, principal, new Request(url, { method, headers, signal, body }));
  }

  async function metrics(exchange: Exchange): Promise<Response> {
    const { principal } = await admit(exchange, bearerOf);
    const text = await renderMetrics(principal, { requestTimes, openStreams: streams.count() });
    return new Response(text, { headers: { "Content-Type": "text/plain; version=0.0.4; charset=utf-8" } });
  }

  async function readiness(): Promise<Response> {
    // The store waits out a short outage, and a probe must not wait with it.
    const late = setTimeout(READY_WITHIN_MS, undefined, { ref: false }).then(() =>
      Promise.reject(new Error("The database is slow to answer.")),
    );
    await Promise.race([services.store.read.run(""), late]).catch((error) => {
      services.report(error);
      throw new HttpError(503, "failed", "The database does not answer.");
    });
    return Response.json({ status: "ready" });
  }

  return new Hono<{ Bindings: HttpBindings }>()
    .onError((error) => problemResponse(services, error))
    .use((exchange, next) => {
      checkOrigin(exchange.req.raw.headers);
      return next();
    })
    .get("/healthz", () => Response.json({ status: "ok" }))
    .get("/readyz", readiness)
    .get("/metrics", metrics)
    .use("/v1/*", (_, next) => requestTimes.time(next()))
    .use("/mcp", (_, next) => requestTimes.time(next()))
    .route("/v1/session", sessionRoutes(services, publicUrl))
    .all("/v1/*", async (exchange) => rest(exchange, await admit(exchange)))
    .all("/mcp", mcp)
    .all("/hooks/*", hookHandler(services, requests))
    .get("/openapi.json", async (exchange) => {
      await admit(exchange);
      openApi ??= openApiDocument();
      return Response.json(openApi);
    })
    .get("*", consoleFiles(consoleFolder))
    .all("*", ({ req }) => Promise.reject(wrongMethod(req.method, ["GET"])));
}
