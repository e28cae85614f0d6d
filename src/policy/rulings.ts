import type { Amendment, Grounds, StrayValue } from "../domain/inbox.ts";
import type { PolicyDecision } from "../domain/policy.ts";
import type { Access, Effect, Permit } from "../domain/ports/tool.ts";

export interface Allow {
  decision: "allow";
  rule: string;
  /** What this very call can do, which for a command depends on its permit. */
  effect: Effect;
  permit?: Permit;
}

export interface Deny {
  decision: "deny";
  rule: string;
  reason: string;
}

export interface Ask {
  decision: "ask";
  rule: string;
  reason: string;
  amendment?: Amendment;
  strays?: StrayValue[];
  /** What a yes would let the call do. */
  permit?: Permit;
}

export type Ruling = Allow | Deny | Ask;
export type Verdict = (Allow | Deny | (Omit<Ask, "permit"> & { fingerprint: string })) & Grounds;

/** What a call resolves to, and what the standing rules say of it, at the moment that it is judged. */
export interface Facts {
  effect: Effect;
  access: Access;
  policy: PolicyDecision;
}
