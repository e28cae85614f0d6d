import type { Automation, Cause } from "../../domain/automations.ts";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import type { ExecutionRequest } from "../../domain/request.ts";
import type { RunState } from "../../domain/run-state.ts";
import { excerpt } from "../../domain/text.ts";
import type { Services } from "../context.ts";
import { startRun } from "../gateway.ts";
import { loadPlan } from "../plan-store.ts";
import { pause, recordFiring } from "./records.ts";
import { actingPrincipal, RightsLost } from "./rights.ts";
import { standingApproval } from "./standing.ts";

const MAX_REASON_CHARS = 2000;

/** A firing that the automation's own rules leave out. Nothing is wrong. */
export class Skipped extends ReeveError {
  constructor(why: string) {
    super("conflict", why);
  }
}

export interface Occasion {
  cause: Cause;
  /** What a sender said, for the Planner. A rerun is given none of it: only what was approved runs. */
  outsideText?: string;
  /** Runs in the transaction that makes the run, and stops the start by throwing. */
  admit(tx: Transaction): Promise<void>;
}

async function requestFor(
  services: Services,
  automation: Automation,
  { cause, outsideText }: Occasion,
): Promise<ExecutionRequest> {
  const { store, clock } = services;
  const { id, kind: surface, orgId, projectId, work } = automation;
  const principal = await actingPrincipal(store.read, automation, clock.now());
  const common = { surface, principal, orgId, projectId, model: work.model, idempotencyKey: `${id}/${cause.key}` };
  if (work.kind === "rerun") {
    const { planId, output } = work;
    const approval = await standingApproval(store.read, automation, work, clock.now());
    const { task, agent } = await loadPlan(store.read, principal, planId);
    return { ...common, intent: "execute", task, agent, planId, output, approval };
  }
  const { task, agent, budget } = work;
  const planning = { ...common, intent: "plan_only", task, agent, budget } as const;
  if (outsideText === undefined) return planning;
  const label = { trust: "untrusted", sources: [`trigger:${id}`] } as const;
  return { ...planning, task: `${task}\n\n${outsideText}`, outsideText, basedOn: { label } };
}

/** Makes the run and its line of history in one transaction. Undefined if the cause has had its run already. */
export async function startAutomation(
  services: Services,
  automation: Automation,
  occasion: Occasion,
): Promise<RunState | undefined> {
  const request = await requestFor(services, automation, occasion);
  let made: string | undefined;
  const run = await startRun(services, request, async (tx, runId) => {
    const at = services.clock.now();
    await occasion.admit(tx);
    await actingPrincipal(tx, automation, at);
    const standing = request.approval?.standing?.id;
    await recordFiring(tx, automation, { ...occasion.cause, outcome: "started", runId, standing }, at);
    made = runId;
  });
  return run.id === made ? run : undefined;
}

/** Puts in the history why a firing made no run. An automation that may act for nobody is paused, and so says it once. */
export async function recordNoRun(
  { clock, redactor }: Services,
  tx: Transaction,
  automation: Automation,
  cause: Cause,
  error: unknown,
): Promise<void> {
  const at = clock.now();
  const reason = excerpt(redactor.text(messageOf(error)), MAX_REASON_CHARS);
  await recordFiring(
    tx,
    automation,
    { ...cause, outcome: error instanceof Skipped ? "skipped" : "failed", reason },
    at,
  );
  if (error instanceof RightsLost) await pause(tx, automation, { by: "reeve", reason }, at);
}
