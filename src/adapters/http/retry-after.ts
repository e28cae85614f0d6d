/** The wait that a Retry-After header asks for, in seconds or as a date. Undefined if it is missing or is neither. */
export function retryAfterMs(header: unknown, now = Date.now()): number | undefined {
  const text = String(header);
  const ms = /^\d+$/.test(text) ? 1000 * Number(text) : Date.parse(text) - now;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
