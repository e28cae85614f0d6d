import { canSee } from "../../domain/access.ts";
import type { Automation, AutomationKind, AutomationOf, Cause, Firing, Outcome } from "../../domain/automations.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { StoreReads, Transaction } from "../../domain/ports/store.ts";
import type { Principal } from "../../domain/request.ts";
import { appendTo } from "../../engine/journal.ts";
import type { Context } from "../context.ts";

/** An event of an automation's own stream. Its type there is the automation's kind and the verb, such as `schedule:pause`. */
export interface AutomationEvent {
  verb: "create" | "update" | "delete" | "pause" | "resume" | "approve" | "revoke" | "rotate" | "fire" | "refuse";
  by: string;
  [fact: string]: unknown;
}

export async function findAutomation<Kind extends AutomationKind>(
  reads: StoreReads,
  kind: Kind,
  id: string,
): Promise<AutomationOf<Kind> | undefined> {
  const automation = await reads.automations.get(id);
  return automation?.kind === kind ? (automation as AutomationOf<Kind>) : undefined;
}

export async function loadAutomation<Kind extends AutomationKind>(
  reads: StoreReads,
  principal: Principal,
  kind: Kind,
  id: string,
): Promise<AutomationOf<Kind>> {
  const automation = await findAutomation(reads, kind, id);
  if (automation && canSee(principal, automation)) return automation;
  throw new ReeveError("not_found", `There is no ${kind} "${id}". \`reeve ${kind}s list\` shows them.`);
}

export async function noteOnAutomation(
  tx: Transaction,
  automation: Automation,
  { verb, ...facts }: AutomationEvent,
  at: number,
): Promise<void> {
  const event = { type: `${automation.kind}:${verb}`, name: automation.name, ...facts };
  await appendTo(tx, automation.id, automation, [{ at, event }]);
}

/** A schedule's timer is set in the same commit as its row, so the two never disagree. */
export async function saveAutomation(tx: Transaction, automation: Automation): Promise<void> {
  await tx.automations.save(automation);
  if (automation.kind !== "schedule") return;
  const timer = { kind: "schedule", key: automation.id } as const;
  await (automation.nextAt === undefined ? tx.timers.clear(timer) : tx.timers.set({ ...timer, at: automation.nextAt }));
}

export async function recordAutomation<Kept extends Automation>(
  tx: Transaction,
  automation: Kept,
  event: AutomationEvent,
  at: number,
): Promise<Kept> {
  await saveAutomation(tx, automation);
  await noteOnAutomation(tx, automation, event, at);
  return automation;
}

/** One commit in which the caller changes an automation that they can see. */
export function changeAutomation<Kind extends AutomationKind>(
  { committer, clock, principal }: Context,
  kind: Kind,
  id: string,
  change: (tx: Transaction, automation: AutomationOf<Kind>, at: number) => Promise<AutomationOf<Kind>>,
): Promise<AutomationOf<Kind>> {
  return committer.commit(async (tx) => change(tx, await loadAutomation(tx, principal, kind, id), clock.now()), {
    flush: true,
  });
}

export async function pause<Kept extends Automation>(
  tx: Transaction,
  automation: Kept,
  paused: NonNullable<Automation["paused"]>,
  at: number,
): Promise<Kept> {
  return automation.paused
    ? automation
    : recordAutomation(tx, { ...automation, paused, nextAt: undefined }, { verb: "pause", ...paused }, at);
}

/** A backup knows nothing of what fired, or was revoked, after it was taken. */
export async function pauseRestoredAutomations(tx: Transaction, by: string, at: number): Promise<void> {
  const reason = "It was restored from a backup. Check that it is still wanted, then resume it.";
  for (const automation of await tx.automations.all()) await pause(tx, automation, { by, reason }, at);
}

export async function recordFiring(
  tx: Transaction,
  automation: Automation,
  what: Cause & Outcome,
  at: number,
): Promise<void> {
  const [last] = await tx.automations.firings(automation.id, { limit: 1 });
  const firing: Firing = { ...what, seq: (last?.seq ?? 0) + 1, at };
  await tx.automations.addFiring(automation, firing);
  const { key: _, firedBy: by = "reeve", ...facts } = what;
  await noteOnAutomation(tx, automation, { verb: what.outcome === "refused" ? "refuse" : "fire", by, ...facts }, at);
}
