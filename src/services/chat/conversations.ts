import { unknownAgent } from "../../domain/agents.ts";
import {
  type ChatEvent,
  type Conversation,
  type ConversationKind,
  type ConversationView,
  MAX_GROUP_SIZE,
} from "../../domain/chat.ts";
import { ReeveError } from "../../domain/errors.ts";
import { fingerprint } from "../../domain/json.ts";
import type { StoreReads, Transaction } from "../../domain/ports/store.ts";
import type { Source } from "../../domain/ports/workspace.ts";
import type { Principal } from "../../domain/request.ts";
import { oneLine } from "../../domain/text.ts";
import { appendTo } from "../../engine/journal.ts";
import { canRead } from "../../policy/chat-permissions.ts";
import { usableAgents } from "../agents/usable.ts";
import type { Context } from "../context.ts";
import { loadItem } from "../items/records.ts";
import { ensureProject, projectRefFor } from "../project.ts";
import { requireRun } from "../run-view.ts";
import { peopleNamed } from "./people.ts";

const MAX_TITLE_CHARS = 100;
const MAX_GROUPS_SEARCHED = 1000;

export interface Roster {
  members?: string[];
  agents?: string[];
}

export interface Opening extends Roster {
  kind?: ConversationKind;
  project?: string;
  item?: string;
  run?: string;
  title?: string;
}

export async function requireConversation(reads: StoreReads, principal: Principal, id: string): Promise<Conversation> {
  const conversation = await reads.chat.conversation(id);
  if (conversation && canRead(principal, conversation)) return conversation;
  throw new ReeveError("not_found", `There is no conversation "${id}".`);
}

/** Returns the event's sequence number. */
export async function recordIn(
  tx: Transaction,
  { id, orgId, projectId }: Conversation,
  event: ChatEvent,
  at: number,
): Promise<number> {
  return (await appendTo(tx, id, { orgId, projectId: projectId ?? "" }, [{ at, event }])).seq;
}

export async function listConversations(
  context: Context,
  { project, ...query }: { project?: string; kind?: ConversationKind; limit: number },
): Promise<ConversationView[]> {
  const { store, principal } = context;
  const projectIds = project === undefined ? principal.projectIds : [(await projectRefFor(context, project)).id];
  const found = await store.read.chat.conversations({
    ...query,
    orgId: principal.orgId,
    personId: principal.id,
    projectIds,
  });
  return Promise.all(found.map((conversation) => withSeq(store.read, conversation)));
}

async function withSeq(reads: StoreReads, conversation: Conversation): Promise<ConversationView> {
  return { ...conversation, seq: (await reads.head(conversation.id))?.seq ?? 0 };
}

function kindOf({ kind, project, item, run, title, members, agents }: Opening): ConversationKind {
  const implied = Object.entries({ work_item: item, run, group: title ?? members ?? agents })
    .filter(([, given]) => given !== undefined)
    .map(([name]) => name as ConversationKind);
  const chosen = kind ?? implied[0] ?? (project === undefined ? "global" : "project");
  if (implied.some((other) => other !== chosen) || (chosen === "global" && project !== undefined))
    throw new ReeveError("invalid", "Open one conversation: a project's, an item's, a run's, or a group with a title.");
  return chosen;
}

function needed(value: string | undefined, what: string): string {
  if (value === undefined) throw new ReeveError("invalid", `Give ${what}.`);
  return value;
}

async function placeOf(
  context: Context,
  kind: ConversationKind,
  opening: Opening,
): Promise<{ project?: { id: string; source?: Source }; subjectId?: string; title?: string }> {
  if (kind === "global") return { title: "Global" };
  if (kind === "work_item") {
    const item = await loadItem(context.store.read, context.principal, needed(opening.item, "the thread's item"));
    return { project: { id: item.projectId }, subjectId: item.id, title: `${item.id} ${item.title}` };
  }
  if (kind === "run") {
    const { summary } = await requireRun(context, needed(opening.run, "the thread's run"));
    return { project: { id: summary.projectId }, subjectId: summary.id, title: summary.task };
  }
  const title = kind === "group" ? context.redactor.text(needed(opening.title, "the group a title")) : undefined;
  return { project: await projectRefFor(context, opening.project), title };
}

/** Private agents are left out: the rest of the group may not know of them. */
async function requireAgents(context: Context, projectId: string, names: readonly string[] = []): Promise<void> {
  if (names.length === 0) return;
  const usable = await usableAgents(context, { orgId: context.principal.orgId, projectId, principalId: "" });
  const unknown = names.find((name) => !usable.some((agent) => agent.name === name));
  if (unknown) throw new ReeveError("not_found", `In this project ${unknownAgent(unknown, usable)}.`);
}

