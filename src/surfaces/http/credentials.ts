import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { getCookie } from "hono/cookie";
import { ReeveError } from "../../domain/errors.ts";
import type { Principal } from "../../domain/request.ts";
import type { Services } from "../../services/context.ts";
import { authenticateSession, authenticateToken } from "../../services/identity/authenticate.ts";
import { HttpError } from "./problems.ts";

export type Exchange = Context<{ Bindings: HttpBindings }>;

export const SESSION_COOKIE = "reeve_session";

export interface Credential {
  secret: string;
  principal: Principal;
  /** Who it stands for now. It throws once it has been revoked or has expired. */
  again(): Promise<Principal>;
}

export function unauthenticated(message: string): HttpError {
  return new HttpError(401, "denied", message, { "WWW-Authenticate": 'Bearer realm="reeve"' });
}

export function addressOf({ env }: Exchange): string {
  return env.incoming.socket.remoteAddress ?? "";
}

async function credentialOf(
  secret: string,
  kind: string,
  lookUp: () => Promise<Principal | undefined>,
): Promise<Credential> {
  async function again(): Promise<Principal> {
    const principal = await lookUp().catch((error) => {
      throw error instanceof ReeveError && error.code === "denied" ? unauthenticated(error.message) : error;
    });
    if (!principal) throw unauthenticated(`The ${kind} is unknown, has expired or was revoked.`);
    return principal;
  }
  return { secret, again, principal: await again() };
}

export async function bearerOf(services: Services, { req }: Exchange): Promise<Credential> {
  const [, token] = /^Bearer +(\S.*)$/i.exec(req.header("authorization") ?? "") ?? [];
  if (!token) throw unauthenticated("Send a token as `Authorization: Bearer TOKEN`, or sign in.");
  return credentialOf(token, "token", () => authenticateToken(services, token));
}

/**
 * A browser sends the cookie by itself, also for a page on another port of this host. Any Origin has already been
 * compared with ours, so what is left is to insist on one.
 */
export function requireOwnPage({ req }: Exchange): void {
  const site = req.header("sec-fetch-site") ?? "none";
  if (site !== "none" && site !== "same-origin")
    throw new ReeveError("denied", "A session serves only this server's own pages.");
  if (req.method !== "GET" && req.header("origin") === undefined)
    throw new ReeveError("denied", "A change made with a session needs this server's Origin. Scripts use a token.");
}

export async function bearerOrSessionOf(services: Services, exchange: Exchange): Promise<Credential> {
  const secret = getCookie(exchange, SESSION_COOKIE);
  if (!secret || exchange.req.header("authorization") !== undefined) return bearerOf(services, exchange);
  requireOwnPage(exchange);
  return credentialOf(secret, "session", () => authenticateSession(services, secret));
}
