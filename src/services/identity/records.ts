import { randomBytes } from "node:crypto";
import {
  type Credential,
  DAY_MS,
  type IdentityEvent,
  LOCAL_ORG,
  type Member,
  type Org,
  type Purpose,
} from "../../domain/identity.ts";
import { sha256 } from "../../domain/json.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import { appendTo } from "../../engine/journal.ts";
import type { Services } from "../context.ts";

/** One commit's worth of changes to the team, and who makes them. */
export interface Change extends Pick<Services, "newId"> {
  tx: Transaction;
  at: number;
  by: string;
}

export function changeTeam<T>(services: Services, by: string, work: (change: Change) => Promise<T>): Promise<T> {
  const { committer, clock, newId } = services;
  return committer.commit((tx) => work({ tx, at: clock.now(), by, newId }), { flush: true });
}

async function record({ tx, at }: Change, orgId: string, stream: string, event: IdentityEvent): Promise<void> {
  await appendTo(tx, stream, { orgId, projectId: "" }, [{ at, event }]);
}

export async function addOrg(change: Change, org: Org): Promise<Org> {
  await change.tx.identity.saveOrg(org);
  await record(change, org.id, `org_${org.id}`, { type: "org:create", by: change.by, name: org.name });
  return org;
}

export async function saveMember(change: Change, member: Member, what: "join" | "update" | "remove"): Promise<Member> {
  const { id, orgId, role, projectIds } = member;
  await change.tx.identity.saveMember(member);
  const event = { type: `member:${what}` as const, by: change.by, member: id, role, projectIds };
  await record(change, orgId, `member_${orgId}_${id}`, event);
  return member;
}

/** The first org, with the person at the machine as an owner. Nothing is stored until a team is wanted. */
export async function ensureHost(change: Change, hostId: string): Promise<Org> {
  const { tx, at } = change;
  const org =
    (await tx.identity.org(LOCAL_ORG)) ??
    (await addOrg(change, { id: LOCAL_ORG, name: LOCAL_ORG, createdAt: at, welcomed: false }));
  if (!(await tx.identity.member(LOCAL_ORG, hostId)))
    await saveMember(change, { id: hostId, orgId: LOCAL_ORG, name: hostId, role: "owner", joinedAt: at }, "join");
  return org;
}

export type Wanted = Purpose & Pick<Credential, "orgId" | "member" | "limits" | "fromHost">;

export interface Issued {
  secret: string;
  credential: Credential;
}

/** Only the hash is stored. With 256 random bits behind it, a slow hash would add nothing. */
export async function issue(
  change: Change,
  wanted: Wanted,
  days: number,
  secret = `reeve_${wanted.kind}_${randomBytes(32).toString("hex")}`,
): Promise<Issued> {
  const { tx, at, by, newId } = change;
  const expiresAt = Math.min(at + Math.ceil(days * DAY_MS), wanted.limits.notAfter ?? Number.POSITIVE_INFINITY);
  const credential = { ...wanted, id: newId(wanted.kind), createdAt: at, expiresAt };
  await tx.identity.removeExpired(at);
  await tx.identity.addCredential(sha256(secret), credential);
  await record(change, wanted.orgId, credential.id, { type: `${wanted.kind}:create`, by, content: credential });
  return { secret, credential };
}

/** Says whether it was still there. What was made with it ends too. */
export async function retire(change: Change, credential: Credential, how: "use" | "revoke"): Promise<boolean> {
  const { tx, at, by } = change;
  const { id, orgId, kind, member } = credential;
  if (!(await tx.identity.removeCredential(id))) return false;
  await record(change, orgId, id, { type: `${kind}:${how}`, by, member });
  if (kind !== "token") return true;
  for (const other of await tx.identity.credentials({ liveAt: at })) {
    if (other.limits.madeWith.includes(id)) await retire(change, other, "revoke");
  }
  return true;
}
