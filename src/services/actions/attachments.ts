import { z } from "zod";
import { MAX_ATTACHMENT_BYTES } from "../../domain/chat.ts";
import { addAttachment, deleteAttachment, listAttachments, readAttachment } from "../attachments.ts";
import { action } from "./action.ts";
import { limit, name } from "./inputs.ts";

const MAX_NAME_CHARS = 255;
const MEGABYTES = MAX_ATTACHMENT_BYTES / 1024 ** 2;

const id = name.describe("The attachment's id");
const holder = {
  item: name.optional().describe("The work item that it is on"),
  project: name.optional().describe("The project that it is on"),
  conversation: name.optional().describe("The conversation that it is in"),
};

export const attachmentActions = {
  add: action({
    summary: `Attach a file or an image, of up to ${MEGABYTES} MB, to an item, a project or a conversation`,
    input: {
      file: name.optional().describe("A file on this machine"),
      base64: z
        .string()
        .max(4 * Math.ceil(MAX_ATTACHMENT_BYTES / 3), { error: `must hold at most ${MEGABYTES} MB`, abort: true })
        .refine((given) => Buffer.from(given, "base64").toString("base64") === given, "must be padded Base64")
        .optional()
        .describe("The content, in place of a file"),
      from: name.optional().describe("Another attachment to copy, in place of a file"),
      name: name
        .max(MAX_NAME_CHARS)
        .refine((given) => !/[/\\\p{Cc}\p{Bidi_Control}]/u.test(given), "must be a file's name, with no folder")
        .optional()
        .describe("Its name, if not the file's"),
      ...holder,
    },
    scope: "work",
    local: ["file"],
    positional: ["file"],
    handle: addAttachment,
  }),

  list: action({
    summary: "List the attachments of an item, a project or a conversation",
    input: { ...holder, limit },
    scope: "read",
    handle: listAttachments,
  }),

  read: action({
    summary: "Give an attachment's content",
    input: { id },
    scope: "read",
    positional: ["id"],
    async handle(context, input) {
      const { name, mediaType, content } = await readAttachment(context, input.id);
      return { name, mediaType, base64: content.toString("base64") };
    },
  }),

  delete: action({
    summary: "Erase an attachment",
    input: { id },
    scope: "work",
    positional: ["id"],
    handle: (context, input) => deleteAttachment(context, input.id),
  }),
};
