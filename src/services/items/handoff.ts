import { DEFAULT_AGENT } from "../../domain/agents.ts";
import {
  type Handoff,
  type HandoffLink,
  type HandoffOutcome,
  MAX_DESCRIPTION_CHARS,
  MAX_HANDOFF_DEPTH,
  MAX_TITLE_CHARS,
  type WorkItem,
} from "../../domain/items.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import type { Source } from "../../domain/ports/workspace.ts";
import { DEFAULT_BOARD } from "../../domain/projects.ts";
import { excerpt, oneLine } from "../../domain/text.ts";
import { type Label, mergeLabels } from "../../domain/trust.ts";
import type { Services } from "../context.ts";
import { ensureProject } from "../project.ts";
import { assignableAgents } from "./assignees.ts";
import { addItem, recordEvent } from "./records.ts";

const MAX_RATIONALE_CHARS = 4000;
const MAX_SOURCES = 32;
const MAX_SOURCE_CHARS = 500;

export interface HandoffRequest {
  orgId: string;
  project: { id: string; source: Source };
  runId: string;
  /** The id of the task that gave the result. */
  task: string;
  fromItemId?: string;
  fromAgent: string;
  /** The person whose run it is. */
  by: string;
  /** Of all that the agent saw. */
  label: Label;
  summary: string;
  handoff: Handoff;
}

/** Records a task's verdict. However often it is called for one task of one run, at most one item comes of it. */
export async function createHandoff(services: Services, request: HandoffRequest): Promise<HandoffOutcome> {
  const { committer, clock, redactor } = services;
  const { orgId, project, runId, task, fromAgent, summary } = request;
  const { verdict, rationale, sources = [] } = request.handoff;
  if (verdict === undefined) return { outcome: "none", reason: "The result has no verdict." };
  const said = {
    verdict,
    rationale: excerpt(redactor.text(rationale?.trim() || summary), MAX_RATIONALE_CHARS),
    sources: sources.slice(0, MAX_SOURCES).map((source) => oneLine(redactor.text(source), MAX_SOURCE_CHARS)),
  };

  const record = async (tx: Transaction): Promise<HandoffOutcome> => {
    const earlier = await tx.items.handoff(runId, task);
    if (earlier?.outcome === "created") return { outcome: "created", itemId: earlier.itemId };
    if (earlier?.verdict === verdict) return { outcome: "none", reason: earlier.reason };

    const from = request.fromItemId === undefined ? undefined : await tx.items.get(orgId, request.fromItemId);
    const depth = (from?.origin?.depth ?? 0) + 1;
    const link = { runId, task, fromAgent, fromItemId: from?.id, ...said, depth, at: clock.now() };
    const reason = await reasonAgainst(tx, request, link);
    const outcome: HandoffOutcome =
      reason === undefined
        ? { outcome: "created", itemId: (await addNextItem(tx, services, request, link, from)).id }
        : { outcome: "none", reason };
    await tx.items.saveHandoff({ orgId, projectId: project.id }, { ...link, ...outcome });
    if (from) await recordEvent(tx, from, { type: "item:handoff", by: runId, runId, verdict, ...outcome }, link.at);
    return outcome;
  };
  return committer.commit(record, { flush: true });
}

async function reasonAgainst(
  tx: Transaction,
  { orgId, project }: HandoffRequest,
  { verdict, depth }: HandoffLink,
): Promise<string | undefined> {
  if (verdict === "DEFER" || verdict === "REJECT") return `The verdict is ${verdict}.`;
  if (depth > MAX_HANDOFF_DEPTH)
    return `A chain has at most ${MAX_HANDOFF_DEPTH} handoffs. A person must take it from here.`;
  return (await tx.items.project(orgId, project.id))?.archived ? "The project is archived." : undefined;
}

async function addNextItem(
  tx: Transaction,
  { redactor }: Services,
  { orgId, project, by, label, summary, handoff: { next } }: HandoffRequest,
  origin: HandoffLink,
  from: WorkItem | undefined,
): Promise<WorkItem> {
  const stored = await ensureProject(tx, orgId, project, origin.at);
  // A model may invent an agent. The work is still wanted, and a person approves its plan.
  const asked = next?.agent?.trim().toLowerCase();
  const agents = await assignableAgents(tx, { orgId, projectId: project.id, principalId: by });
  const title = next?.title.trim() || `${origin.verdict === "ADOPT" ? "Adopt" : "Adapt"}: ${from?.title ?? summary}`;
  const fields = {
    title: oneLine(redactor.text(title), MAX_TITLE_CHARS),
    description: excerpt(redactor.text(next?.description.trim() || summary), MAX_DESCRIPTION_CHARS),
    status: "todo",
    priority: from?.priority ?? "medium",
    assignee: { kind: "agent", name: agents.find((name) => name.toLowerCase() === asked) ?? DEFAULT_AGENT },
    board: from?.board ?? stored.boards[0] ?? DEFAULT_BOARD,
    label: from ? mergeLabels(label, from.label) : label,
  } as const;
  return addItem(tx, stored, { ...fields, labels: [], origin, createdBy: by }, origin.at);
}
