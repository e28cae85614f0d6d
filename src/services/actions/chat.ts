import { z } from "zod";
import { CONVERSATION_KINDS, MAX_GROUP_SIZE, MAX_MESSAGE_CHARS } from "../../domain/chat.ts";
import { changeRoster, listConversations, openConversation } from "../chat/conversations.ts";
import { action } from "./action.ts";
import { limit, name } from "./inputs.ts";

export { attachmentActions } from "./attachments.ts";

const MAX_ATTACHMENTS = 10;
const MAX_PAGE = 500;

const id = name.describe("The conversation's id");
const text = z
  .string()
  .trim()
  .min(1, "must not be empty")
  .max(MAX_MESSAGE_CHARS, `must be at most ${MAX_MESSAGE_CHARS} characters`)
  .describe("The message");
const kind = z.enum(CONVERSATION_KINDS).optional().describe("The kind of conversation");
const seq = z.int().min(0);
const roster = {
  members: z.array(name).max(MAX_GROUP_SIZE).optional().describe("People of the group"),
  agents: z.array(name).max(MAX_GROUP_SIZE).optional().describe("Agents that the group may set to work"),
};

export const chatActions = {
  send: action({
    summary: "Send a message, and give Reeve's replies",
    input: {
      text: text.optional(),
      id: id.optional().describe("The conversation; unset, your global chat"),
      attachments: z.array(name).max(MAX_ATTACHMENTS).optional().describe("Ids of attachments in this conversation"),
      choice: name.optional().describe("In place of a text, one of the choices that Reeve offered"),
      project: name.optional().describe("In global chat, the project that it is about"),
    },
    scope: "work",
    positional: ["text"],
    handle: async (context, input) => (await import("../chat/send.ts")).sendMessage(context, input),
  }),

  decide: action({
    summary: "Approve or decline an action that chat proposed",
    input: {
      id: name.describe("The approval's id"),
      decision: z.enum(["approve", "decline"]).describe("Whether to carry it out"),
    },
    scope: "decide",
    secret: true,
    positional: ["id", "decision"],
    handle: async (context, input) =>
      (await import("../chat/govern.ts")).decideApproval(context, input.id, input.decision),
  }),

  open: action({
    summary: "Find or create a conversation; by default, your global chat",
    input: {
      kind,
      project: name.optional().describe("The project of a project's or a group's conversation"),
      item: name.optional().describe("The work item whose thread it is"),
      run: name.optional().describe("The run whose thread it is"),
      title: name.optional().describe("The group's title"),
      ...roster,
    },
    scope: "work",
    positional: ["kind"],
    handle: openConversation,
  }),

  list: action({
    summary: "List the conversations that you may read",
    input: { kind, project: name.optional().describe("Only this project's, and your global chat"), limit },
    scope: "read",
    handle: listConversations,
  }),

  messages: action({
    summary: "List a conversation's latest messages, oldest first, with their cards as they are now",
    input: {
      id,
      after: seq.optional().describe("Those that follow this sequence number"),
      before: seq.optional().describe("Those before this sequence number"),
      limit: z.int().min(1).max(MAX_PAGE).default(100).describe("How many to list"),
    },
    scope: "read",
    positional: ["id"],
    handle: async (context, input) => (await import("../chat/messages.ts")).listMessages(context, input),
  }),

  watch: action({
    summary: "Follow a conversation, with answers as they are written",
    input: { id, after: seq.default(0).describe("Only what follows this sequence number") },
    scope: "read",
    positional: ["id"],
    handle: async (context, input) =>
      (await import("../chat/messages.ts")).watchConversation(context, input.id, input.after),
  }),

  join: action({
    summary: "Add people or agents to a group",
    input: { id, ...roster },
    scope: "work",
    positional: ["id"],
    handle: (context, input) => changeRoster(context, input.id, "join", input),
  }),

  leave: action({
    summary: "Leave a group, or take people or agents out of it",
    input: { id, ...roster },
    scope: "work",
    positional: ["id"],
    handle: (context, input) => changeRoster(context, input.id, "leave", input),
  }),

  route: action({
    summary: "Say how a message would be read, best first, without acting on it",
    input: { text },
    scope: "read",
    positional: ["text"],
    handle: async (_, input) => (await import("../../knowledge/chat/router.ts")).routeMessage(input.text),
  }),
};
