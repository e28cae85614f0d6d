import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import { action } from "./action.ts";
import { name } from "./inputs.ts";

export const operationActions = {
  backup: action({
    summary: "Write everything in the store to one file, while runs go on",
    input: {
      file: name.describe("A new file to write"),
      clearKey: z
        .boolean()
        .optional()
        .describe("With no REEVE_SECRET to seal it, include the signing key in the clear"),
    },
    scope: "admin",
    local: true,
    positional: ["file"],
    handle: async (context, { file, clearKey = false }) =>
      (await import("../backup.ts")).backUp(context, file, clearKey),
  }),

  restore: action({
    summary: "Load a backup into an empty store, on SQLite or Postgres",
    input: {
      file: name.describe("The backup"),
      newKey: z.boolean().optional().describe("Go on without the backup's signing key, whose secret is lost"),
    },
    // A refused change is put on the record, after which the store would not be empty. `local` keeps others out.
    scope: "read",
    local: true,
    positional: ["file"],
    handle: async (context, { file, newKey = false }) => (await import("../restore.ts")).restore(context, file, newKey),
  }),

  prune: action({
    summary: "Delete the large content and changed files of runs that ended long ago",
    input: {
      days: z
        .number()
        .min(0)
        .max(36_500)
        .optional()
        .describe("Runs that ended over this many days ago (retention.days)"),
      dryRun: z.boolean().optional().describe("Only say what would go"),
    },
    scope: "admin",
    local: true,
    async handle(context, { days = context.user.retention?.days, dryRun }) {
      if (days === undefined)
        throw new ReeveError("invalid", "Say how much to keep: give --days, or set retention.days in config.yaml.");
      return (await import("../retention.ts")).prune(context, { days, dryRun });
    },
  }),
};
