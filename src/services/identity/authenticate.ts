import { present } from "../../domain/errors.ts";
import {
  AGENT_SCOPES,
  DAY_MS,
  LINK_DAYS,
  LOCAL_ORG,
  MAX_TOKEN_DAYS,
  NO_LIMITS,
  PROOF,
  type Proven,
  principalOf,
  SESSION_DAYS,
} from "../../domain/identity.ts";
import { sha256 } from "../../domain/json.ts";
import type { MemberRole, Principal } from "../../domain/request.ts";
import type { Services } from "../context.ts";
import { findLive, type Held, isCode, requireCode, spendCode } from "./codes.ts";
import { type Change, changeTeam, ensureHost, issue, retire } from "./records.ts";

const OWNER_TOKEN_NAME = "REEVE_TOKEN";

/** Someone who shows a code in place of a token. They are in no org, and `invites.accept` is all that they can call. */
const GUEST: Principal = {
  id: "guest",
  orgId: "",
  trust: "untrusted",
  role: "viewer",
  scopes: [],
  onHost: false,
  projectIds: [],
};

function provenBy(hash: string, { credential, member }: Held): Proven {
  const principal = member && !isCode(credential) ? principalOf(member, credential.limits) : GUEST;
  return { ...principal, [PROOF]: { hash, credential } };
}

export async function authenticateToken({ store, clock }: Services, token: string): Promise<Principal | undefined> {
  const hash = sha256(token);
  const held = await findLive(store.read, hash, clock.now());
  return held && held.credential.kind !== "session" ? provenBy(hash, held) : undefined;
}

export async function authenticateSession({ store, clock }: Services, secret: string): Promise<Principal | undefined> {
  const hash = sha256(secret);
  const held = await findLive(store.read, hash, clock.now());
  return held?.credential.kind === "session" ? provenBy(hash, held) : undefined;
}

function isLocal({ trust, onHost }: Principal): boolean {
  return onHost && trust !== "verified";
}

/** An MCP caller: it can read and work for its person, and its word counts for nothing. */
export function asAgent(principal: Principal): Principal {
  const scopes = principal.scopes.filter((scope) => AGENT_SCOPES.includes(scope));
  return { ...principal, scopes, trust: "untrusted", onHost: isLocal(principal) };
}

/** A new value replaces the one before, and each start renews it. */
async function adoptOwnerToken(change: Change, member: string, token: string): Promise<void> {
  // A token that Reeve issued, left in the environment by a client, keeps its own holder and limits.
  if (token.startsWith("reeve_token_")) return;
  const { tx, at } = change;
  const hash = sha256(token);
  const held = await tx.identity.holder(hash);
  const owner = { orgId: LOCAL_ORG, member };
  const earlier = (await tx.identity.credentials({ orgId: LOCAL_ORG, kind: "token", liveAt: at })).filter(
    (each) => each.kind === "token" && each.fromEnvironment,
  );
  for (const old of earlier) if (old.id !== held?.credential.id) await retire(change, old, "revoke");
  const wanted = { kind: "token", name: OWNER_TOKEN_NAME, fromEnvironment: true, ...owner, limits: NO_LIMITS } as const;
  if (!held || held.credential.expiresAt <= at) {
    await issue(change, wanted, MAX_TOKEN_DAYS, token);
    return;
  }
  await tx.identity.removeCredential(held.credential.id);
  await tx.identity.addCredential(hash, { ...held.credential, expiresAt: at + MAX_TOKEN_DAYS * DAY_MS });
}

/** Call it at each start of a server. It gives a code only the first time. */
export function bootstrapOwner(services: Services): Promise<{ signInCode?: string }> {
  const { localPrincipal, ownerToken } = services;
  const member = localPrincipal.id;
  return changeTeam(services, member, async (change) => {
    const org = await ensureHost(change, member);
    if (ownerToken !== undefined) await adoptOwnerToken(change, member, ownerToken);
    if (org.welcomed) return {};
    await change.tx.identity.saveOrg({ ...org, welcomed: true });
    const link = await issue(change, { kind: "link", orgId: org.id, member, limits: NO_LIMITS }, LINK_DAYS);
    return { signInCode: link.secret };
  });
}

export interface CodeView {
  kind: "sign_in" | "invite";
  org: { id: string; name: string };
  role: MemberRole;
  /** Whom it is for. An invite without one needs a name when it is redeemed. */
  name?: string;
  invitedBy?: string;
  expiresAt: number;
}

/** What a code is for, without using it. A dead or unknown one is `not_found`. */
export async function describeCode({ store, clock }: Services, code: string): Promise<CodeView> {
  const { credential, member } = await requireCode(store.read, sha256(code), clock.now());
  const { id, name: orgName } = present(await store.read.identity.org(credential.orgId), "the code's org");
  const common = { org: { id, name: orgName }, expiresAt: credential.expiresAt };
  if (credential.kind === "invite")
    return { kind: "invite", ...common, role: credential.role, name: credential.name, invitedBy: credential.member };
  const { role, name } = present(member, "the code's member");
  return { kind: "sign_in", ...common, role, name };
}

/** Turns a sign-in code or an invite into a session, once. */
export async function redeemCode(
  services: Services,
  code: string,
  { name }: { name?: string } = {},
): Promise<{ sessionSecret: string; expiresAt: number; principal: Principal }> {
  const hash = sha256(code);
  // Anyone can send a code, so a wrong one must not cost a write.
  await requireCode(services.store.read, hash, services.clock.now());
  return changeTeam(services, GUEST.id, async (change) => {
    const { orgId, member, limits } = await spendCode(change, hash, name);
    const wanted = { kind: "session", orgId, member: member.id, limits } as const;
    const { secret, credential } = await issue({ ...change, by: member.id }, wanted, SESSION_DAYS);
    const principal = provenBy(sha256(secret), { credential, member });
    return { sessionSecret: secret, expiresAt: credential.expiresAt, principal };
  });
}

export async function endSession(services: Services, sessionSecret: string): Promise<void> {
  const { credential } = (await services.store.read.identity.holder(sha256(sessionSecret))) ?? {};
  if (credential?.kind === "session")
    await changeTeam(services, credential.member, (change) => retire(change, credential, "revoke"));
}
