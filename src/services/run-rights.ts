import { type Budget, spent, withLimits } from "../domain/budget.ts";
import { ReeveError } from "../domain/errors.ts";
import type { RunEvent, Signal } from "../domain/events.ts";
import { proofOf } from "../domain/identity.ts";
import type { Scope, StoreReads } from "../domain/ports/store.ts";
import type { Principal } from "../domain/request.ts";
import { loadRun, readStream } from "../engine/journal.ts";
import { approversNeeded } from "./identity/approvers.ts";

const LIMITS = ["usd", "turns", "tokens", "minutes"] as const;

function agentTokenOf(principal: Principal): string | undefined {
  if (principal.scopes.includes("decide")) return undefined;
  return proofOf(principal)?.credential.id ?? `local:${principal.id}`;
}

/** Anyone may lower a limit. Raising one is a person's decision, and one person cannot undo what two approved. */
export async function requireLimitsAllowed(
  reads: StoreReads,
  principal: Principal,
  { budget, approvedIn }: { budget: Budget; approvedIn?: Scope },
  asked: Partial<Budget> = {},
): Promise<void> {
  const limit = LIMITS.find((each) => (asked[each] ?? 0) > budget[each]);
  if (limit === undefined) return;
  const raise = `Raising the ${limit} limit from ${budget[limit]} to ${asked[limit]}`;
  if (!principal.scopes.includes("decide"))
    throw new ReeveError("denied", `${raise} needs the scope "decide". Ask a person, or give a lower limit.`);
  if (approvedIn && (await approversNeeded(reads, approvedIn)) > 1)
    throw new ReeveError("denied", `${raise} needs two people here. Put it in a plan's grant, and have both approve.`);
}

/** What was said to a run and what stopped it, including signals that it has yet to hear. */
async function historyOf(reads: StoreReads, id: string): Promise<(RunEvent | Signal)[]> {
  const history: (RunEvent | Signal)[] = [];
  for await (const page of readStream<RunEvent>(reads, id))
    history.push(...page.map(({ event }) => event).filter(({ type }) => /^(?:run|task):/.test(type)));
  return [...history, ...(await reads.signalsFor(id)).map(({ signal }) => signal)];
}

/** Every stop since the run last went on counts, so that an agent's own cancel cannot cover a person's. */
function stopForAPerson(history: readonly (RunEvent | Signal)[], token: string, signal: Signal): string | undefined {
  const retries = signal.type === "run:retry";
  const since = (...types: string[]): typeof history =>
    history.slice(history.findLastIndex((event) => types.includes(event.type)) + 1);
  for (const event of since("run:resume", "run:retry")) {
    if (event.type === "run:pause" && event.token !== token) return `was paused by ${event.by}`;
    if (event.type === "run:cancel" && event.token !== token) return `was cancelled by ${event.by}`;
    if (event.type === "run:fail" && event.failure.kind !== "model") return `failed (${event.failure.kind})`;
  }
  for (const event of retries ? since("run:retry") : []) {
    if (
      event.type === "task:end" &&
      (event.status === "failed" || event.status === "cancelled") &&
      event.failure.kind !== "model"
    )
      return `has a task that did not finish (${event.failure.kind})`;
  }
  return undefined;
}

/** The signal as this caller may send it. It refuses one that would undo a person's word or add to the budget. */
export async function permittedSignal(
  reads: StoreReads,
  principal: Principal,
  id: string,
  signal: Signal,
): Promise<Signal> {
  const token = agentTokenOf(principal);
  if (signal.type === "run:pause" || signal.type === "run:cancel") return { ...signal, token };
  if (signal.type !== "run:retry" && (signal.type !== "run:resume" || token === undefined)) return signal;

  const history = await historyOf(reads, id);
  const needsPerson = (why: string): ReeveError =>
    new ReeveError("denied", `${id} ${why}, so going on needs the scope "decide". Ask a person.`, { runId: id });
  const stop = token && stopForAPerson(history, token, signal);
  if (stop) throw needsPerson(stop);
  if (signal.type !== "run:retry") return signal;

  const { request, grant, usage, spentBefore } = await loadRun(reads, id);
  const retries = history.filter((event) => event.type === "run:retry");
  const granted = retries.reduce((so, each) => (each.token ? so : withLimits(so, each.budget)), request.budget);
  const approvedIn = request.approval && request;
  await requireLimitsAllowed(reads, principal, { budget: granted, approvedIn }, signal.budget);
  if (token === undefined)
    return retries.at(-1)?.token ? { ...signal, budget: withLimits(granted, signal.budget) } : signal;

  // A retry counts from nothing, so an agent's is given only what was left.
  const [budget, used] = [withLimits(granted, signal.budget), spent(usage)];
  for (const limit of LIMITS) {
    budget[limit] = Math.min(budget[limit], grant.budget[limit] - (used[limit] - spentBefore[limit]));
    if (budget[limit] <= 0) throw needsPerson(`has used up its ${limit}`);
  }
  return { ...signal, budget, token };
}
