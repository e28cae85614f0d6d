import type { Json } from "./json.ts";
import type { Access } from "./ports/tool.ts";
import type { Label, Trust } from "./trust.ts";

/** What "allow for the rest of this run" adds to the grant. */
export interface Amendment {
  write?: string[];
  commands?: string[];
  tools?: string[];
  hosts?: string[];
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
  | {
      kind: "approval";
      call: CallInQuestion;
      rule: string;
      /** Of the tool, the arguments and what they resolve to. The approval holds for nothing else. */
      fingerprint: string;
      amendment?: Amendment;
    }
  /** The run's own task, which Guardian held. */
  | { kind: "approval"; call?: undefined; message: string }
  | { kind: "question"; call: CallInQuestion; choices?: string[] }
  | { kind: "in_doubt"; call: CallInQuestion }
);

export const RESOLUTIONS = ["happened", "retry", "give_up"] as const;

export type Decision =
  | { verb: "approve"; amendment?: Amendment }
  | { verb: "deny"; reason?: string }
  | { verb: "answer"; text: string; trust: Trust }
  | { verb: "resolve"; outcome: (typeof RESOLUTIONS)[number]; output?: Json };

export type InboxStatus = "open" | "decided" | "withdrawn";

export type InboxEntry = InboxRequest & {
  runId: string;
  status: InboxStatus;
  createdAt: number;
};