function joined(current: readonly string[], added: readonly string[] = []): string[] {
  const all = [...new Set([...current, ...added])];
  if (all.length <= MAX_GROUP_SIZE) return all;
  throw new ReeveError("invalid", `A group has at most ${MAX_GROUP_SIZE} people, and as many agents.`);
}

export async function openConversation(context: Context, opening: Opening): Promise<ConversationView> {
  const { committer, clock, principal, store } = context;
  const { orgId, id: by } = principal;
  const kind = kindOf(opening);
  const { project, subjectId, title: wanted } = await placeOf(context, kind, opening);
  const title = wanted && oneLine(wanted, MAX_TITLE_CHARS);
  const id =
    kind === "group"
      ? context.newId("chat")
      : `chat_${fingerprint([orgId, kind, subjectId ?? project?.id ?? by]).slice(0, 20)}`;
  const find = async ({ chat }: StoreReads): Promise<Conversation | undefined> => {
    if (kind !== "group") return chat.conversation(id);
    const groups = await chat.conversations({ orgId, personId: by, kind, limit: MAX_GROUPS_SEARCHED });
    return groups.find((group) => group.title === title && group.projectId === project?.id);
  };
  const found = await find(store.read);
  if (found && (opening.members || opening.agents)) return changeRoster(context, found.id, "join", opening);
  if (found) return withSeq(store.read, found);
  if (project) await requireAgents(context, project.id, opening.agents);
  const members = project ? await peopleNamed(context, project.id, opening.members ?? []) : [];

  const create = async (tx: Transaction): Promise<ConversationView> => {
    const raced = await find(tx);
    if (raced) return withSeq(tx, raced);
    const at = clock.now();
    const stored = project && (await ensureProject(tx, orgId, project, at));
    const conversation: Conversation = {
      id,
      orgId,
      kind,
      projectId: project?.id ?? null,
      subjectId,
      title: title ?? stored?.name ?? kind,
      members: kind === "global" || kind === "group" ? joined([by], members) : [],
      agents: joined([], opening.agents),
      createdBy: by,
      createdAt: at,
      updatedAt: at,
    };
    await tx.chat.saveConversation(conversation);
    return { ...conversation, seq: await recordIn(tx, conversation, { type: "chat:open", kind, by }, at) };
  };
  return committer.commit(create, { flush: true });
}

/** Anyone in a group may bring people in, or leave. Its agents, and who else must go, are for its maker or an admin. */
export async function changeRoster(
  context: Context,
  id: string,
  change: "join" | "leave",
  roster: Roster,
): Promise<ConversationView> {
  const { committer, clock, principal, store } = context;
  const { kind, projectId, createdBy } = await requireConversation(store.read, principal, id);
  if (kind !== "group" || projectId === null)
    throw new ReeveError("invalid", "Only a group has people and agents of its own.");
  const { agents = [] } = roster;
  const isEmpty = agents.length + (roster.members?.length ?? 0) === 0;
  if (isEmpty && change === "join") throw new ReeveError("invalid", "Name the people or the agents to add.");
  const named = isEmpty ? [principal.id] : (roster.members ?? []);
  const people = change === "join" ? await peopleNamed(context, projectId, named) : named;
  const governs = agents.length > 0 || (change === "leave" && people.some((person) => person !== principal.id));
  if (governs && createdBy !== principal.id && !principal.scopes.includes("admin"))
    throw new ReeveError("denied", "Only the group's maker or an admin may change its agents or remove someone else.");
  if (change === "join") await requireAgents(context, projectId, agents);

  const changed = (current: string[], given: string[]): string[] => {
    if (change === "join") return joined(current, given);
    const absent = given.find((name) => !current.includes(name));
    if (absent) throw new ReeveError("not_found", `"${absent}" is not in this group.`);
    return current.filter((name) => !given.includes(name));
  };
  const save = async (tx: Transaction): Promise<ConversationView> => {
    const before = await requireConversation(tx, principal, id);
    const now = { members: changed(before.members, people), agents: changed(before.agents, agents) };
    const after = { ...before, ...now };
    await tx.chat.saveConversation(after);
    return {
      ...after,
      seq: await recordIn(tx, after, { type: "chat:members", ...now, by: principal.id }, clock.now()),
    };
  };
  const view = await committer.commit(save, { flush: true });
  context.bus.moved(id, view.seq);
  return view;
}
