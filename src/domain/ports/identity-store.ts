export type IdentityReads = object;

export type IdentityStore = IdentityReads;
