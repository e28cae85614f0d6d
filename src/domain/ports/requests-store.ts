export interface RequestKey {
  orgId: string;
  principalId: string;
  key: string;
}

/** A request that came with an idempotency key. */
interface KeptRequest {
  fingerprint: string;
  /** JSON. Null until the request has ended. */
  answer: string | null;
}

export interface RequestReads {
  get(key: RequestKey): Promise<KeptRequest | undefined>;
}

export interface RequestStore extends RequestReads {
  /** False if the key is taken. */
  claim(key: RequestKey, fingerprint: string, at: number): Promise<boolean>;
  answer(key: RequestKey, answer: string): Promise<void>;
  release(key: RequestKey): Promise<void>;
  forgetBefore(at: number): Promise<void>;
}
