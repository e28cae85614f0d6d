/** How many messages a sender has sent in the last minute, and in an average minute of the hour before. */
export interface SenderRate {
  recent: number;
  usual: number;
}

const MINUTE_MS = 60_000;
const MINUTES_KEPT = 60;

/** Counts by the minute, in this process. The returned function notes one more message. */
export function createRateMeter(): (sender: string, now: number) => SenderRate {
  const senders = new Map<string, Map<number, number>>();
  return (sender, now) => {
    const minute = Math.floor(now / MINUTE_MS);
    const counts = senders.get(sender) ?? new Map<number, number>();
    senders.set(sender, counts.set(minute, (counts.get(minute) ?? 0) + 1));
    let [recent, earlier] = [0, 0];
    for (const [at, count] of counts) {
      if (at < minute - MINUTES_KEPT) counts.delete(at);
      else if (at < minute - 1) earlier += count;
      // The minute before counts for as much of it as lies within the last sixty seconds.
      else recent += at === minute ? count : count * (1 - (now % MINUTE_MS) / MINUTE_MS);
    }
    return { recent: Math.round(recent), usual: Math.round(earlier / MINUTES_KEPT) };
  };
}
