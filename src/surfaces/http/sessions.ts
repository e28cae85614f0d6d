import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import { parseInput } from "../../domain/parse.ts";
import type { Services } from "../../services/context.ts";
import { describeCode, endSession, redeemCode } from "../../services/identity/authenticate.ts";
import { addressOf, type Exchange, requireOwnPage, SESSION_COOKIE, unauthenticated } from "./credentials.ts";
import { readJson } from "./input.ts";
import { FAILED_SIGN_INS_PER_MINUTE, MAX_SIGN_IN_BYTES, rateLimit } from "./limits.ts";
import { wrongMethod } from "./problems.ts";

export const codeInput = z.strictObject({ code: z.string().min(1).describe("What follows # in a sign-in link") });
export const signInInput = codeInput.extend({ name: z.string().optional().describe("A newcomer's name") });

export const signInLink = (url: string, code: string): string => `${url}/sign-in#${code}`;

/** The routes under /v1/session, at which a link's code stands in for a token. */
export function sessionRoutes(services: Services, publicUrl: string | undefined): Hono<{ Bindings: HttpBindings }> {
  const failures = rateLimit(
    FAILED_SIGN_INS_PER_MINUTE / 60,
    FAILED_SIGN_INS_PER_MINUTE,
    `There have been more than ${FAILED_SIGN_INS_PER_MINUTE} failed sign-ins in a minute.`,
  );
  const cookieFor = ({ req }: Exchange): Parameters<typeof setCookie>[3] => ({
    path: "/",
    httpOnly: true,
    sameSite: "Strict",
    secure: (req.header("origin") ?? publicUrl)?.startsWith("https:"),
  });

  /** An attempt counts before it is made, so that many at once cannot pass the limit. */
  async function withCode<Given, Result>(
    exchange: Exchange,
    schema: z.ZodType<Given>,
    use: (given: Given) => Promise<Result>,
  ): Promise<Result> {
    const address = addressOf(exchange);
    failures.take(address);
    const given = parseInput(schema, await readJson(exchange.env.incoming, MAX_SIGN_IN_BYTES), "The sign-in");
    const result = await use(given).catch((error) => {
      const refused = error instanceof ReeveError && (error.code === "denied" || error.code === "not_found");
      throw refused ? unauthenticated(error.message) : error;
    });
    failures.giveBack(address);
    return result;
  }

  return new Hono<{ Bindings: HttpBindings }>()
    .post("/", async (exchange) => {
      const { sessionSecret, expiresAt, principal } = await withCode(exchange, signInInput, ({ code, name }) =>
        redeemCode(services, code, { name }),
      );
      setCookie(exchange, SESSION_COOKIE, sessionSecret, { ...cookieFor(exchange), expires: new Date(expiresAt) });
      return exchange.json({ principal, expiresAt });
    })
    .post("/describe", async (exchange) =>
      Response.json(await withCode(exchange, codeInput, ({ code }) => describeCode(services, code))),
    )
    .delete("/", async (exchange) => {
      const secret = getCookie(exchange, SESSION_COOKIE);
      if (!secret) throw unauthenticated("There is no session to end.");
      requireOwnPage(exchange);
      await endSession(services, secret);
      deleteCookie(exchange, SESSION_COOKIE, cookieFor(exchange));
      return exchange.json({ signedOut: true });
    })
    .all("/", ({ req }) => Promise.reject(wrongMethod(req.method, ["POST", "DELETE"])))
    .all("/describe", ({ req }) => Promise.reject(wrongMethod(req.method, ["POST"])));
}
