import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import { RESOLUTIONS } from "../../domain/inbox.ts";
import { jsonValue } from "../../domain/parse.ts";
import { loadRun } from "../../engine/journal.ts";
import { decideEntry, entryView, requireEntry } from "../inbox.ts";
import { action } from "./action.ts";
import { limit, name, text } from "./inputs.ts";

const id = name.describe("The entry's id");

export const inboxActions = {
  list: action({
    summary: "List what waits for a person, oldest first",
    input: {
      run: name.optional().describe("Only this run's"),
      after: name.optional().describe("The last id of the page before"),
      limit: limit.describe("How many to list"),
    },
    scope: "read",
    async handle({ store, principal }, { run, ...page }) {
      const { orgId, projectIds } = principal;
      if (page.after !== undefined) await requireEntry(store.read, principal, page.after);
      const open = await store.read.openInbox(orgId, run, { ...page, projectIds });
      return Promise.all(open.map((entry) => entryView(store.read, entry)));
    },
  }),

  show: action({
    summary: "Show an entry, with any late word on a call in doubt",
    input: { id },
    scope: "read",
    positional: ["id"],
    async handle({ store, principal }, input) {
      const entry = await requireEntry(store.read, principal, input.id);
      const evidence =
        entry.kind === "in_doubt"
          ? (await loadRun(store.read, entry.runId)).calls.get(entry.call.id)?.evidence
          : undefined;
      return { ...(await entryView(store.read, entry)), evidence };
    },
  }),

  approve: action({
    summary: "Allow one call",
    input: { id, amend: z.boolean().optional().describe("Also add it to the grant, for the rest of this run") },
    scope: "decide",
    positional: ["id"],
    handle: (context, input) =>
      decideEntry(context, input.id, (entry) => {
        const amendment = input.amend && "amendment" in entry ? entry.amendment : undefined;
        if (input.amend && !amendment)
          throw new ReeveError("invalid", `${entry.id} can be allowed only once, not added to the grant.`);
        return { verb: "approve", amendment };
      }),
  }),

  deny: action({
    summary: "Refuse a call; the agent reads the reason",
    input: { id, reason: text.optional().describe("Why, for the agent to read") },
    scope: "decide",
    positional: ["id", "reason"],
    handle: (context, input) =>
      decideEntry(context, input.id, () => ({
        verb: "deny",
        reason: input.reason && context.redactor.text(input.reason),
      })),
  }),

  answer: action({
    summary: "Answer an agent's question",
    input: { id, text: text.describe("Your answer") },
    scope: "decide",
    positional: ["id", "text"],
    handle: (context, input) =>
      decideEntry(context, input.id, () => ({
        verb: "answer",
        text: context.redactor.text(input.text),
        trust: context.principal.trust,
      })),
  }),

  resolve: action({
    summary: "Settle a call in doubt: it happened, run it again, or give up",
    input: {
      id,
      outcome: z.enum(RESOLUTIONS).describe("What became of the call, or what to do about it"),
      output: jsonValue.optional().describe("What it returned, as JSON, if it happened"),
    },
    scope: "decide",
    positional: ["id", "outcome"],
    handle: (context, { id: entry, outcome, output }) =>
      decideEntry(context, entry, () => ({
        verb: "resolve",
        outcome,
        output: output && context.redactor.json(output),
      })),
  }),
};
