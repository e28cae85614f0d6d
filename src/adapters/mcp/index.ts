import { mkdirSync } from "node:fs";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import { fingerprint } from "../../domain/json.ts";
import type { Server } from "../../domain/mcp.ts";
import type { McpPort } from "../../domain/ports/mcp.ts";
import type { Installation } from "../../domain/settings.ts";
import type { Peer } from "./peer.ts";
import { neutralFolder, originOf, resolveLaunch } from "./resolve.ts";

function unavailable({ name }: Server, cause: unknown): ReeveError {
  return new ReeveError("failed", `The server "${name}" is not available: ${messageOf(cause).replace(/\.$/, "")}.`);
}

/** No connection keeps the process alive, so work that someone waits for must. */
async function awake<T>(work: () => Promise<T>): Promise<T> {
  const timer = setInterval(() => {}, 60_000);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}

export function createMcp(installation: Installation): McpPort {
  const peers = new Map<string, Peer>();
  let closed = false;

  /** Projects share a server of the user's whenever it would be started the same way. */
  async function peerOf(server: Server): Promise<Peer> {
    const { createPeer } = await import("./peer.ts");
    if (closed) throw new Error("Reeve is closing");
    const launch = resolveLaunch(server, installation);
    const key = fingerprint({ ...server, launch, folder: undefined });
    let peer = peers.get(key);
    if (!peer) {
      mkdirSync(neutralFolder(installation), { recursive: true });
      peer = createPeer(server, launch);
      peers.set(key, peer);
    }
    return peer;
  }

  return {
    originOf(server) {
      try {
        resolveLaunch(server, installation);
        return originOf(server, installation);
      } catch (error) {
        throw unavailable(server, error);
      }
    },
    list: (server, options) =>
      awake(async () => (await peerOf(server)).list(options)).catch((error) => {
        throw unavailable(server, error);
      }),
    call: (server, ...call) => awake(async () => (await peerOf(server)).call(...call)),
    argumentCheck: async () => (await import("./arguments.ts")).checkArguments,
    async close() {
      closed = true;
      await awake(() => Promise.all([...peers.values()].map((peer) => peer.close())));
    },
  };
}
