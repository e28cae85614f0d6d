import { ReeveError } from "../domain/errors.ts";
import { fingerprint } from "../domain/json.ts";
import type { Principal } from "../domain/request.ts";
import type { Services } from "./context.ts";

const KEEP_MS = 24 * 60 * 60 * 1000;

/** Kept in place of an answer that holds a secret. No JSON is empty. */
const WITHHELD = "";

interface KeyedRequest {
  principal: Principal;
  key: string;
  action: string;
  input: unknown;
  /** Whether the answer holds a secret that is shown once. */
  secret: boolean;
}

interface KeyedResult {
  result: unknown;
  replayed: boolean;
}

export type OncePerKey = (request: KeyedRequest, work: () => Promise<unknown>) => Promise<KeyedResult>;

/** Does a request's work at most once for each person and key, and gives a repeat the first answer. */
export function oncePerKey({ committer, clock, report }: Services): OncePerKey {
  const lastInLine = new Map<string, Promise<unknown>>();

  async function attempt(request: KeyedRequest, work: () => Promise<unknown>): Promise<KeyedResult> {
    const {
      action,
      input,
      secret,
      principal: { id, orgId, scopes, projectIds },
    } = request;
    const key = { orgId, principalId: id, key: request.key };
    // With the rights in it, a narrower token of the same person is not given a wider one's answer.
    const asked = fingerprint({ action, input, scopes, projectIds });
    const earlier = await committer.commit(
      async ({ requests }) => {
        await requests.forgetBefore(clock.now() - KEEP_MS);
        return (await requests.claim(key, asked, clock.now())) ? undefined : requests.get(key);
      },
      { flush: true },
    );
    if (earlier) {
      if (earlier.fingerprint !== asked)
        throw new ReeveError("conflict", `The idempotency key "${key.key}" was used for a different request.`);
      if (earlier.answer === WITHHELD)
        throw new ReeveError("conflict", "That request was carried out. Its secret was shown once, and is not kept.");
      if (earlier.answer !== null) return { result: JSON.parse(earlier.answer), replayed: true };
      throw new ReeveError(
        "conflict",
        `The request with the idempotency key "${key.key}" is still going on elsewhere, or was cut off. See whether it took effect before you send it with a new key.`,
      );
    }

    let result: unknown;
    try {
      result = await work();
    } catch (error) {
      // A refusal changed nothing, so the key is free again. After any other error, nobody knows.
      if (error instanceof ReeveError)
        await committer.commit(({ requests }) => requests.release(key), { flush: true }).catch(report);
      throw error;
    }
    const answer = secret ? WITHHELD : JSON.stringify(result ?? null);
    // The work is done, and the caller must hear so even if this cannot be kept.
    await committer.commit(({ requests }) => requests.answer(key, answer), { flush: true }).catch(report);
    return { result, replayed: false };
  }

  return (request, work) => {
    const line = JSON.stringify([request.principal.orgId, request.principal.id, request.key]);
    const begin = (): Promise<KeyedResult> => attempt(request, work);
    const mine = (lastInLine.get(line) ?? Promise.resolve()).then(begin, begin).finally(() => {
      if (lastInLine.get(line) === mine) lastInLine.delete(line);
    });
    lastInLine.set(line, mine);
    return mine;
  };
}
