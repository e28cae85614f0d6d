import type { Attachment, ChatApproval, Conversation, ConversationKind, StoredMessage } from "../chat.ts";

interface ConversationQuery {
  orgId: string;
  personId: string;
  /** Unset, every project. Global chats belong to none. */
  projectIds?: readonly string[];
  kind?: ConversationKind;
  limit: number;
}

export interface ChatReads {
  conversation(id: string): Promise<Conversation | undefined>;
  /** Those that the person may read, the latest spoken in first. */
  conversations(query: ConversationQuery): Promise<Conversation[]>;
  message(id: string): Promise<StoredMessage | undefined>;
  /** Oldest first: those that follow `after`, or without it the latest, or the latest before `before`. */
  messages(conversationId: string, page: { after?: number; before?: number; limit: number }): Promise<StoredMessage[]>;
  approval(id: string): Promise<ChatApproval | undefined>;
  attachment(id: string): Promise<Attachment | undefined>;
  attachmentContent(id: string): Promise<Uint8Array | undefined>;
  /** Newest first. `holder` is the id of an item, a project or a conversation. */
  attachments(orgId: string, holder: string, limit: number): Promise<Attachment[]>;
}

export interface ChatStore extends ChatReads {
  saveConversation(conversation: Conversation): Promise<void>;
  addMessage(conversation: Conversation, message: StoredMessage): Promise<void>;
  addApproval(approval: ChatApproval): Promise<void>;
  /** Says whether it was still pending. */
  decideApproval(approval: ChatApproval): Promise<boolean>;
  addAttachment(attachment: Attachment, holder: string, content: Uint8Array): Promise<void>;
  removeAttachment(id: string): Promise<void>;
}
