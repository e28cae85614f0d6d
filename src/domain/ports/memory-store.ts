export type MemoryReads = object;

export type MemoryStore = MemoryReads;
