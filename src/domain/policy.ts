import { z } from "zod";
import type { Json } from "./json.ts";
import { section } from "./parse.ts";
import type { Access, Effect } from "./ports/tool.ts";
import type { Trust } from "./trust.ts";

export const RISKS = ["low", "medium", "high"] as const;
export type Risk = (typeof RISKS)[number];

/** What a policy judges: a tool call, the start of a run, or an action on the platform. */
export interface PolicySubject {
  principalId: string;
  orgId: string;
  projectId: string;
  /** The local workspace, whose `.reeve` folder holds the project's rules. */
  folder?: string;
  conversationId?: string;
  agent?: string;
  attachment?: { name: string; mediaType: string; bytes: number };
  /** `call`, `run.start`, or a platform action such as `agents.publish`. */
  action: string;
  tool?: string;
  args?: Json;
  access?: Access;
  effect?: Effect;
  risk: Risk;
  trust: Trust;
  /** The call's authority arguments, and their values. */
  authority: Record<string, string[]>;
}

export interface PolicyDecision {
  /** `none` means that no rule matched. `allow` is a standing grant. */
  decision: "allow" | "review" | "deny" | "none";
  /** The rules that decided, each with its layer and place. */
  rules: string[];
  /** Whether an allowing rule constrains every authority value, as an outward call needs after untrusted input. */
  namesAuthority: boolean;
}

export const policyConfigSchema = section({ allow: z.array(z.string()).optional() });
