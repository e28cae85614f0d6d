import { ReeveError } from "../../domain/errors.ts";
import { type Credential, handleOf, type Limits, type Member, mayManage, NO_LIMITS } from "../../domain/identity.ts";
import type { StoreReads } from "../../domain/ports/store.ts";
import { type Change, retire, saveMember } from "./records.ts";

export const MAX_NAME_CHARS = 100;

/** The record uses these for Reeve itself. */
const RESERVED_HANDLES = ["reeve", "guest", "system", "guardian", "arbiter", "planner"];

export interface Held {
  credential: Credential;
  member?: Member;
}

/** The credential with this hash, if it still stands. */
export async function findLive(reads: StoreReads, hash: string, now: number): Promise<Held | undefined> {
  const held = await reads.identity.holder(hash);
  if (!held || held.credential.expiresAt <= now) return undefined;
  const { credential, member } = held;
  if (credential.fromHost) return { credential };
  if (!member || member.removed) return undefined;
  return credential.kind !== "invite" || mayManage(member.role, credential.role) ? held : undefined;
}

export function isCode({ kind }: Credential): boolean {
  return kind === "link" || kind === "invite";
}

function noCode(): ReeveError {
  return new ReeveError("not_found", "This code has been used, has expired or was never made. Ask for a new one.");
}

export async function requireCode(reads: StoreReads, hash: string, now: number): Promise<Held> {
  const held = await findLive(reads, hash, now);
  if (!held || !isCode(held.credential)) throw noCode();
  return held;
}

async function join(change: Change, invite: Extract<Credential, { kind: "invite" }>, given?: string): Promise<Member> {
  const { orgId, role, shared } = invite;
  const name = given?.trim() || invite.name;
  if (!name) throw new ReeveError("invalid", "Give your name: it is what approvals and receipts will call you.");
  if (name.length > MAX_NAME_CHARS || /[\p{Cc}\p{Bidi_Control}]/u.test(name))
    throw new ReeveError("invalid", `A name is one line of at most ${MAX_NAME_CHARS} characters.`);
  // The inviter's word for who this is comes first, so that nobody picks a colleague's name for the record.
  const handle = handleOf(invite.name ?? name);
  let id = handle;
  for (let number = 2; RESERVED_HANDLES.includes(id) || (await change.tx.identity.member(orgId, id)); number++)
    id = `${handle}-${number}`;
  return saveMember({ ...change, by: id }, { id, orgId, name, role, projectIds: shared, joinedAt: change.at }, "join");
}

/** Uses up a sign-in code or an invite, and says whom it lets in, and how far. */
export async function spendCode(
  change: Change,
  hash: string,
  name?: string,
): Promise<{ orgId: string; member: Member; limits: Limits }> {
  const { credential, member: holder } = await requireCode(change.tx, hash, change.at);
  const invited = credential.kind === "invite";
  const member = invited ? await join(change, credential, name) : holder;
  if (!member || !(await retire({ ...change, by: member.id }, credential, "use"))) throw noCode();
  return { orgId: member.orgId, member, limits: invited ? NO_LIMITS : credential.limits };
}
