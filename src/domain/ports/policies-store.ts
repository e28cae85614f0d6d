export type PolicyReads = object;

export type PolicyStore = PolicyReads;
