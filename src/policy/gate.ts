import type { Vote } from "../domain/inbox.ts";
import { fingerprint } from "../domain/json.ts";
import type { CallState, RunState } from "../domain/run-state.ts";
import { oneLine } from "../domain/text.ts";
import { strayValues } from "./flow.ts";
import { ruleByGrant } from "./grant.ts";
import type { Ask, Facts, Ruling, Verdict } from "./rulings.ts";
import { isOutward } from "./subject.ts";

/**
 * The one gate, first half. Every tool call, whoever makes it, is judged here. A broken invariant or a policy
 * denial is final. A call outside the grant, one that untrusted text may have steered, or a policy review asks.
 */
export function ruleOn(run: RunState, call: CallState, facts: Facts): Ruling {
  const { policy, access, effect } = facts;
  const granted = ruleByGrant(run, call, facts);
  if (granted.decision === "deny") return granted;
  const rules = policy.rules.join("; ");
  if (policy.decision === "deny")
    return { decision: "deny", rule: "policy.deny", reason: `Policy denies it: ${rules}` };

  // A granted host, command or literal task is itself the plan's word on where the call lands.
  const open = granted.rule === "grant.tools" || (granted.rule === "policy.allow" && isOutward(run, access, effect));
  const strays = (open ? strayValues(run, call, access) : []).filter(
    ({ role }) => role === "unknown" || !policy.namesAuthority,
  );
  const values = strays.map(({ value }) => value);
  const { permit } = granted;
  if (policy.decision === "review")
    return { decision: "ask", rule: "policy.ask", reason: `Policy asks about it: ${rules}`, permit, strays };
  if (strays.length === 0) return granted;
  if (granted.decision === "ask") return { ...granted, strays, amendment: { ...granted.amendment, values } };
  const shown = strays.map(
    ({ name, value, origin }) => `${name} is ${oneLine(value, 200)}${origin ? ` (from ${origin})` : ""}`,
  );
  const reason = `After untrusted input, ${call.tool} goes where the plan does not say: ${shown.join("; ")}.`;
  return { decision: "ask", rule: "flow.untrusted", reason, permit, strays, amendment: { values } };
}

/**
 * The second half. A voter's objection asks too, and a person's approval of that exact call settles whatever
 * asks. An approved call comes through both halves again, so it is judged on the facts of the moment it runs.
 */
export function conclude(
  call: CallState,
  { access, effect, policy }: Facts,
  ruling: Ruling,
  votes: Vote[] | undefined,
): Verdict {
  const grounds = { policy: policy.rules.length > 0 ? policy.rules : undefined, votes };
  if (ruling.decision === "deny") return { ...ruling, ...grounds };
  const objection = votes?.find(({ approves }) => !approves);
  const { unreadable } = policy;
  const permit = unreadable ? { writable: false, hosts: [], sandboxed: true, unreadable } : ruling.permit;
  if (ruling.decision === "allow" && !objection) return { ...ruling, permit, ...grounds };

  const exactCall = fingerprint([call.tool, call.args, access]);
  if (call.approved === exactCall) {
    const readsOnly = access.kind === "command" && !permit?.writable;
    return { decision: "allow", rule: "person.approved", effect: readsOnly ? "read" : effect, permit, ...grounds };
  }
  const {
    rule: asking,
    reason,
    amendment,
    strays,
  }: Omit<Ask, "decision"> = ruling.decision === "ask"
    ? ruling
    : { rule: `consensus.${objection?.by}`, reason: `The ${objection?.by} objects: ${objection?.reason}` };
  return { decision: "ask", rule: asking, reason, amendment, strays, fingerprint: exactCall, ...grounds };
}
