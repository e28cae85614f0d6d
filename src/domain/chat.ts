import type { Usage } from "./budget.ts";
import type { ErrorCode } from "./errors.ts";
import type { LiveNote, Recorded } from "./events.ts";
import type { ExecutionControl } from "./execution-control.ts";
import type { InboxRequest } from "./inbox.ts";
import type { ItemView } from "./items.ts";
import type { JsonObject } from "./json.ts";
import type { Risk } from "./policy.ts";
import type { ActionScope } from "./request.ts";
import type { Label } from "./trust.ts";
import type { PlanView, RunSummary } from "./views.ts";

export const CONVERSATION_KINDS = ["global", "project", "group", "work_item", "run"] as const;
export type ConversationKind = (typeof CONVERSATION_KINDS)[number];

export const MAX_MESSAGE_CHARS = 20_000;
export const MAX_ATTACHMENT_BYTES = 5 * 1024 * 1024;
export const MAX_GROUP_SIZE = 100;

export interface Conversation {
  id: string;
  orgId: string;
  kind: ConversationKind;
  /** Null only for a global chat. Every other kind is about one project, which all its readers can see. */
  projectId: string | null;
  /** The item or run of a thread. */
  subjectId?: string;
  title: string;
  /** A global chat's one person, or a group's people. The other kinds are open to their project. */
  members: string[];
  /** The agents that a group may set to work. */
  agents: string[];
  createdBy: string;
  createdAt: number;
  updatedAt: number;
}

/** `seq` is where its journal stands: watch after it to hear only what is new. */
export type ConversationView = Conversation & { seq: number };

export interface Attachment {
  id: string;
  orgId: string;
  projectId: string | null;
  itemId?: string;
  conversationId?: string;
  name: string;
  /** From its bytes, never from its name. */
  mediaType: string;
  image: boolean;
  bytes: number;
  sha256: string;
  createdBy: string;
  createdAt: number;
}

/** One answer to a clarifying question. Picking it sends `text`. */
export interface Choice {
  id: string;
  label: string;
  text: string;
  projectId?: string;
}

/** One exact action that waits for a person. */
export interface ChatApproval {
  id: string;
  orgId: string;
  conversationId: string;
  /** The message that asked for it. */
  messageId: string;
  projectId: string | null;
  summary: string;
  /** What was asked for, which is validated again when it is approved. */
  request: JsonObject;
  action: string;
  input: JsonObject;
  /** Of the action, its input and the version of its target. The approval holds for nothing else. */
  fingerprint: string;
  /** What an approver needs, beside `decide`. */
  scope: ActionScope;
  risk: Risk;
  /** The standing rules that matched. */
  rules: string[];
  status: "pending" | "approved" | "declined";
  requestedBy: string;
  decidedBy?: string;
  createdAt: number;
}

/** All that a message stores of its card. The rest is looked up for each reader. */
export interface CardLink {
  kind: "work_item" | "run" | "plan";
  id: string;
}

export interface StoredMessage {
  id: string;
  conversationId: string;
  /** Its place in the conversation's journal. */
  seq: number;
  author: "person" | "reeve";
  /** The person who wrote it, or whom it answers. */
  by: string;
  at: number;
  text: string;
  label: Label;
  /** The projects that it draws on. A reader who cannot see them all is not shown it. */
  projectIds: string[];
  replyTo?: string;
  attachmentIds?: string[];
  card?: CardLink;
  choices?: Choice[];
  approvalId?: string;
  /** Set when what was asked for was refused, or failed. */
  error?: ErrorCode;
  model?: string;
  usage?: Usage;
}

export type Card =
  | { card_kind: "work_item"; item: ItemView; control: ExecutionControl }
  | { card_kind: "run"; run: RunSummary; control: ExecutionControl }
  | { card_kind: "plan"; plan: PlanView }
  | { card_kind: "recovery"; run: RunSummary; control: ExecutionControl; reason: string; waitingFor: InboxRequest[] };

export type StructuredPayload = (Card | { card_kind?: undefined }) & {
  choices?: Choice[];
  approval?: Omit<ChatApproval, "request"> & { canDecide: boolean };
  /** The message or its card is about something that is gone, or that the reader may not see. */
  withheld?: true;
};

export interface ChatMessage
  extends Omit<StoredMessage, "label" | "projectIds" | "attachmentIds" | "card" | "choices" | "approvalId"> {
  attachments: Attachment[];
  structured_payload: StructuredPayload;
}

/** What `chat.send` returns. */
export interface Exchange {
  conversationId: string;
  message: ChatMessage;
  replies: ChatMessage[];
}

/** What `chat.decide` returns. */
export interface Decided {
  approval: ChatApproval;
  replies: ChatMessage[];
  /** What the action returned, such as an invite with its secret. It is stored in no conversation. */
  result?: unknown;
}

/** A conversation's journal. It holds each message's hash and not its words, since auditors read journals. */
export type ChatEvent = { by: string } & (
  | { type: "chat:open"; kind: ConversationKind }
  | { type: "chat:members"; members: string[]; agents: string[] }
  | { type: "chat:message"; message: string; hash: string; model?: string; usage?: Usage }
);

/** What `chat.watch` yields. A text note's `thread` is the id that the answer will have. */
export type ChatUpdate =
  | Recorded<{ type: "chat:message"; message: ChatMessage } | Exclude<ChatEvent, { type: "chat:message" }>>
  | { note: LiveNote };

/** The governed-chat audit record: one for each attempt, whatever came of it. */
export interface ChatAuditEvent {
  type: "chat:perform" | "chat:propose" | "chat:approve" | "chat:decline" | "chat:refused";
  by: string;
  surface: string;
  conversation: string;
  message: string;
  operation: string;
  action?: string;
  fingerprint?: string;
  approval?: string;
  rules?: string[];
  code?: ErrorCode;
  content: string;
}
