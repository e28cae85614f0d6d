import { z } from "zod";
import type { Role } from "./agents.ts";
import { section } from "./parse.ts";
import type { Label } from "./trust.ts";

export const BEHAVIOR_STATUSES = ["draft", "in_review", "approved", "deprecated"] as const;
export type BehaviorStatus = (typeof BEHAVIOR_STATUSES)[number];

const words = (max: number): z.ZodString =>
  z.string().trim().min(1, "must not be empty").max(max, `must be at most ${max} characters`);
const list = z.array(words(500)).min(1, "must not be empty").max(100);

const callPatternSchema = z
  .strictObject({
    tools: list.optional().describe("Any of these tools"),
    commands: list.optional().describe("A command that starts with any of these, such as npm test"),
    paths: list.optional().describe("A file tool on a path that any of these globs matches"),
    writes: z.boolean().optional().describe("Whether the call writes"),
  })
  .refine((pattern) => Object.values(pattern).some((part) => part !== undefined), {
    message: "needs tools, commands, paths or writes",
  });

const ruleSchema = z.discriminatedUnion("kind", [
  z.strictObject({
    kind: z.literal("must_call"),
    call: callPatternSchema,
    after: callPatternSchema.optional().describe("Only if such a call is made, and then after the last one"),
  }),
  z.strictObject({ kind: z.literal("must_not_call"), call: callPatternSchema }),
  z.strictObject({ kind: z.literal("must_not_touch"), paths: list }),
  z.strictObject({ kind: z.literal("before"), first: callPatternSchema, later: callPatternSchema }),
]);

const conditionsSchema = section({
  roles: z
    .array(z.enum(["student", "teacher", "strategist"]))
    .min(1)
    .optional(),
  phases: z
    .array(z.enum(["planning", "executing"]))
    .min(1)
    .optional(),
  paths: list.optional().describe("Globs; it applies to work that may touch them"),
  tags: list.optional().describe("It applies to work with any of these labels"),
  always: z.boolean().optional().describe("It applies whatever the request's words"),
});

export const behaviorName = words(200).regex(/^\P{Cc}*$/u, "must be one line");

export const behaviorFields = {
  description: words(10_000).describe("When it applies, in a sentence or two"),
  instruction: words(200_000).describe("What to do"),
  examples: z.array(words(10_000)).max(1000).optional().describe("Requests that it served, or should be found by"),
  conditions: conditionsSchema.optional().describe("roles, phases, paths, tags and always; all that are set must hold"),
  rules: z.array(ruleSchema).max(50).optional().describe("What Reeve checks against the agent's calls"),
};

/** A call matches if it fits every part that is set. */
export type CallPattern = z.output<typeof callPatternSchema>;
export type BehaviorRule = z.output<typeof ruleSchema>;
export type Conditions = z.output<typeof conditionsSchema>;

export interface BehaviorContent {
  description: string;
  instruction: string;
  examples: string[];
  conditions: Conditions;
  rules: BehaviorRule[];
  /** A skill's own `allowed-tools`, in another program's names. It is shown and exported, and grants nothing. */
  allowedTools?: string | string[];
  /** The text files that came with a skill, by their paths from its folder. */
  files?: Record<string, string>;
}

/** Its content never changes. Only the decision on it and the comments are added later. */
export interface BehaviorVersion {
  version: number;
  content: BehaviorContent;
  label: Label;
  createdBy: string;
  createdAt: number;
  decision?: { verdict: "approved" | "rejected"; by: string; at: number; reason?: string };
  comments: { runId: string; text: string; at: number }[];
}

export interface Behavior {
  id: string;
  orgId: string;
  /** Null for the whole org. */
  projectId: string | null;
  name: string;
  /** The status and description are those of `version`: the latest, unless that was rejected for an earlier one. */
  status: BehaviorStatus;
  description: string;
  version: number;
  latestVersion: number;
  /** The version that agents are given, even while a later one is reviewed. */
  approvedVersion: number | null;
  /** The file that it was imported from, and a hash of what that held. */
  origin?: { file: string; hash: string };
  createdAt: number;
  updatedAt: number;
}

/** A run's word for a version. Merged duplicates leave one each. */
export interface Proposal {
  behaviorId: string;
  version: number;
  runId: string;
  /** The run that the proposing run reflected on. */
  basedOn?: string;
  label: Label;
  outcome: "created" | "revised" | "merged";
  /** A merged proposal's own words, where they differ. */
  wording?: string;
}

export interface BehaviorView extends Behavior, BehaviorContent {
  versions: Omit<BehaviorVersion, "content">[];
  proposals: Proposal[];
}

/** An approved version, as an agent is given it. */
export interface SuppliedBehavior {
  id: string;
  name: string;
  version: number;
  description: string;
  instruction: string;
  rules: BehaviorRule[];
  /** The paths of its files. */
  files?: string[];
  score: number;
  roles?: Role[];
  /** The chance that it had of being held out of this run. */
  holdout?: number;
}

export interface Adherence {
  name: string;
  version: number;
  verdict: "followed" | "breached" | "cited" | "not_shown";
  detail: string[];
}

/** That a run was given a version, or would have been but for the holdout. */
export interface BehaviorUse {
  runId: string;
  behaviorId: string;
  version: number;
  heldOut: boolean;
  holdout: number;
  request: string;
}

export interface Estimate {
  value: number;
  /** The 95% interval. */
  low: number;
  high: number;
}

export interface Sample {
  runs: number;
  successRate: Estimate | null;
  meanTokens: Estimate | null;
}

export interface VersionReport {
  version: number;
  comparison: "randomised" | "observational";
  with: Sample;
  without: Sample;
  /** With, less without. Null on too few runs. */
  difference: { successRate: Estimate; meanTokens: Estimate } | null;
  finding: string;
}

export interface BehaviorReport {
  id: string;
  name: string;
  versions: VersionReport[];
}
