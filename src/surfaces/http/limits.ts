import { HttpError } from "./problems.ts";

export const MAX_BODY_BYTES = 32 * 1024 * 1024;
export const MAX_HOOK_BYTES = 1024 * 1024;
export const MAX_SIGN_IN_BYTES = 4096;
export const MAX_STREAMS_PER_PERSON = 2000;
export const REQUESTS_PER_SECOND = 200;
export const BURST_SECONDS = 10;
export const FAILED_SIGN_INS_PER_MINUTE = 10;

const MAX_BUCKETS = 10_000;

export interface RateLimit {
  /** Counts one use, or refuses it. */
  take(who: string): void;
  giveBack(who: string): void;
}

/** A token bucket for each caller. `refusal` says what the limit is. */
export function rateLimit(perSecond: number, burst: number, refusal: string): RateLimit {
  const buckets = new Map<string, { left: number; at: number }>();

  function bucketOf(who: string): { left: number } {
    const at = performance.now();
    const before = buckets.get(who) ?? { left: burst, at };
    const bucket = { left: Math.min(burst, before.left + ((at - before.at) / 1000) * perSecond), at };
    // A map keeps the order of insertion, so its first key is the one unused for longest.
    buckets.delete(who);
    buckets.set(who, bucket);
    const [oldest = who] = buckets.keys();
    if (buckets.size > MAX_BUCKETS) buckets.delete(oldest);
    return bucket;
  }

  return {
    take(who) {
      const bucket = bucketOf(who);
      if (bucket.left < 1) {
        const seconds = String(Math.ceil((1 - bucket.left) / perSecond));
        throw new HttpError(429, "failed", `${refusal} Try again in ${seconds} s.`, { "Retry-After": seconds });
      }
      bucket.left--;
    },
    giveBack(who) {
      bucketOf(who).left++;
    },
  };
}
