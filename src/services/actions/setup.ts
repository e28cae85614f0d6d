import { z } from "zod";
import { PROVIDERS } from "../../domain/ports/setup.ts";
import { connectModel, prepareTour, setupStatus } from "../setup.ts";
import { action } from "./action.ts";
import { name } from "./inputs.ts";

export const setupActions = {
  status: action({
    summary: "Say which model is connected, and whether the tour's project exists",
    input: {},
    scope: "read",
    handle: setupStatus,
  }),

  connect: action({
    summary: "Test a model with one request, then keep it in your config as the default",
    input: {
      provider: z.enum(PROVIDERS).describe("compatible is any server with OpenAI's chat API"),
      model: name.describe("The provider's name for the model"),
      url: name
        .refine((given) => /^https?:\/\//i.test(given) && URL.canParse(given), "must be an http or https URL")
        .optional()
        .describe("In place of the provider's own address"),
      key: name.optional().describe("Kept in a file that only you can read"),
    },
    scope: "admin",
    local: true,
    positional: ["provider", "model"],
    handle: connectModel,
  }),

  tour: action({
    summary: "Add a sample project with a scripted model, to try the console with no key",
    input: {},
    scope: "admin",
    local: true,
    handle: prepareTour,
  }),
};
