import { z } from "zod";
import { action } from "./action.ts";
import { name } from "./inputs.ts";

const MAX_ISSUES = 10_000;

const repository = name.optional().describe("OWNER/NAME on GitHub, in place of the project's git remote");

export const pullRequestInputs = {
  repository,
  base: name.optional().describe("The branch that the pull request goes into"),
};

export const githubActions = {
  import: action({
    summary: "Import a GitHub repository's issues as work items, or bring them up to date",
    input: {
      repository,
      project: name.optional().describe("The project to import into, in place of the workspace's"),
      state: z.enum(["open", "closed", "all"]).default("open").describe("Which issues"),
      labels: z.array(name).max(50).optional().describe("Only those with all of these labels"),
      assignee: name.optional().describe("Only those of this GitHub user; or none, or * for anyone"),
      milestone: name.optional().describe("Only those in the milestone with this title; or none, or * for any"),
      since: z
        .string()
        .refine(
          (text) => z.union([z.iso.date(), z.iso.datetime({ offset: true })]).safeParse(text).success,
          "must be a date or a time, such as 2026-03-01 or 2026-03-01T09:00:00Z",
        )
        .optional()
        .describe("Only those that changed since this date or time"),
      limit: z.int().min(1).max(MAX_ISSUES).default(1000).describe("How many to import, newest first"),
      comments: z.boolean().optional().describe("Also their comments, at one request for each issue that has any"),
      overwrite: z.boolean().optional().describe("Let GitHub's text replace edits made in Reeve"),
      dryRun: z.boolean().optional().describe("Say what would happen, and change nothing"),
    },
    scope: "work",
    positional: ["repository"],
    handle: async (context, input) => (await import("../github/issues.ts")).importIssues(context, input),
  }),

  preview: action({
    summary: "Show where a run's pull request would go, and push nothing",
    input: {
      run: name.describe("The run's id"),
      ...pullRequestInputs,
      branch: name.optional().describe("The new branch's name"),
    },
    scope: "read",
    positional: ["run"],
    handle: async (context, { run, ...asked }) =>
      (await import("../github/target.ts")).previewPullRequest(context, run, asked),
  }),
};
