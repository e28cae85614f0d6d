export type TriggerReads = object;

export type TriggerStore = TriggerReads;
