export interface OutsideAgents {
  close(): Promise<void>;
}
