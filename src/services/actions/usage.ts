import { z } from "zod";
import { reportUsage } from "../usage.ts";
import { action } from "./action.ts";
import { listInputs, listQuery, name } from "./inputs.ts";

const MAX_DAYS = 366;

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

export const usageActions = {
  report: action({
    summary: "Add up the cost, tokens and runs of recent days, by day, project and status",
    input: {
      days: z.int().min(1).max(MAX_DAYS).default(30).describe("How many days, today included"),
      project: listInputs.project,
      timezone: name
        .refine(isTimeZone, "must be a time zone such as Europe/Paris or UTC")
        .optional()
        .describe("Where days begin and end, in place of this machine's"),
    },
    scope: "read",
    async handle(context, { project, ...period }) {
      const { projectIds } = await listQuery(context, { project, limit: 1 });
      return reportUsage(context, { ...period, projectIds });
    },
  }),
};
