import { type ActionScope, type MemberRole, type Principal, SCOPES } from "./request.ts";

/** The org of the person at the machine. Its owners answer for the machine too. */
export const LOCAL_ORG = "local";

export const DAY_MS = 86_400_000;
export const SESSION_DAYS = 30;
export const TOKEN_DAYS = 90;
export const MAX_TOKEN_DAYS = 365;
export const INVITE_DAYS = 7;
export const LINK_DAYS = 1;

export const ROLE_SCOPES: Record<MemberRole, readonly ActionScope[]> = {
  owner: SCOPES,
  admin: SCOPES,
  member: ["read", "work", "decide"],
  viewer: ["read"],
};

export const AGENT_SCOPES: readonly ActionScope[] = ["read", "work"];

export interface Org {
  id: string;
  name: string;
  createdAt: number;
  /** Set once its first owner has been given a way in. */
  welcomed: boolean;
}

export interface Member {
  /** What records call them. It is never changed, and never given to anyone else in the org. */
  id: string;
  orgId: string;
  name: string;
  role: MemberRole;
  /** The projects shared with them. Unset, all of the org's. */
  projectIds?: readonly string[];
  joinedAt: number;
  removed?: true;
}

/** How far a credential goes. It never adds to what its member may do now. */
export interface Limits {
  scopes: readonly ActionScope[];
  projectIds?: readonly string[];
  /** The tokens that it descends from. Revoking one of them revokes it. */
  madeWith: readonly string[];
  /** When the first of those expires. */
  notAfter?: number;
}

export const NO_LIMITS: Limits = { scopes: SCOPES, madeWith: [] };

export type Purpose =
  | { kind: "token"; name: string; fromEnvironment?: true }
  | { kind: "session" | "link" }
  | { kind: "invite"; role: MemberRole; name?: string; shared?: readonly string[] };

/** All that is kept of a secret, beside its hash. */
export type Credential = Purpose & {
  id: string;
  orgId: string;
  /** Whose it is. An invite is its maker's, and stands only while they could make it again. */
  member: string;
  /** For the first invite to an org, whose maker is in the host's. */
  fromHost?: true;
  limits: Limits;
  createdAt: number;
  expiresAt: number;
};

export type IdentityEvent = { by: string } & (
  | { type: "org:create"; name: string }
  | { type: "member:join" | "member:update"; member: string; role: MemberRole; projectIds?: readonly string[] }
  | { type: "member:remove"; member: string }
  | { type: `${Credential["kind"]}:create`; content: Credential }
  | { type: `${Credential["kind"]}:${"use" | "revoke"}`; member: string }
);

/** A symbol, so that it follows a principal that is copied, and stays out of every record and answer. */
export const PROOF = Symbol("proof");

export type Proven = Principal & { [PROOF]?: { hash: string; credential: Credential } };

export function proofOf(principal: Proven): Proven[typeof PROOF] {
  return principal[PROOF];
}

export function runsTheOrg(role: MemberRole): boolean {
  return role === "owner" || role === "admin";
}

/** Only an owner makes, changes or removes an owner. */
export function mayManage(manager: MemberRole, managed: MemberRole): boolean {
  return manager === "owner" || (manager === "admin" && managed !== "owner");
}

export function principalOf(member: Member, limits: Pick<Limits, "scopes" | "projectIds">): Principal {
  const { id, orgId, role } = member;
  const shared = runsTheOrg(role) ? undefined : member.projectIds;
  const projectIds = limits.projectIds?.filter((each) => shared?.includes(each) ?? true) ?? shared;
  // The rules of an org reach every project, so they are not for someone who is kept to a few.
  const scopes = ROLE_SCOPES[role].filter(
    (scope) => limits.scopes.includes(scope) && !(scope === "admin" && projectIds),
  );
  const onHost = orgId === LOCAL_ORG && role === "owner" && scopes.includes("admin");
  return { id, orgId, trust: "verified", role, scopes, onHost, ...(projectIds && { projectIds }) };
}

const MAX_HANDLE_CHARS = 40;

/** "Release Manager" gives release-manager. */
export function handleOf(name: string): string {
  const words = name
    .normalize("NFKC")
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? ["person"];
  return [...words.join("-")].slice(0, MAX_HANDLE_CHARS).join("");
}
