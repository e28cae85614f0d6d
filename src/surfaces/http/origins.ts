import { isIP } from "node:net";
import { hostname } from "node:os";
import { ReeveError } from "../../domain/errors.ts";

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];

export const isWildcard = (host: string): boolean => host === "0.0.0.0" || host === "::";
export const bracketed = (host: string): string => (isIP(host) === 6 ? `[${host}]` : host);

/**
 * Refuses a request that another site's page made: straight, which its Origin shows, or by pointing a name of its
 * own at this machine, which its Host shows. Ports are not compared with ours, since a tunnel changes them.
 */
export function originCheck(host: string, publicUrl: string | undefined): (headers: Headers) => void {
  const outside = publicUrl === undefined ? undefined : new URL(publicUrl);
  const names = new Set([...LOOPBACK_NAMES, bracketed(host).toLowerCase(), outside?.hostname]);
  if (isWildcard(host)) names.add(hostname().toLowerCase());
  // An address, unlike a name, cannot be pointed elsewhere.
  const isOurs = (name: string): boolean =>
    names.has(name) || (isWildcard(host) && isIP(name.replace(/[[\]]/g, "")) > 0);

  return (headers) => {
    const asked = headers.get("host")?.toLowerCase() ?? "";
    if (!isOurs(asked.replace(/:\d+$/, ""))) {
      throw new ReeveError(
        "denied",
        `The Host "${asked}" is not this server's. To serve under that name, start it with --public-url.`,
      );
    }
    const origin = headers.get("origin");
    if (origin !== null && origin !== `http://${asked}` && origin !== outside?.origin)
      throw new ReeveError("denied", `Requests from the Origin "${origin}" are refused.`);
  };
}
