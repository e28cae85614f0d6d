import type { Automation, AutomationKind, AutomationOf, Rerun } from "../../domain/automations.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { PlanApproval, PlanArtifact, StandingConsent } from "../../domain/plan.ts";
import type { StoreReads } from "../../domain/ports/store.ts";
import type { ExecutionRequest } from "../../domain/request.ts";
import { requireConsent } from "../../policy/start.ts";
import type { Context } from "../context.ts";
import { approversNeeded } from "../identity/approvers.ts";
import { findPlan, latestVersion, loadPlan } from "../plan-store.ts";
import { changeAutomation, recordAutomation } from "./records.ts";
import { currentRights } from "./rights.ts";

/** Where an automation's leave to rerun its plan stands at this moment. */
export interface Standing {
  /** The consents that count: unexpired, and from people who may still decide. */
  given: StandingConsent[];
  needed: number;
  /** Why it cannot run, if it cannot. */
  problem?: string;
}

function problemWith(plan: PlanArtifact | undefined, { id, kind }: Automation, work: Rerun): string | undefined {
  if (!plan || plan.status === "discarded") return `Plan ${work.planId} was discarded.`;
  const { version, hash } = latestVersion(plan);
  if (version === work.version && hash === work.hash) return undefined;
  return `Plan ${plan.id} has been revised. Review it, then run \`reeve ${kind}s approve ${id} --version ${version}\`.`;
}

export async function standingOf(
  reads: StoreReads,
  automation: Automation,
  work: Rerun,
  now: number,
): Promise<Standing> {
  const needed = await approversNeeded(reads, automation);
  const given: StandingConsent[] = [];
  const lapsed: string[] = [];
  for (const consent of automation.standing?.given ?? []) {
    const { by, expiresAt = Number.POSITIVE_INFINITY } = consent;
    if (expiresAt <= now) lapsed.push(`That of ${by} has expired.`);
    else if (await currentRights(reads, by, automation, "decide")) given.push(consent);
    else lapsed.push(`${by} can no longer decide here.`);
  }
  const lacking = [
    needed > 1 ? `It has ${given.length} of the ${needed} standing approvals needed.` : "It has no standing approval.",
    ...lapsed,
    `Give one with \`reeve ${automation.kind}s approve ${automation.id}\`.`,
  ];
  const problem =
    problemWith(await findPlan(reads, automation.orgId, work.planId), automation, work) ??
    (given.length < needed ? lacking.join(" ") : undefined);
  return { given, needed, problem };
}

/** The approval that a firing's request carries. */
export async function standingApproval(
  reads: StoreReads,
  automation: Automation,
  work: Rerun,
  now: number,
): Promise<PlanApproval> {
  const { given, needed, problem } = await standingOf(reads, automation, work, now);
  const last = given.at(-1);
  if (problem !== undefined || !last || !automation.standing) throw new ReeveError("denied", String(problem));
  return {
    version: work.version,
    hash: work.hash,
    by: last.by,
    approvers: given.length > 1 ? given.map(({ by }) => by) : undefined,
    at: last.at,
    unsandboxed: given.filter(({ unsandboxed }) => unsandboxed).length >= needed,
    standing: { id: automation.standing.id, automationId: automation.id, given },
  };
}

/** For the transaction that makes the run, so that no run is made once a revocation has been answered. */
export async function requireStanding(reads: StoreReads, request: ExecutionRequest, now: number): Promise<void> {
  const { planId, approval } = request;
  const automation = await reads.automations.get(approval?.standing?.automationId ?? "");
  if (automation?.work.kind === "rerun" && automation.work.planId === planId) {
    const current = await standingApproval(reads, automation, automation.work, now);
    if (JSON.stringify(current) === JSON.stringify(approval)) return;
  }
  throw new ReeveError("denied", `The standing approval of ${planId} changed as the run was starting.`);
}

function rerunOf({ id, work }: Automation): Rerun {
  if (work.kind === "rerun") return work;
  throw new ReeveError("invalid", `${id} drafts a new plan each time, and each is approved by itself.`);
}

export interface StandingInput {
  id: string;
  version?: number;
  expires?: string;
  unsandboxed?: boolean;
}

export async function approveAutomation<Kind extends AutomationKind>(
  context: Context,
  kind: Kind,
  { id, version: read, expires, unsandboxed = false }: StandingInput,
): Promise<AutomationOf<Kind>> {
  const { principal, newId } = context;
  const sandbox = await context.sandbox.status();
  const expiresAt = expires === undefined ? undefined : Date.parse(expires);
  return changeAutomation(context, kind, id, async (tx, automation, at) => {
    const before = rerunOf(automation);
    if (expiresAt !== undefined && expiresAt <= at) throw new ReeveError("invalid", `expires: ${expires} has passed.`);
    const artifact = await loadPlan(tx, principal, before.planId);
    const { version, hash, plan } = latestVersion(artifact);
    const work = { ...before, version: read ?? before.version, hash };
    const problem = problemWith(artifact, automation, work);
    if (problem) throw new ReeveError("conflict", problem);
    requireConsent(plan, sandbox, unsandboxed);

    const earlier = version === before.version ? automation.standing : undefined;
    const own = { by: principal.id, at, unsandboxed: unsandboxed && !sandbox.available, expiresAt };
    const others = earlier?.given.filter(({ by }) => by !== principal.id) ?? [];
    const standing = { id: earlier?.id ?? newId("standing"), given: [...others, own] };
    const { at: _, ...consent } = own;
    const facts = { standing: standing.id, planId: artifact.id, version, hash, ...consent };
    return recordAutomation(tx, { ...automation, work, standing }, { verb: "approve", ...facts }, at);
  });
}

export function revokeAutomation<Kind extends AutomationKind>(
  context: Context,
  kind: Kind,
  id: string,
): Promise<AutomationOf<Kind>> {
  return changeAutomation(context, kind, id, async (tx, automation, at) => {
    rerunOf(automation);
    if (!automation.standing) return automation;
    const event = { verb: "revoke", by: context.principal.id, standing: automation.standing.id } as const;
    return recordAutomation(tx, { ...automation, standing: undefined }, event, at);
  });
}
