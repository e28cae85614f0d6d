import type { ReeveError } from "../../domain/errors.ts";
import type { AuditEvent } from "../../domain/events.ts";
import { DAY_MS } from "../../domain/identity.ts";
import { excerpt } from "../../domain/text.ts";
import type { Committer } from "../../engine/committer.ts";
import { appendTo } from "../../engine/journal.ts";
import type { Context } from "../context.ts";

/** For someone who can change nothing, and so has no other way to make the log grow. */
export const READER_REFUSALS_A_DAY = 200;

const tallies = new WeakMap<Committer, Map<string, { since: number; count: number }>>();

/** How many more of this caller's refusals will be recorded today, after this one. */
function refusalsLeft({ committer, clock, principal }: Context): number {
  if (principal.scopes.some((scope) => scope !== "read")) return Number.POSITIVE_INFINITY;
  const people = tallies.get(committer) ?? new Map();
  tallies.set(committer, people);
  const person = `${principal.orgId}/${principal.id}`;
  const earlier = people.get(person);
  const tally = earlier && clock.now() - earlier.since < DAY_MS ? earlier : { since: clock.now(), count: 0 };
  people.set(person, tally);
  return READER_REFUSALS_A_DAY - ++tally.count;
}

/** Admins read the org's log, and an error may quote a private conversation, or name a private agent. */
function mayQuote({ principal, chat }: Context, action: string, code: ReeveError["code"]): boolean {
  if (chat) return false;
  const isAtMachine = principal.onHost && principal.trust !== "verified";
  return code === "denied" || (isAtMachine && !/^(?:chat|agents)\./.test(action));
}

export async function auditRefusal(context: Context, action: string, { code, message }: ReeveError): Promise<void> {
  const { committer, clock, principal, surface, redactor } = context;
  const left = refusalsLeft(context);
  // A guest is in no org, so there is no log to write in.
  if (left < 0 || principal.orgId === "") return;
  const note = left === 0 ? " (Their further refusals today are not recorded.)" : "";
  const reason =
    (mayQuote(context, action, code) ? excerpt(redactor.text(message), 2000) : `Refused (${code}).`) + note;
  const event: AuditEvent = { type: "audit:refused", action, by: principal.id, surface, code, reason };
  const scope = { orgId: principal.orgId, projectId: "" };
  await committer
    .commit((tx) => appendTo(tx, `audit_${principal.orgId}`, scope, [{ at: clock.now(), event }]), { flush: true })
    // The caller needs the first error more than this one.
    .catch(context.report);
}
