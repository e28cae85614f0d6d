export type BehaviorReads = object;

export type BehaviorStore = BehaviorReads;
