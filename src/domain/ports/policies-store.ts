import type { StoredPolicy } from "../policy.ts";

export interface PolicyReads {
  get(id: string): Promise<StoredPolicy | undefined>;
  /** The ids and content hashes of those among `slots`, each a layer, a colon and a target. Cheap: every call asks. */
  versions(orgId: string, slots: PolicySlots): Promise<{ id: string; hash: string }[]>;
  /** Newest first. */
  list(query: { orgId: string; projectIds?: readonly string[]; limit: number }): Promise<StoredPolicy[]>;
}

export type PolicySlots = Record<StoredPolicy["layer"], string>;

export interface PolicyStore extends PolicyReads {
  save(policy: StoredPolicy): Promise<void>;
  /** Says whether it was there. */
  remove(id: string): Promise<boolean>;
}
