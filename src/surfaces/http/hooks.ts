import { acceptDelivery, type Reception, verifyDelivery } from "../../services/automations/receive.ts";
import type { Services } from "../../services/context.ts";
import { addressOf, type Exchange } from "./credentials.ts";
import { readBody } from "./input.ts";
import { MAX_HOOK_BYTES, type RateLimit } from "./limits.ts";
import { HttpError, wrongMethod } from "./problems.ts";

function answerTo(reception: Reception): Response {
  switch (reception.status) {
    case "paused":
      throw new HttpError(409, "conflict", "This trigger is paused.");
    case "failed":
      throw new HttpError(503, "failed", "The run could not start. The trigger's history says why.");
    case "rate": {
      const seconds = String(Math.ceil(reception.retryMs / 1000));
      const message = `This trigger has reached its limit for the hour. Try again in ${seconds} s.`;
      throw new HttpError(429, "failed", message, { "Retry-After": seconds });
    }
    default:
      return Response.json(reception, { status: reception.status === "started" ? 202 : 200 });
  }
}

/** A delivery's signature is its only credential. Strangers count by address, and so cannot use up a sender's share. */
export function hookHandler(services: Services, requests: RateLimit): (exchange: Exchange) => Promise<Response> {
  return async (exchange) => {
    const { req, env } = exchange;
    if (req.method !== "POST") throw wrongMethod(req.method, ["POST"]);
    const body = await readBody(env.incoming, MAX_HOOK_BYTES);
    const [, id = ""] = /^\/hooks\/(\w+)\/?$/.exec(req.path) ?? [];
    const genuine = await verifyDelivery(services, id, { header: (name) => req.header(name), body });
    requests.take(genuine?.trigger.id ?? addressOf(exchange));
    if (genuine) return answerTo(await acceptDelivery(services, genuine));
    throw new HttpError(401, "denied", "There is no such trigger, or the signature is missing, wrong or too old.");
  };
}
