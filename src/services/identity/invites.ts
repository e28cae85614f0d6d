import { ReeveError } from "../../domain/errors.ts";
import { type Credential, INVITE_DAYS, type Org, proofOf, ROLE_SCOPES, TOKEN_DAYS } from "../../domain/identity.ts";
import { sha256 } from "../../domain/json.ts";
import type { MemberRole } from "../../domain/request.ts";
import type { Context } from "../context.ts";
import { isCode, spendCode } from "./codes.ts";
import { changeAs, projectIdsOf, requireLimitable, requireManages } from "./members.ts";
import { addOrg, changeTeam, issue, retire } from "./records.ts";
import {
  type CodeGiven,
  codeGiven,
  limitsToHandOn,
  requireRoom,
  requireScopes,
  type TokenView,
  tokenView,
} from "./tokens.ts";

type Invite = Extract<Credential, { kind: "invite" }>;

export interface InviteView extends Pick<Invite, "id" | "role" | "createdAt" | "expiresAt"> {
  name: string | null;
  invitedBy: string;
  /** Null for an invite to every project. */
  projectIds: readonly string[] | null;
}

function viewOf({ id, name, role, member, shared, createdAt, expiresAt }: Invite): InviteView {
  return { id, name: name ?? null, role, invitedBy: member, projectIds: shared ?? null, createdAt, expiresAt };
}

export interface NewInvite {
  name?: string;
  role: MemberRole;
  projects?: string[];
  expiresInDays: number;
}

export function createInvite(context: Context, input: NewInvite): Promise<InviteView & CodeGiven> {
  const { principal, redactor } = context;
  const { role, projects, expiresInDays } = input;
  requireManages(principal, role);
  requireScopes(principal, ROLE_SCOPES[role]);
  if (projects) requireLimitable(role);
  return changeAs(context, async (change) => {
    await requireRoom(change, principal, "invite");
    const shared = projects && (await projectIdsOf(change.tx, principal, projects));
    const maker = { orgId: principal.orgId, member: principal.id, limits: await limitsToHandOn(change, principal) };
    const wanted = { kind: "invite", role, name: input.name && redactor.text(input.name), shared, ...maker } as const;
    const issued = await issue(change, wanted, expiresInDays);
    return { ...viewOf({ ...issued.credential, ...wanted }), ...codeGiven(issued) };
  });
}

export async function listInvites({ store, principal, clock }: Context, limit: number): Promise<InviteView[]> {
  const query = { orgId: principal.orgId, kind: "invite", liveAt: clock.now(), limit } as const;
  return (await store.read.identity.credentials(query)).flatMap((each) => (each.kind === "invite" ? viewOf(each) : []));
}

export function revokeInvite(context: Context, id: string): Promise<InviteView> {
  return changeAs(context, async (change) => {
    const invite = await change.tx.identity.credential(context.principal.orgId, id);
    if (invite?.kind !== "invite")
      throw new ReeveError("not_found", "There is no open invite with that id. `reeve invites list` shows them.");
    requireManages(context.principal, invite.role);
    await retire(change, invite, "revoke");
    return viewOf(invite);
  });
}

/** Turns an invite or a sign-in code into a token, for someone with no browser. */
export function acceptCode(
  context: Context,
  { code, name }: { code?: string; name?: string },
): Promise<TokenView & { orgId: string; role: MemberRole; token: string }> {
  const proof = proofOf(context.principal);
  const hash = code === undefined ? (proof && isCode(proof.credential) ? proof.hash : undefined) : sha256(code);
  if (hash === undefined) throw new ReeveError("invalid", "Give the code of an invite or of a sign-in link.");
  return changeTeam(context, context.principal.id, async (change) => {
    const { orgId, member, limits } = await spendCode(change, hash, name);
    const scopes = ROLE_SCOPES[member.role].filter((scope) => limits.scopes.includes(scope));
    const holder = { orgId, member: member.id, limits: { ...limits, scopes } };
    const wanted = { kind: "token", name: "command line", ...holder } as const;
    const { secret, credential } = await issue({ ...change, by: member.id }, wanted, TOKEN_DAYS);
    return { ...tokenView(credential), orgId, role: member.role, token: secret };
  });
}

export type OrgView = Pick<Org, "id" | "name" | "createdAt">;

export function orgView({ id, name, createdAt }: Org): OrgView {
  return { id, name, createdAt };
}

/** The host makes the org, and is no member of it: its first owner comes in by the invite. */
export function createOrg(
  context: Context,
  { name, owner }: { name: string; owner?: string },
): Promise<OrgView & { invite: CodeGiven }> {
  requireScopes(context.principal, ROLE_SCOPES.owner);
  return changeAs(context, async (change) => {
    const orgs = await change.tx.identity.orgs(Number.MAX_SAFE_INTEGER);
    if (orgs.some((other) => other.name.toLowerCase() === name.toLowerCase()))
      throw new ReeveError("conflict", `There is an org called "${name}" already.`);
    const org = await addOrg(change, { id: change.newId("org"), name, createdAt: change.at, welcomed: true });
    const limits = await limitsToHandOn(change, context.principal);
    const maker = { orgId: org.id, member: change.by, fromHost: true, limits } as const;
    const invite = await issue(change, { kind: "invite", role: "owner", name: owner, ...maker }, INVITE_DAYS);
    return { ...orgView(org), invite: codeGiven(invite) };
  });
}
