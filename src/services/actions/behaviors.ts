import { z } from "zod";
import { BEHAVIOR_STATUSES, type Behavior, behaviorFields, behaviorName } from "../../domain/behaviors.ts";
import { ReeveError } from "../../domain/errors.ts";
import { reflect, review } from "../behaviors/learning.ts";
import {
  approve,
  changeBehavior,
  create,
  deprecate,
  installStarters,
  reject,
  submit,
  update,
} from "../behaviors/lifecycle.ts";
import { type ProjectRef, projectOf, requireBehavior, scopeFor, viewOf } from "../behaviors/lookup.ts";
import { contentOf } from "../behaviors/records.ts";
import { report } from "../behaviors/report.ts";
import { isApproved, searchBehaviors } from "../behaviors/retrieve.ts";
import { exportSkills, importSkills } from "../behaviors/skills.ts";
import type { Context } from "../context.ts";
import { action } from "./action.ts";
import { limit, name, statusFilter, text } from "./inputs.ts";

const project = name.optional().describe("The project, in place of the working folder's");
const id = name.describe("The behavior's id or name");
const named = { id, project };
const owner = { project, org: z.boolean().optional().describe("For every project of the org") };
const approveNow = z.boolean().optional().describe("Approve it at once, so that agents are given it");
const version = z.int().min(1).optional();
const reason = name.optional().describe("Why, for the record");

async function ownerOf(context: Context, input: { project?: string; org?: boolean }): Promise<ProjectRef | null> {
  if (input.org && input.project) throw new ReeveError("invalid", "Name a project or the org, not both.");
  return input.org ? null : projectOf(context, input.project);
}

/** The one that is named, else all that are in force. */
async function chosen(context: Context, input: { id?: string; project?: string }): Promise<Behavior[]> {
  if (input.id !== undefined) return [await requireBehavior(context, { ...input, id: input.id })];
  const scope = await scopeFor(context, input.project);
  return (await context.store.read.behaviors.list({ ...scope, limit: Number.MAX_SAFE_INTEGER })).filter(isApproved);
}

// Whatever can approve has the scope of a person's decision.
export const behaviorActions = {
  create: action({
    summary: "Write down a behavior: a short procedure that agents are given when it fits their task",
    input: {
      name: behaviorName.describe("What agents and people call it"),
      ...behaviorFields,
      approve: approveNow,
      ...owner,
    },
    scope: "decide",
    positional: ["name"],
    async handle(context, input) {
      const home = await ownerOf(context, input);
      return viewOf(
        context,
        await create(context, home, input.name, contentOf(context, input), input.approve ?? false),
      );
    },
  }),

  update: action({
    summary: "Add a version; the approved one stays in force until this one is approved",
    input: {
      ...named,
      ...behaviorFields,
      description: behaviorFields.description.optional(),
      instruction: behaviorFields.instruction.optional(),
      approve: approveNow,
    },
    scope: "decide",
    positional: ["id"],
    async handle(context, { id, project, approve: approves, ...given }) {
      const behavior = await changeBehavior(context, { id, project }, async (change, current) => {
        const updated = await update(context, change, current, given);
        return approves && updated.status !== "approved" ? approve(change, updated) : updated;
      });
      return viewOf(context, behavior);
    },
  }),

  list: action({
    summary: "List the behaviors of a project and its org",
    input: { status: statusFilter(BEHAVIOR_STATUSES), project, limit },
    scope: "read",
    handle: async (context, input) =>
      context.store.read.behaviors.list({ ...input, ...(await scopeFor(context, input.project)) }),
  }),

  show: action({
    summary: "Show a behavior, its versions and where it came from",
    input: { ...named, version: version.describe("An earlier version") },
    scope: "read",
    positional: ["id"],
    handle: async (context, input) => viewOf(context, await requireBehavior(context, input), input.version),
  }),

  search: action({
    summary: "Find approved behaviors for a request, best first, whatever their conditions",
    input: {
      query: text.describe("A request, in your own words"),
      limit: z.int().min(1).max(100_000).default(10).describe("How many"),
      project,
    },
    scope: "read",
    positional: ["query"],
    async handle(context, input) {
      const found = await searchBehaviors(context, await scopeFor(context, input.project), input.query, input.limit);
      return found.map(({ behavior, score }) => ({ id: behavior.id, name: behavior.name, score }));
    },
  }),

  submit: action({
    summary: "Put a draft up for review",
    input: named,
    scope: "work",
    positional: ["id"],
    handle: async (context, input) => viewOf(context, await changeBehavior(context, input, submit)),
  }),

  approve: action({
    summary: "Put a version in force",
    input: { ...named, version: version.describe("The version that you read, or an earlier one to go back to") },
    scope: "decide",
    positional: ["id"],
    handle: async (context, input) =>
      viewOf(context, await changeBehavior(context, input, (change, found) => approve(change, found, input.version))),
  }),

  reject: action({
    summary: "Turn down the version that waits",
    input: { ...named, reason, version: version.describe("The version that you read") },
    scope: "decide",
    positional: ["id"],
    async handle(context, input) {
      const why = input.reason && context.redactor.text(input.reason);
      return viewOf(
        context,
        await changeBehavior(context, input, (change, found) => reject(change, found, why, input.version)),
      );
    },
  }),

  deprecate: action({
    summary: "Stop giving a behavior to agents; its history stays",
    input: { ...named, reason },
    scope: "decide",
    positional: ["id"],
    async handle(context, input) {
      const why = input.reason && context.redactor.text(input.reason);
      return viewOf(context, await changeBehavior(context, input, (change, found) => deprecate(change, found, why)));
    },
  }),

  import: action({
    summary: "Import a SKILL.md file, or all of those in a folder",
    input: { path: name.describe("A file or a folder"), approve: approveNow, ...owner },
    scope: "decide",
    local: true,
    positional: ["path"],
    handle: async (context, input) =>
      importSkills(context, input.path, { project: await ownerOf(context, input), approve: input.approve }),
  }),

  export: action({
    summary: "Write the approved behaviors, or one, as SKILL.md folders",
    input: { path: name.describe("The folder to write into"), id: id.optional(), project },
    scope: "work",
    local: true,
    positional: ["path"],
    handle: async (context, input) => exportSkills(context, input.path, await chosen(context, input)),
  }),

  starters: action({
    summary: "Add and approve a small set of behaviors that suit most projects",
    input: { project },
    scope: "decide",
    async handle(context, input) {
      const found = await projectOf(context, input.project);
      return installStarters(context, found.id, found.source);
    },
  }),

  reflect: action({
    summary: "Have the Strategist learn from a run, and propose behaviors",
    input: { run: name.describe("The run's id"), correction: text.optional().describe("What it should have done") },
    scope: "work",
    positional: ["run", "correction"],
    handle: (context, input) => reflect(context, input.run, input.correction),
  }),

  review: action({
    summary: "Have a Teacher comment on a behavior; only a person approves it",
    input: named,
    scope: "work",
    positional: ["id"],
    handle: review,
  }),

  report: action({
    summary: "Compare a project's runs with and without each version",
    input: { id: id.optional(), project, limit },
    scope: "read",
    positional: ["id"],
    handle: async (context, input) =>
      report(context, await scopeFor(context, input.project), (await chosen(context, input)).slice(0, input.limit)),
  }),
};
