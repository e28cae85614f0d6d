import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { Services } from "../../services/context.ts";
import { bootstrapOwner } from "../../services/identity/authenticate.ts";
import type { Instance } from "../../services/instance.ts";
import { type AppOptions, createApp } from "./app.ts";
import { bracketed, isWildcard } from "./origins.ts";
import { type Problem, problemResponse } from "./problems.ts";
import { signInLink } from "./sessions.ts";
import { createStreams } from "./streams.ts";

/** How long requests that are under way get to finish when the server closes. */
const GRACE_MS = 3000;
const POLL_MS = 10;
/** Longer than the minute for which proxies usually keep a connection. */
const KEEP_ALIVE_MS = 65_000;

const USUAL_HEADERS = new Map([
  ["Cache-Control", "no-store"],
  ["Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"],
  ["Cross-Origin-Resource-Policy", "same-origin"],
  ["Referrer-Policy", "same-origin"],
  ["X-Content-Type-Options", "nosniff"],
]);

export interface RunningServer {
  url: string;
  /** The first owner's, at the first start only. */
  signInLink: string | undefined;
  services: Services;
  close(): Promise<void>;
}

async function listen(server: Server, host: string, port: number): Promise<string> {
  try {
    await once(server.listen({ host, port, backlog: 2048 }), "listening");
  } catch (error) {
    if (error instanceof Error && "code" in error && error.code === "EADDRINUSE")
      throw new ReeveError("conflict", `Port ${port} is in use on ${host}. Choose another with --port.`);
    throw new ReeveError("invalid", `Cannot listen on ${host}, port ${port}: ${messageOf(error)}.`);
  }
  return `http://${isWildcard(host) ? "127.0.0.1" : bracketed(host)}:${(server.address() as AddressInfo).port}`;
}

/** It counts requests itself, since Node does not take a connection that has never sent one for idle. */
function graceFor(server: Server): () => Promise<void> {
  let underWay = 0;
  server.on("request", (_, outgoing) => {
    underWay++;
    outgoing.once("close", () => underWay--);
  });
  return async () => {
    for (let waited = 0; underWay > 0 && waited < GRACE_MS; waited += POLL_MS) await sleep(POLL_MS);
    server.closeAllConnections();
  };
}

async function stopListening(server: Server): Promise<void> {
  const stopped = once(server.close(), "close");
  server.closeAllConnections();
  await stopped;
}

/** Until its runs have been handed on, a server that is stopping is alive and not ready. */
function answerDraining(incoming: IncomingMessage, outgoing: ServerResponse): void {
  // An EventSource comes back after a dropped connection, and never after a refusal.
  if (incoming.headers.accept === "text/event-stream") return void outgoing.destroy();
  const alive = incoming.url === "/healthz";
  const problem: Problem = {
    title: "Service Unavailable",
    status: 503,
    detail: "This server is not ready: it is stopping.",
    code: "failed",
  };
  outgoing
    .setHeaders(USUAL_HEADERS)
    .writeHead(alive ? 200 : problem.status, {
      "Content-Type": alive ? "application/json" : "application/problem+json",
      Connection: "close",
    })
    .end(JSON.stringify(alive ? { status: "ok" } : problem));
}

/** Takes the port before it opens the instance, so that a server which cannot start takes up no run. */
export async function openServer(
  options: AppOptions & { port: number },
  openInstance: () => Promise<Instance>,
): Promise<RunningServer> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS });
  const url = await listen(server, options.host, options.port);
  const closers = [graceFor(server)];
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> =>
    (closed ??= [...closers, () => stopListening(server)].reduce(
      (done, next) => done.finally(next),
      Promise.resolve(),
    ));

  async function prepare(): Promise<{ running: RunningServer; answer: ReturnType<typeof getRequestListener> }> {
    const { services, close: closeInstance } = await openInstance();
    const streams = createStreams(services);
    closers.unshift(async () => streams.close());
    closers.push(closeInstance);
    const { signInCode } = await bootstrapOwner(services);
    const answer = getRequestListener(createApp(services, streams, options).fetch, {
      overrideGlobalObjects: false,
      errorHandler: (error) =>
        problemResponse(services, new ReeveError("invalid", `The request is malformed: ${messageOf(error)}.`)),
    });
    const link = signInCode && signInLink(options.publicUrl ?? url, signInCode);
    return { running: { url, signInLink: link, services, close }, answer };
  }

  const prepared = prepare();
  server.on("request", (incoming, outgoing) =>
    closed
      ? answerDraining(incoming, outgoing)
      : prepared.then(
          ({ answer }) => answer(incoming, outgoing.setHeaders(USUAL_HEADERS)),
          () => outgoing.destroy(),
        ),
  );
  try {
    return (await prepared).running;
  } catch (error) {
    await close();
    throw error;
  }
}
