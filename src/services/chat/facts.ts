import { canSee } from "../../domain/access.ts";
import { assigneeText, type WorkItem } from "../../domain/items.ts";
import { termsOf } from "../../domain/terms.ts";
import { excerpt, oneLine } from "../../domain/text.ts";
import type { Label } from "../../domain/trust.ts";
import type { RunSummary } from "../../domain/views.ts";
import { listAgents } from "../agents/registry.ts";
import { readAttachment } from "../attachments.ts";
import { versionOf } from "../behaviors/records.ts";
import { searchBehaviors } from "../behaviors/retrieve.ts";
import type { Context } from "../context.ts";
import { findItem } from "../items/records.ts";
import { recallFor } from "../memory.ts";
import { findPlan, latestVersion } from "../plan-store.ts";
import { showRun } from "../run-view.ts";
import type { Turn } from "./command.ts";
import { idIn, type Surroundings } from "./read/words.ts";

const LISTED = 15;
const RECALLED = 4;
const PROJECTS_SEARCHED = 5;
const WORDS_SEARCHED = 6;
const LINE_CHARS = 200;
const DETAIL_CHARS = 3000;

/** One thing that an answer may draw on. */
export interface Fact {
  section: "In question" | "Waiting for a person" | "Work items" | "Runs" | "Plans" | "Agents" | "Memory" | "Behaviors";
  text: string;
  projectId: string | null;
  /** Unset, the text is a run's or a model's, which is not trusted. */
  label?: Label;
}

function itemLine({ id, title, status, priority, assignee, waitingOn }: WorkItem): string {
  const notes = [
    status,
    priority,
    assignee && assigneeText(assignee),
    waitingOn.length > 0 && `waits on ${waitingOn.join(" ")}`,
  ];
  return `${id} (${notes.filter(Boolean).join(", ")}): ${title}`;
}

function runLine({ id, label, task, workItemId }: RunSummary): string {
  return `${id} (${[label, workItemId].filter(Boolean).join(", ")}): ${oneLine(task, LINE_CHARS)}`;
}

/** In full, what the message names, and what the conversation is about. */
async function inQuestion(
  context: Context,
  question: string,
  { items, focus, attachmentIds }: Surroundings,
): Promise<Fact[]> {
  const { store, principal } = context;
  const facts: Fact[] = [];
  const add = (projectId: string | null, ...lines: (string | null | undefined)[]): void =>
    void facts.push({
      section: "In question",
      projectId,
      text: excerpt(lines.filter(Boolean).join("\n"), DETAIL_CHARS),
    });

  for (const id of items.length > 0 ? items : [focus.work_item ?? ""]) {
    const item = await findItem(store.read, principal, id);
    if (!item) continue;
    const comments = await store.read.items.comments(item, LISTED);
    add(
      item.projectId,
      itemLine(item),
      item.description,
      ...comments.map(({ by, text }) => `${by} commented: ${text}`),
    );
  }
  const row = await store.read.run(idIn(question, "run") ?? focus.run ?? "");
  if (row && canSee(principal, row.summary)) {
    const run = await showRun(context, row.summary.id);
    const checks = run.checks.map(({ command, status }) => `Check ${command}: ${status}`);
    add(
      run.projectId,
      runLine(run),
      run.failure?.message,
      ...checks,
      run.changes?.map(({ change, path }) => `${change} ${path}`).join(", "),
      run.answer,
    );
  }
  const plan = await findPlan(store.read, principal.orgId, idIn(question, "plan") ?? focus.plan ?? "");
  if (plan && canSee(principal, plan))
    add(plan.projectId, `${plan.id} (${plan.status})`, JSON.stringify(latestVersion(plan).plan));
  for (const id of attachmentIds) {
    const { projectId, name, mediaType, content } = await readAttachment(context, id);
    add(
      projectId,
      `Attached: ${name} (${mediaType})`,
      mediaType === "text/plain" ? content.toString() : "Its content cannot be read here.",
    );
  }
  return facts;
}

/** Items that share a word with the question, then those under way, then the newest. */
async function itemsFor({ store, principal: { orgId, projectIds } }: Context, question: string): Promise<Fact[]> {
  const words = (question.match(/[\p{L}\p{N}]{3,}/gu) ?? [])
    .filter((word) => termsOf(word).length > 0)
    .slice(0, WORDS_SEARCHED);
  const filters = [...words.map((text) => ({ text })), { status: "in_progress" }, { status: "in_review" }, {}] as const;
  const found = new Map<string, WorkItem>();
  for (const filter of filters) {
    const limit = "text" in filter ? RECALLED : LISTED;
    for (const { item } of await store.read.items.list({ orgId, projectIds, ...filter }, { limit }))
      found.set(item.id, item);
  }
  return [...found.values()].map((item) => ({
    section: "Work items",
    text: itemLine(item),
    projectId: item.projectId,
    label: item.label,
  }));
}

async function knownIn({ audience, conversation, message }: Turn, projectId: string, text: string): Promise<Fact[]> {
  const scope = { orgId: conversation.orgId, projectId };
  const facts: Fact[] = [];
  for (const entry of await recallFor(audience, { ...scope, text, limit: RECALLED }))
    facts.push({ section: "Memory", text: excerpt(entry.text, DETAIL_CHARS / RECALLED), projectId });
  for (const { behavior } of await searchBehaviors(audience, scope, text, RECALLED)) {
    const { content } = await versionOf(
      audience.store.read.behaviors,
      behavior.id,
      behavior.approvedVersion ?? behavior.version,
    );
    facts.push({
      section: "Behaviors",
      text: `${behavior.name}: ${oneLine(content.instruction, 2 * LINE_CHARS)}`,
      projectId,
      label: message.label,
    });
  }
  if (!/\bagents?\b/i.test(text)) return facts;
  const agents = (await listAgents(audience, projectId)).filter(
    ({ visibility }) => visibility !== "private" || conversation.kind === "global",
  );
  for (const { name, status, description } of agents.slice(0, LISTED))
    facts.push({
      section: "Agents",
      text: `${name} (${status}): ${oneLine(description, LINE_CHARS)}`,
      projectId,
      label: message.label,
    });
  return facts;
}

/** Every read is made as the conversation's audience, so nothing is filtered afterwards. The most useful come first. */
export async function factsFor(turn: Turn, question: string, around: Surroundings): Promise<Fact[]> {
  const { audience } = turn;
  const { store, principal } = audience;
  const query = { orgId: principal.orgId, projectIds: principal.projectIds, limit: LISTED };
  const waiting = (await store.read.openInbox(principal.orgId)).filter((entry) => canSee(principal, entry));
  const facts = await inQuestion(audience, question, around);
  for (const { id, runId, reason, projectId } of waiting.slice(0, LISTED))
    facts.push({
      section: "Waiting for a person",
      text: `${id} of ${runId}: ${oneLine(reason, LINE_CHARS)}`,
      projectId,
    });
  facts.push(...(await itemsFor(audience, question)));
  for (const run of await store.read.runs(query))
    facts.push({ section: "Runs", text: runLine(run), projectId: run.projectId });
  for (const { id, status, summary, projectId } of await store.read.plans(query))
    facts.push({ section: "Plans", text: `${id} (${status}): ${oneLine(summary, LINE_CHARS)}`, projectId });
  for (const { id } of await store.read.items.projects({ ...query, archived: false, limit: PROJECTS_SEARCHED }))
    facts.push(...(await knownIn(turn, id, question)));
  return facts;
}
