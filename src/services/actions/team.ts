import { z } from "zod";
import { AGENT_SCOPES, INVITE_DAYS, MAX_TOKEN_DAYS, TOKEN_DAYS } from "../../domain/identity.ts";
import { MEMBER_ROLES, type Principal, SCOPES } from "../../domain/request.ts";
import { MAX_NAME_CHARS } from "../identity/codes.ts";
import { acceptCode, createInvite, createOrg, listInvites, orgView, revokeInvite } from "../identity/invites.ts";
import { listMembers, removeMember, shareProject, updateMember } from "../identity/members.ts";
import { createLink, createToken, listTokens, revokeToken } from "../identity/tokens.ts";
import { action } from "./action.ts";
import { limit, name } from "./inputs.ts";

const MAX_INVITE_DAYS = 30;
const MAX_SHARED_PROJECTS = 500;

const label = name
  .max(MAX_NAME_CHARS, `must be at most ${MAX_NAME_CHARS} characters`)
  .refine((given) => !/[\p{Cc}\p{Bidi_Control}]/u.test(given), "must be one line of plain text");
const member = name.describe("The member's id");
const project = name.describe("The project's id, name or key");
const projects = z.array(name).max(MAX_SHARED_PROJECTS).optional().describe("Only these projects");
const role = z.enum(MEMBER_ROLES).describe("What they may do");

function lifetime(usual: number, most: number): z.ZodDefault<z.ZodNumber> {
  return z.number().positive().max(most).default(usual).describe("Days until it expires");
}

export const accountActions = {
  me: action({
    summary: "Show who you are, and what you may do",
    input: {},
    scope: "read",
    async handle({ store, principal }): Promise<Principal & { name: string; orgName: string }> {
      const { id, orgId, trust, role, scopes, onHost, projectIds } = principal;
      const name = (await store.read.identity.member(orgId, id))?.name ?? id;
      const orgName = (await store.read.identity.org(orgId))?.name ?? orgId;
      return { id, name, orgId, orgName, trust, role, scopes, onHost, projectIds };
    },
  }),

  link: action({
    summary: "Make a link that signs you in to the console, once",
    input: {
      member: member.optional().describe("For this member, who is locked out; only an owner can"),
      org: name.optional().describe("That member's org, if it is not yours"),
    },
    scope: "decide",
    local: ["org"],
    secret: true,
    handle: createLink,
  }),
};

export const orgActions = {
  create: action({
    summary: "Add an org, and give the invite for its first owner",
    input: { name: label.describe("The org's name"), owner: label.optional().describe("The first owner's name") },
    scope: "admin",
    local: true,
    secret: true,
    positional: ["name"],
    handle: createOrg,
  }),

  list: action({
    summary: "List your org, or for the server's owner, every org",
    input: { limit },
    scope: "read",
    async handle({ store: { read }, principal }, input) {
      const orgs = principal.onHost
        ? await read.identity.orgs(input.limit)
        : [await read.identity.org(principal.orgId)];
      return orgs.flatMap((org) => (org ? orgView(org) : []));
    },
  }),
};

export const memberActions = {
  list: action({
    summary: "List the org's members",
    input: { limit: limit.describe("How many to list") },
    scope: "read",
    handle: (context, input) => listMembers(context, input.limit),
  }),

  update: action({
    summary: "Change a member's role, or which projects they see",
    input: {
      id: member,
      role: role.optional(),
      projects,
      allProjects: z.boolean().optional().describe("Every project, future ones too"),
    },
    scope: "admin",
    positional: ["id"],
    handle: updateMember,
  }),

  remove: action({
    summary: "Remove a member, and end their tokens, sessions and invites",
    input: { id: member },
    scope: "admin",
    positional: ["id"],
    handle: (context, input) => removeMember(context, input.id),
  }),

  share: action({
    summary: "Share a project with a member who sees only some",
    input: { id: member, project },
    scope: "admin",
    positional: ["id", "project"],
    handle: (context, input) => shareProject(context, input.id, input.project, true),
  }),

  unshare: action({
    summary: "Stop sharing a project with a member",
    input: { id: member, project },
    scope: "admin",
    positional: ["id", "project"],
    handle: (context, input) => shareProject(context, input.id, input.project, false),
  }),
};

export const inviteActions = {
  create: action({
    summary: "Invite someone, with a code that works once",
    input: {
      name: label.optional().describe("Whom it is for, as records will call them"),
      role: role.default("member"),
      projects,
      expiresInDays: lifetime(INVITE_DAYS, MAX_INVITE_DAYS),
    },
    scope: "admin",
    secret: true,
    positional: ["name"],
    handle: createInvite,
  }),

  list: action({
    summary: "List the invites that are still open",
    input: { limit },
    scope: "admin",
    handle: (context, input) => listInvites(context, input.limit),
  }),

  revoke: action({
    summary: "Take back an invite",
    input: { id: name.describe("The invite's id") },
    scope: "admin",
    positional: ["id"],
    handle: (context, input) => revokeInvite(context, input.id),
  }),

  accept: action({
    summary: "Turn an invite or a sign-in code into a token, with no browser",
    input: {
      code: name.optional().describe("The code; unset, the one that you gave in place of a token"),
      name: label.optional().describe("Your name"),
    },
    scope: "work",
    anyone: true,
    secret: true,
    positional: ["code"],
    handle: acceptCode,
  }),
};

// Making and ending tokens is a person's decision, so an agent's token can do neither.
export const tokenActions = {
  create: action({
    summary: "Make a token, shown once; by default one for an agent, which cannot approve",
    input: {
      name: label.describe("What it is for"),
      scopes: z
        .array(z.enum(SCOPES))
        .min(1)
        .default([...AGENT_SCOPES])
        .describe("What it may do"),
      projects,
      expiresInDays: lifetime(TOKEN_DAYS, MAX_TOKEN_DAYS),
    },
    scope: "decide",
    secret: true,
    positional: ["name"],
    handle: createToken,
  }),

  list: action({
    summary: "List your tokens",
    input: { all: z.boolean().optional().describe("Everyone's, for an admin"), limit },
    scope: "read",
    handle: listTokens,
  }),

  revoke: action({
    summary: "End a token, and all that was made with it",
    input: { id: name.describe("The token's id") },
    scope: "decide",
    positional: ["id"],
    handle: (context, input) => revokeToken(context, input.id),
  }),
};
