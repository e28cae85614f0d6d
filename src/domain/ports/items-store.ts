export type ItemReads = object;

export type ItemStore = ItemReads;
