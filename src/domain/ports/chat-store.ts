export type ChatReads = object;

export type ChatStore = ChatReads;
