import type { StoredMessage } from "../../domain/chat.ts";
import { excerpt } from "../../domain/text.ts";
import { type Label, mergeLabels } from "../../domain/trust.ts";
import type { Services } from "../context.ts";

export const TRANSCRIPT_MESSAGES = 20;
const MAX_MESSAGE_CHARS = 1500;

export function transcriptOf(messages: readonly StoredMessage[]): { text: string; label: Label } | undefined {
  if (messages.length === 0) return undefined;
  // Later lines are indented, so that no message can pass for another speaker's.
  const line = ({ author, by, text }: StoredMessage): string =>
    `${author === "reeve" ? "Reeve" : by}: ${excerpt(text, MAX_MESSAGE_CHARS).replaceAll("\n", "\n  ")}`;
  return { text: messages.map(line).join("\n"), label: messages.map(({ label }) => label).reduce(mergeLabels) };
}

/**
 * The latest of a conversation, for the agents of a run that it started. The run's whole project can read what they
 * are told, so a global chat gives only its exchanges about that project alone, and without `projectId`, none.
 */
export async function conversationContext(
  { store }: Pick<Services, "store">,
  orgId: string,
  conversationId: string,
  projectId?: string,
): Promise<{ text: string; label: Label } | undefined> {
  const conversation = await store.read.chat.conversation(conversationId);
  if (conversation?.orgId !== orgId) return undefined;
  const messages = await store.read.chat.messages(conversationId, { limit: TRANSCRIPT_MESSAGES });
  if (conversation.kind !== "global") return transcriptOf(messages);
  const replies = messages.filter(
    ({ projectIds }) => projectIds.length > 0 && projectIds.every((id) => id === projectId),
  );
  const kept = new Set(replies.flatMap(({ id, replyTo }) => [id, replyTo]));
  return transcriptOf(messages.filter(({ id }) => kept.has(id)));
}
