import type { Credential, Member, Org } from "../identity.ts";

interface CredentialQuery {
  /** Unset, every org's. */
  orgId?: string;
  kind?: Credential["kind"];
  member?: string;
  /** Only those that have not expired by then. */
  liveAt: number;
  limit?: number;
}

export interface IdentityReads {
  org(id: string): Promise<Org | undefined>;
  orgs(limit: number): Promise<Org[]>;
  /** One who was removed too. */
  member(orgId: string, id: string): Promise<Member | undefined>;
  members(orgId: string, limit: number): Promise<Member[]>;
  owners(orgId: string): Promise<string[]>;
  /** The credential whose secret has this hash, and its member, in one query. */
  holder(hash: string): Promise<{ credential: Credential; member?: Member } | undefined>;
  credential(orgId: string, id: string): Promise<Credential | undefined>;
  /** Newest first. */
  credentials(query: CredentialQuery): Promise<Credential[]>;
}

export interface IdentityStore extends IdentityReads {
  saveOrg(org: Org): Promise<void>;
  saveMember(member: Member): Promise<void>;
  addCredential(hash: string, credential: Credential): Promise<void>;
  /** Says whether it was still there. */
  removeCredential(id: string): Promise<boolean>;
  removeExpired(now: number): Promise<void>;
}
