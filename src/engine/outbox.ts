import { canSee } from "../domain/access.ts";
import type { RunEvent } from "../domain/events.ts";
import { principalOf } from "../domain/identity.ts";
import { sha256 } from "../domain/json.ts";
import type { StoreReads, Transaction } from "../domain/ports/store.ts";
import { type Principal, SCOPES } from "../domain/request.ts";
import { excerpt } from "../domain/text.ts";
import type { PlanSummary, RunSummary } from "../domain/views.ts";
import { type Announcement, type RunFacts, timerOf, type Webhook, type WebhookEventType } from "../domain/webhooks.ts";
import type { Stamped } from "./journal.ts";

// A delivery is stored in the same commit as the event that it tells of, so a crash loses neither without the other.

type Public = Extract<Announcement, { type: WebhookEventType }>;

const MAX_TEXT_CHARS = 2000;

function factsOf(summary: RunSummary): RunFacts {
  const { id: runId, orgId, projectId, workItemId, planId, runType, task, verified, usage } = summary;
  return { runId, orgId, projectId, workItemId, planId, runType, task, verified, usage };
}

function announcementsOf(summary: RunSummary, { event, at }: Stamped<RunEvent>): Public[] {
  switch (event.type) {
    case "inbox:open": {
      const { id: entryId, kind, reason, call } = event.content;
      const entry = { entryId, kind, reason: excerpt(reason, MAX_TEXT_CHARS), tool: call?.tool };
      return [{ type: "inbox.opened", at, data: { ...factsOf(summary), ...entry } }];
    }
    case "run:complete": {
      // What a planning run leaves is its plan, which is announced where it is saved.
      if (summary.runType === "plan_only") return [];
      const completed = { type: "run.completed", at, data: factsOf(summary) } as const;
      return summary.actions.includes("apply") ? [completed, { ...completed, type: "diff.ready" }] : [completed];
    }
    case "run:fail":
    case "run:pause": {
      // A person who pauses a run needs no telling.
      if (!event.failure) return [];
      const failure = { ...event.failure, message: excerpt(event.failure.message, MAX_TEXT_CHARS) };
      const type = event.type === "run:fail" ? "run.failed" : "run.paused";
      return [{ type, at, data: { ...factsOf(summary), failure } }];
    }
    case "run:cancel":
      return [{ type: "run.cancelled", at, data: factsOf(summary) }];
    default:
      return [];
  }
}

/** Called inside each commit that updates a run's summary or opens an inbox entry. */
export async function notePublicEvents(
  tx: Transaction,
  summary: RunSummary,
  events: readonly Stamped<RunEvent>[],
): Promise<void> {
  const announced = events.flatMap((stamped) => announcementsOf(summary, stamped));
  if (announced.length > 0) await enqueue(tx, summary.orgId, announced);
}

/** Called inside each commit that adds a version to a plan. */
export function notePlanDrafted(tx: Transaction, plan: PlanSummary, at: number): Promise<void> {
  const { id: planId, orgId, projectId, workItemId, version } = plan;
  const data = { planId, orgId, projectId, workItemId, version, summary: excerpt(plan.summary, MAX_TEXT_CHARS) };
  return enqueue(tx, orgId, [{ type: "plan.drafted", at, data }]);
}

/** Its creator, with the rights that they have now; or, as text, why it has none. */
export async function creatorOf(
  { identity }: StoreReads,
  { orgId, createdBy, limits }: Webhook,
  now: number,
): Promise<Principal | string> {
  if (!limits) return { id: createdBy, orgId, trust: "operator", role: "owner", scopes: SCOPES, onHost: true };
  const member = await identity.member(orgId, createdBy);
  if (!member || member.removed) return `Its creator, ${createdBy}, has left the org.`;
  for (const id of limits.madeWith) {
    const token = await identity.credential(orgId, id);
    if (!token || token.expiresAt <= now) return "The token that it was made with has expired or been revoked.";
  }
  const creator = principalOf(member, limits);
  return creator.scopes.includes("decide") ? creator : `Its creator, ${createdBy}, may now only read.`;
}

function wantedBy({ paused, projectId, events, format }: Webhook, announced: readonly Public[]): Public[] {
  if (paused) return [];
  const wanted = announced.filter(
    ({ type, data }) => events.includes(type) && (projectId === null || projectId === data.projectId),
  );
  // People need one message for one ending.
  const tellsOfDiff = format === "slack" && wanted.some(({ type }) => type === "diff.ready");
  return tellsOfDiff ? wanted.filter(({ type }) => type !== "run.completed") : wanted;
}

async function enqueue(tx: Transaction, orgId: string, announced: readonly Public[]): Promise<void> {
  for (const webhook of await tx.webhooks.ofOrg(orgId)) {
    for (const event of wantedBy(webhook, announced)) {
      const { at, data } = event;
      const creator = await creatorOf(tx, webhook, at);
      if (typeof creator === "string" || !canSee(creator, data)) continue;
      const id = `msg_${sha256(JSON.stringify([webhook.id, event])).slice(0, 24)}`;
      const subject = { webhookId: webhook.id, orgId, projectId: data.projectId, event };
      await tx.webhooks.saveDelivery({
        id,
        ...subject,
        status: "pending",
        attempts: 0,
        nextAttemptAt: at,
        createdAt: at,
      });
      await tx.timers.set(timerOf({ orgId, id }, at));
    }
  }
}
