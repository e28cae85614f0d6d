import type { Json } from "./json.ts";
import type { Access, Effect } from "./ports/tool.ts";
import type { Label, Trust } from "./trust.ts";

/** What "allow for the rest of this run" adds to the grant. */
export interface Amendment {
  write?: string[];
  commands?: string[];
  tools?: string[];
  hosts?: string[];
  /** Recipients and other authority values that count as named from then on. */
  values?: string[];
}

/** A value in an outward call that no person has named. `origin` is the untrusted source that holds it, if one does. */
export interface StrayValue {
  name: string;
  value: string;
  role: "authority" | "unknown";
  origin?: string;
}

export interface Vote {
  by: "guardian" | "arbiter";
  approves: boolean;
  reason: string;
}

/** What stands on the record with a verdict, beside its rule. */
export interface Grounds {
  /** The standing rules that matched. */
  policy?: string[];
  /** For a high-risk call. */
  votes?: Vote[];
}

/** The exact call that a person is asked about. */
export interface CallInQuestion {
  id: string;
  tool: string;
  args: Json;
  access: Access;
  /** Where its arguments came from. */
  label: Label;
}

export type InboxRequest = { id: string; reason: string } & (
  | (Grounds & {
      kind: "approval";
      call: CallInQuestion;
      effect: Effect;
      rule: string;
      strays?: StrayValue[];
      /** Of the tool, the arguments and what they resolve to. The approval holds for nothing else. */
      fingerprint: string;
      amendment?: Amendment;
    })
  /** The run's own task, which Guardian held. */
  | { kind: "approval"; call?: undefined; message: string }
  | { kind: "question"; call: CallInQuestion; choices?: string[] }
  | { kind: "in_doubt"; call: CallInQuestion }
);

export const RESOLUTIONS = ["happened", "retry", "give_up"] as const;

export type Decision =
  | { verb: "approve"; amendment?: Amendment; approvers?: string[] }
  | { verb: "deny"; reason?: string }
  | { verb: "answer"; text: string; trust: Trust }
  | { verb: "resolve"; outcome: (typeof RESOLUTIONS)[number]; output?: Json };

/** Who has approved so far, and how many different people must. */
export interface Approvals {
  approvals: { by: string; at: number }[];
  approvalsNeeded: number;
}

/** In the entry's own stream: an approval that was not yet enough. */
export interface PartApproval {
  type: "approval:add";
  by: string;
  runId: string;
  amends: boolean;
}

export type InboxStatus = "open" | "decided" | "withdrawn";

export type InboxEntry = InboxRequest & {
  runId: string;
  orgId: string;
  projectId: string;
  status: InboxStatus;
  createdAt: number;
};
