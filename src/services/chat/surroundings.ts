import type { CardLink } from "../../domain/chat.ts";
import { findItem } from "../items/records.ts";
import type { Turn } from "./command.ts";
import { ITEM_ID, type Surroundings } from "./read/words.ts";

const MAX_IDS = 10;
const MAX_PROJECTS = 1000;
const LOOK_BACK_MESSAGES = 20;

export async function surroundingsOf({ audience, conversation, message }: Turn): Promise<Surroundings> {
  const { store, principal } = audience;
  const { orgId, projectIds } = principal;
  const earlier = await store.read.chat.messages(conversation.id, { before: message.seq, limit: LOOK_BACK_MESSAGES });
  const links: CardLink[] = [];
  for (const { card } of earlier) {
    if (card) links.push(card);
    const run = card?.kind === "run" ? (await store.read.run(card.id))?.summary : undefined;
    if (run?.runType === "plan_only" && run.planId) links.push({ kind: "plan", id: run.planId });
  }
  const focus: Surroundings["focus"] = Object.fromEntries(links.map(({ kind, id }) => [kind, id]));
  if (conversation.kind === "work_item" || conversation.kind === "run")
    focus[conversation.kind] = conversation.subjectId;

  const ids = [...new Set(message.text.toUpperCase().match(ITEM_ID))].slice(0, MAX_IDS);
  const items = await Promise.all(ids.map((id) => findItem(store.read, principal, id)));
  const projects = await store.read.items.projects({ orgId, projectIds, archived: false, limit: MAX_PROJECTS });
  return {
    focus,
    latest: links.at(-1)?.kind,
    items: items.flatMap((item) => item?.id ?? []),
    projects: projects.flatMap(({ name, key }) => [name.toLowerCase(), key.toLowerCase()]),
    attachmentIds: message.attachmentIds ?? [],
  };
}
