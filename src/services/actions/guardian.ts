import { z } from "zod";
import { CHANNELS } from "../../domain/events.ts";
import { action } from "./action.ts";

const MAX_ASSESSED_CHARS = 16_000_000;

export const guardianActions = {
  assess: action({
    summary: "Score a text for attempts to instruct or subvert an agent",
    input: {
      text: z.string().max(MAX_ASSESSED_CHARS).describe("The text to score"),
      channel: z.enum(CHANNELS).default("external_content").describe("Where the text came from"),
    },
    scope: "read",
    positional: ["text"],
    handle: ({ guardian, user, redactor }, { text, channel }) =>
      guardian.assess(redactor.text(text), channel, user.guardian?.model),
  }),
};
