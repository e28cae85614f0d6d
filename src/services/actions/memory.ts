import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import { MAX_DAYS_KEPT, MAX_ENTRY_CHARS, MEMORY_STATUSES, MEMORY_TYPES, PARTITIONS } from "../../domain/memory.ts";
import { eraseExpired, findEntries } from "../memory.ts";
import { addEntry, forgetEntries, releaseEntry, showEntry, showsSensitive } from "../memory-review.ts";
import { projectRefFor } from "../project.ts";
import { action } from "./action.ts";
import { limit, name, text } from "./inputs.ts";

const id = name.describe("The entry's id");
const project = name.optional().describe("The project, in place of the workspace's");
const partition = z.enum(PARTITIONS);

export const memoryActions = {
  add: action({
    summary: "Keep a fact for later runs",
    // Later runs trust it as this person's word.
    scope: "decide",
    positional: ["text"],
    input: {
      text: text.max(MAX_ENTRY_CHARS, `must be at most ${MAX_ENTRY_CHARS} characters`).describe("The fact"),
      partition: partition
        .default("internal")
        .describe("public is for the whole org, internal for this project, sensitive for people and no model"),
      expiresInDays: z.number().positive().max(MAX_DAYS_KEPT).optional().describe("Erase it after this many days"),
      source: name.optional().describe("Where it comes from, such as file:README.md, to be forgotten with that"),
      project,
    },
    async handle(context, { project, expiresInDays, ...given }) {
      if (given.partition === "public" && context.principal.projectIds)
        throw new ReeveError("denied", "A public entry reaches every project, and you have only some.");
      return addEntry(context, { ...given, expiresInDays, projectId: (await projectRefFor(context, project)).id });
    },
  }),

  list: action({
    summary: "List a project's entries, and the org's public ones",
    scope: "read",
    input: {
      status: z.enum(MEMORY_STATUSES).optional().describe("Only entries with this status"),
      type: z.enum(MEMORY_TYPES).optional().describe("Only entries of this type"),
      partition: partition.optional().describe("Only entries in this partition"),
      run: name.optional().describe("Only what this run kept"),
      project,
      limit,
    },
    async handle(context, { project, partition, run, ...filter }) {
      const { orgId } = context.principal;
      const projectId = (await projectRefFor(context, project)).id;
      const partitions = (partition ? [partition] : PARTITIONS).filter(
        (each) => each !== "sensitive" || showsSensitive(context),
      );
      await eraseExpired(context, orgId);
      return context.store.read.memory.list({ ...filter, orgId, projectId, partitions, runId: run });
    },
  }),

  search: action({
    summary: "Find entries, best first",
    scope: "read",
    positional: ["query"],
    input: {
      query: text.describe("What to look for"),
      project,
      limit: z.int().min(1).max(1000).default(10).describe("How many to find"),
    },
    async handle(context, { query, project, limit }) {
      const projectId = (await projectRefFor(context, project)).id;
      const asked = { orgId: context.principal.orgId, projectId, text: query, limit };
      const sensitive = showsSensitive(context) ? (["sensitive-memory"] as const) : [];
      const found = await findEntries(context, ["memory", "results", ...sensitive], asked);
      return found.sort((a, b) => b.relevance - a.relevance);
    },
  }),

  show: action({
    summary: "Show an entry, with where it came from",
    scope: "read",
    positional: ["id"],
    input: { id },
    handle: (context, input) => showEntry(context, input.id),
  }),

  release: action({
    summary: "Let a quarantined entry be recalled, with the trust that it had",
    scope: "decide",
    positional: ["id"],
    input: { id },
    handle: (context, input) => releaseEntry(context, input.id),
  }),

  forget: action({
    summary: "Erase an entry, a run's entries or a source's, and all that was derived from them",
    scope: "decide",
    positional: ["id"],
    input: {
      id: id.optional(),
      run: name.optional().describe("Forget what this run kept"),
      source: name.optional().describe("Forget what came from this source, such as file:README.md"),
      project,
    },
    async handle(context, { id, run, source, project }) {
      const [asked, ...others] = [
        ...(id ? [{ id }] : []),
        ...(run ? [{ runId: run }] : []),
        ...(source
          ? [{ source: context.redactor.text(source), projectId: (await projectRefFor(context, project)).id }]
          : []),
      ];
      if (!asked || others.length > 0)
        throw new ReeveError("invalid", "Say what to forget with exactly one of: an entry's id, run, source.");
      return { forgotten: await forgetEntries(context, asked) };
    },
  }),
};
