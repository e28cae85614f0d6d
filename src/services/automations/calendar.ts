import type { Timing } from "../../domain/automations.ts";
import { messageOf, present, ReeveError } from "../../domain/errors.ts";

type When = Pick<Timing, "cron" | "timezone">;

export interface Calendar {
  /** The first time that is later than `at`. */
  next(when: When, at: number): number;
  upcoming(when: When, at: number, count: number): number[];
  /** Refuses what is malformed, or names no time that will come. */
  check(when: When, at: number): void;
}

const EXAMPLE = 'Give minute, hour, day, month and weekday, such as "0 9 * * MON-FRI".';

function requireZone(timeZone: string): void {
  try {
    Intl.DateTimeFormat("en", { timeZone });
  } catch (cause) {
    const message = `timezone: "${timeZone}" is not a time zone. Give an IANA name, such as Europe/Berlin.`;
    throw new ReeveError("invalid", message, { cause });
  }
}

/** Its functions do no I/O, so they may be called inside a commit. */
export async function loadCalendar(): Promise<Calendar> {
  const { Cron, CronPattern } = await import("croner");
  // As in Vixie cron, `30 2,14 * * *` names times of day, which a change of the clocks neither drops nor doubles.
  const rules = { mode: "5-part", fixedTimeRule: "no-wildcard" } as const;
  const upcoming: Calendar["upcoming"] = ({ cron, timezone }, at, count) =>
    new Cron(cron, { ...rules, timezone }).nextRuns(count, new Date(at)).map(Number);

  return {
    upcoming,
    next: (when, at) => present(upcoming(when, at, 1)[0], "the schedule's next time"),
    check(when, at) {
      requireZone(when.timezone);
      if (!when.cron.startsWith("@") && when.cron.split(/\s+/).length !== 5)
        throw new ReeveError("invalid", `cron: "${when.cron}" does not have five parts. ${EXAMPLE}`);
      try {
        // By itself, since Cron would take a text with a colon for a date.
        new CronPattern(when.cron, when.timezone, rules);
      } catch (cause) {
        const why = messageOf(cause).replace(/^CronPattern: |\.$/g, "");
        throw new ReeveError("invalid", `cron: ${why}. ${EXAMPLE}`, { cause });
      }
      if (upcoming(when, at, 1).length === 0)
        throw new ReeveError("invalid", `cron: "${when.cron}" names a day that never comes.`);
    },
  };
}
