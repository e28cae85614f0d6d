export type PolicyPort = object;
