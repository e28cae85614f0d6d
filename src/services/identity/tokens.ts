import { ReeveError } from "../../domain/errors.ts";
import { type Credential, LINK_DAYS, type Limits, proofOf } from "../../domain/identity.ts";
import type { ActionScope, Principal } from "../../domain/request.ts";
import { SCOPES } from "../../domain/request.ts";
import type { Context } from "../context.ts";
import { changeAs, projectIdsOf, requireManages, requireMember } from "./members.ts";
import { type Change, issue, retire } from "./records.ts";

const MAX_LIVE_CREDENTIALS = 200;

export interface TokenView extends Pick<Credential, "id" | "member" | "createdAt" | "expiresAt"> {
  name: string;
  scopes: readonly ActionScope[];
  /** Null for a token that reaches all that its holder sees. */
  projectIds: readonly string[] | null;
}

export function tokenView(credential: Credential): TokenView {
  const { id, member, createdAt, expiresAt, limits } = credential;
  const name = credential.kind === "token" ? credential.name : credential.kind;
  return { id, name, member, scopes: limits.scopes, projectIds: limits.projectIds ?? null, createdAt, expiresAt };
}

/** The most that the caller can hand on: what is made with a token ends with that token. */
export async function limitsToHandOn({ tx }: Change, principal: Principal): Promise<Limits> {
  const { credential } = proofOf(principal) ?? {};
  const { scopes } = principal;
  if (!credential) return { scopes, madeWith: [] };
  if (!(await tx.identity.credential(credential.orgId, credential.id)))
    throw new ReeveError("denied", `Your ${credential.kind} has just been revoked.`);
  const { limits, kind, id, expiresAt } = credential;
  if (kind !== "token") return { ...limits, scopes };
  return { ...limits, scopes, madeWith: [...limits.madeWith, id], notAfter: expiresAt };
}

export async function requireRoom({ tx, at }: Change, principal: Principal, kind: Credential["kind"]): Promise<void> {
  const held = await tx.identity.credentials({ orgId: principal.orgId, member: principal.id, kind, liveAt: at });
  if (held.length >= MAX_LIVE_CREDENTIALS)
    throw new ReeveError("conflict", `You have ${MAX_LIVE_CREDENTIALS} ${kind}s already, which is the most allowed.`);
}

export function requireScopes(principal: Principal, wanted: readonly ActionScope[]): void {
  const beyond = wanted.filter((scope) => !principal.scopes.includes(scope));
  if (beyond.length > 0)
    throw new ReeveError("denied", `You cannot hand on a scope that you do not have: ${beyond.join(", ")}.`);
}

export interface NewToken {
  name: string;
  scopes: readonly ActionScope[];
  projects?: string[];
  expiresInDays: number;
}

export function createToken(context: Context, input: NewToken): Promise<TokenView & { token: string }> {
  const { principal, redactor } = context;
  // What any action returns is a read.
  const scopes = SCOPES.filter((scope) => scope === "read" || input.scopes.includes(scope));
  requireScopes(principal, scopes);
  if (input.projects && scopes.includes("admin"))
    throw new ReeveError("invalid", "The admin scope reaches every project, so it cannot be kept to a few.");
  return changeAs(context, async (change) => {
    await requireRoom(change, principal, "token");
    const most = await limitsToHandOn(change, principal);
    const projectIds = input.projects ? await projectIdsOf(change.tx, principal, input.projects) : most.projectIds;
    const holder = { orgId: principal.orgId, member: principal.id, limits: { ...most, scopes, projectIds } };
    const name = redactor.text(input.name);
    const { secret, credential } = await issue(change, { kind: "token", name, ...holder }, input.expiresInDays);
    return { ...tokenView(credential), token: secret };
  });
}

export async function listTokens(
  context: Context,
  { all, limit }: { all?: boolean; limit: number },
): Promise<TokenView[]> {
  const { store, principal, clock } = context;
  if (all && !principal.scopes.includes("admin"))
    throw new ReeveError("denied", "Listing other people's tokens needs the admin scope.");
  const member = all ? undefined : principal.id;
  const query = { orgId: principal.orgId, kind: "token", member, liveAt: clock.now(), limit } as const;
  return (await store.read.identity.credentials(query)).map(tokenView);
}

export function revokeToken(context: Context, id: string): Promise<TokenView> {
  const { principal } = context;
  return changeAs(context, async (change) => {
    const token = await change.tx.identity.credential(principal.orgId, id);
    const own = token?.member === principal.id;
    // The id is left out, since people paste the secret in its place, and a refusal goes on the record.
    if (token?.kind !== "token" || !(own || principal.scopes.includes("admin")))
      throw new ReeveError("not_found", "There is no token with that id. `reeve tokens list` shows them.");
    if (!own) requireManages(principal, (await requireMember(change.tx, token.orgId, token.member)).role);
    await retire(change, token, "revoke");
    return tokenView(token);
  });
}

/** A code that is shown once. */
export interface CodeGiven {
  code: string;
  /** What to put after the server's address, to use it in a browser. */
  path: string;
  expiresAt: number;
}

export function codeGiven({ secret, credential }: { secret: string; credential: Credential }): CodeGiven {
  return { code: secret, path: `/sign-in#${secret}`, expiresAt: credential.expiresAt };
}

export function createLink(
  context: Context,
  { member: id = context.principal.id, org: orgId = context.principal.orgId }: { member?: string; org?: string },
): Promise<CodeGiven & { member: string }> {
  const { principal } = context;
  if (id !== principal.id || orgId !== principal.orgId) {
    if (principal.role !== "owner") throw new ReeveError("denied", "Only an owner can make a link for someone else.");
    requireScopes(principal, SCOPES);
  }
  return changeAs(context, async (change) => {
    await requireMember(change.tx, orgId, id);
    await requireRoom(change, { ...principal, orgId, id }, "link");
    const limits = await limitsToHandOn(change, principal);
    return { member: id, ...codeGiven(await issue(change, { kind: "link", orgId, member: id, limits }, LINK_DAYS)) };
  });
}
