export interface GitHub {
  close(): Promise<void>;
}
