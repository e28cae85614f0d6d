export type RequestReads = object;

export type RequestStore = RequestReads;
