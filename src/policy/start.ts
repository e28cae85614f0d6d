import { ReeveError } from "../domain/errors.ts";
import type { Plan } from "../domain/plan.ts";
import type { SandboxStatus } from "../domain/ports/sandbox.ts";
import type { ExecutionRequest, ResolvedRequest } from "../domain/request.ts";

export function runsCommands({ grant, setup }: Plan): boolean {
  return grant.commands.length + setup.commands.length > 0;
}

/** What a person must consent to before this plan runs here, if anything. */
export function whatIsUnprotected(plan: Plan, sandbox: SandboxStatus): string | undefined {
  if (sandbox.available || !runsCommands(plan)) return undefined;
  return (
    `There is no sandbox here (${sandbox.reason.replace(/\.$/, "")}). The plan's commands and checks would run as you: ` +
    "they, and any code that the agent writes for them to run, could read and change all your files and use the network."
  );
}

export function requireConsent(plan: Plan, sandbox: SandboxStatus, consented: boolean): void {
  const unprotected = whatIsUnprotected(plan, sandbox);
  if (!unprotected || consented || sandbox.available) return;
  throw new ReeveError(
    "denied",
    `${unprotected}\nApprove with --unsandboxed to accept that, or get a sandbox: ${sandbox.fix}`,
  );
}

/** Decides whether a run may start at all, and names the rules that it passed. */
export function evaluateStart(
  request: ExecutionRequest,
  approved: { plan: Plan; hash: string } | undefined,
  sandbox: SandboxStatus,
): ResolvedRequest["policy"] {
  const rules = [`intent.${request.intent}`];
  if (request.mode === "direct") {
    if (request.principal.trust !== "operator" || !["cli", "library"].includes(request.surface)) {
      throw new ReeveError("denied", "Only the person at this machine can run in place.");
    }
    rules.push("mode.direct_local");
  }
  if (request.incident) rules.push("incident.gateway_disabled");
  if (approved) {
    if (!request.approval) throw new ReeveError("denied", `Plan ${request.planId} has not been approved.`);
    if (request.approval.hash !== approved.hash) {
      throw new ReeveError("conflict", `Plan ${request.planId} has changed since it was approved. Review it again.`);
    }
    requireConsent(approved.plan, sandbox, request.approval.unsandboxed);
    rules.push("plan.approved");
  }
  return { decision: "allow", rules };
}
