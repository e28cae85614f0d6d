import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, request, type ServerResponse } from "node:http";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { type Duplex, pipeline } from "node:stream";
import { addressIsAllowed } from "../../domain/addresses.ts";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import { hostIsGranted } from "../../domain/hosts.ts";

const SOCKET_IN_SANDBOX = "/tmp/.reeve-proxy";
const MAX_BLOCKED_HOSTS = 20;
const HOP_HEADERS = ["connection", "keep-alive", "proxy-connection", "proxy-authorization", "upgrade"];

/** Runs in the sandbox: programs speak to a proxy over TCP, and only a socket file crosses the border. */
const BRIDGE = `
const net = require("node:net");
const server = net.createServer({ allowHalfOpen: true }, (client) => {
  const proxy = net.connect({ path: "${SOCKET_IN_SANDBOX}", allowHalfOpen: true });
  client.on("error", () => proxy.destroy()).pipe(proxy).on("error", () => client.destroy()).pipe(client);
});
server.listen(0, "127.0.0.1", () => console.log(String(server.address().port)));`;

export interface Proxy {
  /** Bubblewrap's arguments that bring the socket in. */
  mount: string[];
  /** Bash that starts the bridge and points programs at it. */
  prelude: string;
  blockedHosts(): string[];
  close(): Promise<void>;
}

type Dial = (url: URL, defaultPort: number) => Promise<Socket>;

/** An HTTP proxy for one command, which connects to the granted hosts and to nothing else. */
export async function startProxy(hosts: () => readonly string[], onBlocked?: (host: string) => void): Promise<Proxy> {
  const blocked = new Set<string>();
  const sockets = new Set<Socket>();
  const closing = new AbortController();
  const track = (socket: Socket): Socket => {
    sockets.add(socket);
    return socket.on("error", () => socket.destroy()).once("close", () => sockets.delete(socket));
  };

  const dial: Dial = async (url, defaultPort) => {
    const granted = hosts();
    const port = Number(url.port || defaultPort);
    const refuse = (why: string): ReeveError => {
      const host = port === 80 || port === 443 ? url.hostname : `${url.hostname}:${port}`;
      if (blocked.size < MAX_BLOCKED_HOSTS) blocked.add(host);
      onBlocked?.(host);
      return new ReeveError("denied", `Reeve blocked ${host}: ${why}.`);
    };
    // Before the lookup, which would itself carry a name out.
    if (!hostIsGranted(granted, url.hostname, port)) throw refuse("it is not granted");
    const host = url.hostname.replace(/^\[|\]$/g, "");
    const found = await lookup(host, { all: true });
    const allowed = found.filter(({ address }) => addressIsAllowed(granted, address, port));
    if (allowed.length === 0) throw refuse(`its address ${found[0]?.address} is private and is not granted`);
    closing.signal.throwIfAborted();
    // The addresses that were checked, never a second lookup.
    const socket = connect({ host, port, autoSelectFamily: true, lookup: (_host, _all, done) => done(null, allowed) });
    await once(track(socket), "connect");
    return socket;
  };

  const server = createServer({ requestTimeout: 0 }, (incoming, response) => {
    forward(incoming, response, dial).catch((error) =>
      response.writeHead(statusOf(error)).end(`${messageOf(error)}\n`),
    );
  });
  server.on("connection", track).on("connect", (incoming, client, head) => {
    tunnel(incoming, client, head, dial).catch((error) =>
      client.end(`HTTP/1.1 ${statusOf(error)} Refused by Reeve\r\n\r\n${messageOf(error)}\n`),
    );
  });

  // Always /tmp: a socket's path holds about 100 bytes, and no other sandbox can see in there.
  const folder = await mkdtemp("/tmp/reeve-proxy-");
  await once(server.listen(join(folder, "socket")), "listening");
  return {
    mount: ["--ro-bind", join(folder, "socket"), SOCKET_IN_SANDBOX],
    prelude: prelude(hosts()),
    blockedHosts: () => [...blocked],
    async close(): Promise<void> {
      closing.abort();
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
      await rm(folder, { recursive: true, force: true });
    },
  };
}

function prelude(granted: readonly string[]): string {
  // Loopback means the sandbox's own, unless the grant names the host's.
  const direct = ["localhost", "127.0.0.1", "[::1]"]
    .filter((name) => !granted.some((entry) => entry.toLowerCase().replace(/:\d+$/, "") === name))
    .map((name) => name.replace(/[[\]]/g, ""));
  const node = `'${process.execPath.replaceAll("'", "'\\''")}'`;
  return `
read -r port < <(NODE_OPTIONS= NODE_EXTRA_CA_CERTS= exec ${node} -e '${BRIDGE}' 3>&- </dev/null) || exit
export {http_proxy,https_proxy,HTTP_PROXY,HTTPS_PROXY}=http://127.0.0.1:$port
export {no_proxy,NO_PROXY}=${direct.join(",")} NODE_USE_ENV_PROXY=1`;
}

function statusOf(error: unknown): number {
  return error instanceof ReeveError ? 403 : 502;
}

async function tunnel(incoming: IncomingMessage, client: Duplex, head: Buffer, dial: Dial): Promise<void> {
  const upstream = await dial(new URL(`http://${incoming.url}`), 80);
  client.write("HTTP/1.1 200 Connection established\r\n\r\n");
  upstream.write(head);
  upstream.once("error", () => client.destroy());
  client.once("close", () => upstream.destroy());
  client.pipe(upstream).pipe(client);
}

async function forward(incoming: IncomingMessage, response: ServerResponse, dial: Dial): Promise<void> {
  const url = new URL(incoming.url ?? "");
  if (url.protocol !== "http:") throw new ReeveError("invalid", `Use CONNECT for ${url.protocol} addresses.`);
  const upstream = await dial(url, 80);
  response.once("close", () => upstream.destroy());
  const outgoing = request({
    createConnection: () => upstream,
    method: incoming.method,
    path: url.pathname + url.search,
    // The client's own Host could name another site on the same server.
    headers: { ...endToEnd(incoming.headers), host: url.host },
  });
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    incoming.pipe(outgoing.once("response", resolve).on("error", reject));
  });
  response.writeHead(reply.statusCode ?? 502, endToEnd(reply.headers));
  // A broken reply closes the client's connection, which is how the client learns of it.
  pipeline(reply, response, () => upstream.destroy());
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.includes(name)));
}
