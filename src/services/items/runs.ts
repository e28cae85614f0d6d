import { ReeveError } from "../../domain/errors.ts";
import { type ItemStatus, isClosed, type RunProgress, type WorkItem } from "../../domain/items.ts";
import type { StoreReads, Transaction } from "../../domain/ports/store.ts";
import type { Principal } from "../../domain/request.ts";
import { excerpt } from "../../domain/text.ts";
import { type Label, mergeLabels } from "../../domain/trust.ts";
import { loadItem, moveItem } from "./records.ts";

const CONTEXT_COMMENTS = 10;
const MAX_CONTEXT_COMMENT_CHARS = 2000;

/** The item, if a run may start on it. Use its own `id` from here on: the one given may be in lower case. */
export async function loadItemForRun(reads: StoreReads, principal: Principal, id: string): Promise<WorkItem> {
  const item = await loadItem(reads, principal, id);
  if (isClosed(item)) {
    throw new ReeveError(
      "conflict",
      `${item.id} is ${item.status}. Reopen it with \`reeve items move ${item.id} todo\`.`,
    );
  }
  if (item.waitingOn.length === 0) return item;
  const open = (await reads.items.blockers(item)).filter(({ status }) => status !== "done");
  const names = open.map((blocker) => `${blocker.id} (${blocker.status})`).join(", ");
  const fix = `Finish that first, or go on without it: \`reeve items undepend ${item.id} ${item.waitingOn[0]}\`.`;
  throw new ReeveError("conflict", `${item.id} is blocked by ${names}. ${fix}`);
}

/** What an agent is told about its item. The label is the lowest of all the texts in it. */
export async function itemContext(
  reads: StoreReads,
  orgId: string,
  id: string,
): Promise<{ text: string; label: Label; tags: string[] } | undefined> {
  const item = await reads.items.get(orgId, id);
  if (!item) return undefined;
  const { origin } = item;
  const comments = await reads.items.comments(item, CONTEXT_COMMENTS);
  const thread = comments.map(({ by, text }) => `- ${by}: ${excerpt(text, MAX_CONTEXT_COMMENT_CHARS)}`);
  const parts = [
    `Work item ${item.id}: ${item.title}`,
    item.description,
    origin &&
      `Handed over by the ${origin.fromAgent} with the verdict ${origin.verdict}. Rationale: ${origin.rationale}`,
    origin?.sources.length && ["Sources:", ...origin.sources.map((source) => `- ${source}`)].join("\n"),
    thread.length && ["Recent comments:", ...thread].join("\n"),
  ];
  const own: Label = { trust: item.label.trust, sources: [`item:${item.id}`] };
  const label = [item, ...comments].reduce((merged, text) => mergeLabels(merged, text.label), own);
  return { text: parts.filter(Boolean).join("\n\n"), label, tags: item.labels };
}

const MOVES: Record<RunProgress, { from: readonly ItemStatus[]; to: ItemStatus; reason: string }> = {
  started: { from: ["backlog", "todo", "in_review"], to: "in_progress", reason: "its run started" },
  awaiting_review: {
    from: ["backlog", "todo", "in_progress"],
    to: "in_review",
    reason: "its run's changes await review",
  },
  finished: { from: ["backlog", "todo", "in_progress", "in_review"], to: "done", reason: "its run finished" },
  undone: { from: ["done"], to: "in_review", reason: "its run's changes were undone" },
};

/** Moves an item along with its run. Saying the same again does nothing, and a cancelled item stays cancelled. */
export async function noteRunOnItem(
  tx: Transaction,
  { orgId, itemId, runId, what }: { orgId: string; itemId: string; runId: string; what: RunProgress },
  at: number,
): Promise<void> {
  const item = await tx.items.get(orgId, itemId);
  // A run outlives its item: one that was deleted has nothing to be told.
  if (!item || (item.progress?.runId === runId && item.progress.what === what)) return;
  const noted = { ...item, progress: { runId, what } };
  const { from, to, reason } = MOVES[what];
  if (from.includes(item.status)) await moveItem(tx, noted, { status: to, by: runId, reason }, at);
  else await tx.items.replace(item, noted);
}
