import { canSee } from "../../domain/access.ts";
import type {
  ChatApproval,
  ChatEvent,
  ChatMessage,
  ChatUpdate,
  StoredMessage,
  StructuredPayload,
} from "../../domain/chat.ts";
import { present } from "../../domain/errors.ts";
import { sha256 } from "../../domain/json.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import type { Principal } from "../../domain/request.ts";
import { canRead } from "../../policy/chat-permissions.ts";
import type { Context } from "../context.ts";
import { watchStream } from "../watch.ts";
import { cardFor } from "./cards.ts";
import { recordIn, requireConversation } from "./conversations.ts";

const WITHHELD = "This is about a project that you may not see.";

export type NewMessage = Omit<StoredMessage, "seq" | "at" | "by">;

/** Stores a message, with the approval that it asks for, and wakes the conversation's watchers. */
export async function post(context: Context, draft: NewMessage, approval?: ChatApproval): Promise<StoredMessage> {
  const { committer, clock, principal, redactor, bus } = context;
  const text = redactor.text(draft.text);
  const { id, model, usage } = draft;
  const save = async (tx: Transaction): Promise<StoredMessage> => {
    const at = clock.now();
    const conversation = present(await tx.chat.conversation(draft.conversationId), "the conversation");
    const event: ChatEvent = {
      type: "chat:message",
      message: id,
      hash: sha256(`${id}\n${text}`),
      by: principal.id,
      model,
      usage,
    };
    const message = { ...draft, text, at, by: principal.id, seq: await recordIn(tx, conversation, event, at) };
    await tx.chat.addMessage(conversation, message);
    if (approval) await tx.chat.addApproval(approval);
    return message;
  };
  const message = await committer.commit(save, { flush: true });
  bus.moved(message.conversationId, message.seq);
  return message;
}

export function isShownTo(principal: Principal, { projectIds }: StoredMessage): boolean {
  return projectIds.every((projectId) => canSee(principal, { orgId: principal.orgId, projectId }));
}

async function approvalFor({ store, principal }: Context, id: string): Promise<StructuredPayload["approval"]> {
  const { request: _, ...approval } = present(await store.read.chat.approval(id), "the message's approval");
  const hasScopes = principal.scopes.includes("decide") && principal.scopes.includes(approval.scope);
  return { ...approval, canDecide: approval.status === "pending" && hasScopes };
}

export async function messageFor(context: Context, stored: StoredMessage): Promise<ChatMessage> {
  const { label: _, projectIds: __, attachmentIds = [], card: link, choices, approvalId, ...message } = stored;
  if (!isShownTo(context.principal, stored))
    return { ...message, text: WITHHELD, attachments: [], structured_payload: { withheld: true } };
  const attachments = await Promise.all(attachmentIds.map((id) => context.store.read.chat.attachment(id)));
  const card = link && (await cardFor(context, link));
  return {
    ...message,
    attachments: attachments.filter((attachment) => attachment !== undefined),
    structured_payload: {
      ...card,
      withheld: link && !card ? true : undefined,
      choices,
      approval: approvalId === undefined ? undefined : await approvalFor(context, approvalId),
    },
  };
}

export async function listMessages(
  context: Context,
  { id, ...page }: { id: string; after?: number; before?: number; limit: number },
): Promise<ChatMessage[]> {
  await requireConversation(context.store.read, context.principal, id);
  const messages = await context.store.read.chat.messages(id, page);
  return Promise.all(messages.map((message) => messageFor(context, message)));
}

/** Ends when the reader leaves, or is taken out of the group. */
export async function watchConversation(
  context: Context,
  id: string,
  after: number,
): Promise<AsyncGenerator<ChatUpdate>> {
  const { store, principal } = context;
  await requireConversation(store.read, principal, id);
  const source = watchStream<ChatEvent>(context, id, after);

  async function* updates(): AsyncGenerator<ChatUpdate> {
    for await (const update of source) {
      if ("note" in update) {
        yield update;
        continue;
      }
      const conversation = await store.read.chat.conversation(id);
      if (!conversation || !canRead(principal, conversation)) return;
      const { event } = update;
      if (event.type === "chat:message") {
        const message = await messageFor(context, present(await store.read.chat.message(event.message), "the message"));
        yield { ...update, event: { type: event.type, message } };
      } else yield { ...update, event };
    }
  }

  // The source must hear of it first, or `return` would wait behind a `next` on a quiet conversation.
  const generator = updates();
  const finish = generator.return.bind(generator);
  return Object.assign(generator, {
    return: (value: unknown) => source.return(undefined).then(() => finish(value)),
  });
}
