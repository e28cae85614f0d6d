import type { ChatApproval, Choice, StoredMessage } from "../../domain/chat.ts";
import type { ReeveError } from "../../domain/errors.ts";
import type { Turn } from "./command.ts";
import { post } from "./messages.ts";
import { Unclear } from "./requests.ts";

export interface Reply
  extends Pick<StoredMessage, "text">,
    Partial<Pick<StoredMessage, "id" | "label" | "projectIds" | "card" | "error" | "model" | "usage">> {
  choices?: Omit<Choice, "id">[];
  approval?: ChatApproval;
}

export function refusalOf(error: ReeveError): Reply {
  if (error instanceof Unclear) return { text: error.message, choices: error.choices };
  return { text: error.message, error: error.code, card: error.runId ? { kind: "run", id: error.runId } : undefined };
}

export function postReply(
  { context, conversation, message }: Turn,
  { choices, approval, ...reply }: Reply,
): Promise<StoredMessage> {
  const { id = context.newId("message"), label = message.label, projectIds = [] } = reply;
  const stored = {
    ...reply,
    id,
    label,
    projectIds,
    conversationId: conversation.id,
    author: "reeve" as const,
    replyTo: message.id,
    choices: choices?.map((choice, index) => ({ id: `${id}.${index + 1}`, ...choice })),
    approvalId: approval?.id,
  };
  return post(context, stored, approval);
}
