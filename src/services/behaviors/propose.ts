import type { Behavior, BehaviorContent, Proposal } from "../../domain/behaviors.ts";
import { present, ReeveError } from "../../domain/errors.ts";
import type { EventOf } from "../../domain/events.ts";
import type { BehaviorScope } from "../../domain/ports/behaviors-store.ts";
import type { ToolContext } from "../../domain/ports/tool.ts";
import { readStream } from "../../engine/journal.ts";
import { addsNothing, hasSameWords, isNearDuplicate } from "../../knowledge/behaviors/similarity.ts";
import type { Services } from "../context.ts";
import { addBehavior, addVersion, type Change, findByName, record, versionOf } from "./records.ts";
import { searchBehaviors } from "./retrieve.ts";

const MAX_PROPOSALS_PER_RUN = 5;
const MAX_PENDING_COMPARED = 200;
const MAX_APPROVED_COMPARED = 5;

type Proposer = Pick<ToolContext, "runId" | "scope" | "label">;

/** Puts a behavior before a person. Nothing that agents are given changes until that person approves it. */
export async function propose(
  services: Services,
  { runId, scope, label }: Proposer,
  name: string,
  content: BehaviorContent,
): Promise<Proposal> {
  const { committer, clock, newId } = services;
  const approved = await searchBehaviors(services, scope, content.instruction, MAX_APPROVED_COMPARED);
  const similarIds = approved.map(({ behavior }) => behavior.id);
  const basedOn = await subjectOf(services, runId);

  return committer.commit(
    async (tx) => {
      const change = { tx, by: runId, at: clock.now(), label };
      const twin = await findTwin(change, scope, name, content, similarIds);
      const earlier = await tx.behaviors.proposals("run", runId);
      const repeated = earlier.find(({ behaviorId }) => behaviorId === twin?.id);
      if (repeated) return requireSame(change, repeated, content);
      if (earlier.length >= MAX_PROPOSALS_PER_RUN)
        throw new ReeveError("invalid", `A run may propose ${MAX_PROPOSALS_PER_RUN} behaviors, and this one has.`);

      const { behavior, ...landing } = (twin && (await joinTwin(change, twin, content))) ?? {
        behavior: await addBehavior(change, { id: newId("behavior"), ...scope, name }, content, "in_review"),
        outcome: "created" as const,
      };
      const proposal = { behaviorId: behavior.id, version: behavior.version, runId, basedOn, label, ...landing };
      await tx.behaviors.addProposal(scope, proposal);
      return proposal;
    },
    { flush: true },
  );
}

/** A call that is sent again after a crash gets its first answer. Other words must not seem to have been taken. */
async function requireSame({ tx }: Change, earlier: Proposal, proposed: BehaviorContent): Promise<Proposal> {
  const { content } = await versionOf(tx.behaviors, earlier.behaviorId, earlier.version);
  if (earlier.wording === proposed.instruction || hasSameWords(content.instruction, proposed.instruction))
    return earlier;
  throw new ReeveError(
    "conflict",
    "This run has already proposed that behavior. Put what you would add in your answer.",
  );
}

async function subjectOf({ store }: Services, runId: string): Promise<string | undefined> {
  const page = await readStream<EventOf<"run:create">>(store.read, runId).next();
  const [created] = page.done ? [] : page.value;
  return present(created, `the start of ${runId}`).event.request.basedOn?.runId;
}

/** The behavior of the same name, else one in much the same words. */
async function findTwin(
  { tx }: Change,
  scope: BehaviorScope,
  name: string,
  { instruction }: BehaviorContent,
  similarIds: readonly string[],
): Promise<Behavior | undefined> {
  const named = await findByName(tx.behaviors, scope, name);
  if (named) return named;
  const candidates = [];
  for (const status of ["in_review", "draft"] as const)
    candidates.push(...(await tx.behaviors.list({ ...scope, status, limit: MAX_PENDING_COMPARED })));
  for (const id of similarIds) candidates.push(present(await tx.behaviors.get(id), id));
  for (const candidate of candidates) {
    const { content } = await versionOf(tx.behaviors, candidate.id, candidate.version);
    if (isNearDuplicate(instruction, content.instruction)) return candidate;
  }
  return undefined;
}

/**
 * Like words can carry a correction, so a twin that is not already in review gets a version for a person to judge.
 * A run never revises the org's behavior, nor adds to its record: its project gets one of its own.
 */
async function joinTwin(
  change: Change,
  twin: Behavior,
  content: BehaviorContent,
): Promise<({ behavior: Behavior } & Pick<Proposal, "outcome" | "wording">) | undefined> {
  const current = (await versionOf(change.tx.behaviors, twin.id, twin.version)).content;
  const isSame = addsNothing(content, current);
  if (twin.projectId === null) return isSame ? { behavior: twin, outcome: "merged" } : undefined;
  if (isSame || twin.status === "in_review") {
    const behavior = await record(change, "merge", twin, { content });
    return { behavior, outcome: "merged", wording: isSame ? undefined : content.instruction };
  }
  const revised = {
    ...current,
    ...content,
    examples: [...new Set([...current.examples, ...content.examples])],
    conditions: { ...current.conditions, ...content.conditions },
    rules: content.rules.length > 0 ? content.rules : current.rules,
  };
  return { behavior: await addVersion(change, twin, revised, "in_review"), outcome: "revised" };
}
