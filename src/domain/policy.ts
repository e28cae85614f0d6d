import { z } from "zod";
import { messageOf } from "./errors.ts";
import type { Json, JsonObject } from "./json.ts";
import { section } from "./parse.ts";
import { parseAttachmentRule, parseRule, ruleOnTool } from "./policy-syntax.ts";
import type { Access, Effect } from "./ports/tool.ts";
import type { Trust } from "./trust.ts";

const RISKS = ["low", "medium", "high"] as const;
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
  /** The agents that handed the work down to it. Their rules bind it too. */
  delegatedBy?: readonly string[];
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
  /** For a search or listing: the paths that it must leave out, as globs in lower case. */
  unreadable?: string[];
}

export const RULE_EFFECTS = ["allow", "ask", "deny"] as const;
export type RuleEffect = (typeof RULE_EFFECTS)[number];

/** The layers that can have a stored policy of their own. The other three are sections of any policy. */
export const STORED_LAYERS = ["org", "user", "project", "conversation", "agent"] as const;
export type StoredLayer = (typeof STORED_LAYERS)[number];
export type Layer = StoredLayer | "tool" | "attachment" | "risk";

export interface ListRule {
  kind: "list";
  effect: RuleEffect;
  text: string;
  line: number;
  /** The section that holds it, and the agent, tool or risk that the section is for. */
  section?: { layer: "agent" | "tool" | "attachment" | "risk"; name: string };
}

export interface CedarRule {
  kind: "cedar";
  effect: RuleEffect;
  /** Its `@id`, or else its text on one line. */
  text: string;
  line: number;
  /** In Cedar's JSON form. */
  policy: JsonObject;
  /** The arguments that its `@authority` annotation says it constrains. */
  authority: string[];
}

export type WrittenRule = ListRule | CedarRule;

/** What a Cedar policy may read from `context`. */
export const CONTEXT_KEYS = [
  ...["name", "org", "project", "conversation", "agent", "risk", "trust", "effect", "access"],
  ...["path", "command", "commands", "url", "host", "args", "authority", "attachment"],
] as const;

export interface StoredPolicy {
  id: string;
  orgId: string;
  layer: StoredLayer;
  /** The person, project, conversation or agent that it is for. Empty for the org. */
  target: string;
  text: string;
  rules: WrittenRule[];
  updatedBy: string;
  updatedAt: number;
}

export type PolicyEvent = { by: string; layer: StoredLayer; target: string } & (
  | { type: "policy:set"; content: string }
  | { type: "policy:delete" }
);

const MAX_RULE_CHARS = 2000;

type Lists = Partial<Record<RuleEffect, string[]>>;

function listsOf(parse: (text: string) => unknown): Record<RuleEffect, z.ZodOptional<z.ZodArray<z.ZodString>>> {
  const rule = z
    .string()
    .trim()
    .min(1, "must not be empty")
    .max(MAX_RULE_CHARS)
    .superRefine((text, context) => {
      try {
        if (text) parse(text);
      } catch (error) {
        context.addIssue({ code: "custom", message: messageOf(error) });
      }
    });
  const list = z.array(rule).optional();
  return {
    allow: list.describe("Runs without asking."),
    ask: list.describe("Waits for a person, whatever allows it."),
    deny: list.describe("Is refused, whatever else applies."),
  };
}

const lists = listsOf(parseRule);
const effect = z.enum(RULE_EFFECTS).optional();
const toolName = z.string().regex(/^[^\s(),]+$/, "must be a tool's name");

export const policyConfigSchema = section({
  ...lists,
  agents: z.record(z.string(), section(lists)).optional().describe("Rules for one agent, by its name."),
  tools: z
    .record(toolName, section(listsOf((text) => parseRule(ruleOnTool("tool", text)))))
    .optional()
    .describe("Rules for one tool, each being what would go in its parentheses."),
  attachments: section(listsOf(parseAttachmentRule))
    .optional()
    .describe("By name, media type or size, as in *.exe, video/* or >10MB."),
  risk: section({ low: effect, medium: effect, high: effect }).optional().describe("By the risk of the action."),
});

export type PolicyConfig = z.output<typeof policyConfigSchema>;

/** Every rule of a `policy` key, with the line that `lineOf` gives for its path. */
export function rulesOfConfig(config: PolicyConfig, lineOf: (path: (string | number)[]) => number): ListRule[] {
  const from = (held: Lists | undefined, path: string[], section?: ListRule["section"]): ListRule[] =>
    RULE_EFFECTS.flatMap((effect) =>
      (held?.[effect] ?? []).map((text, index) => ({
        kind: "list" as const,
        effect,
        text: section?.layer === "tool" ? ruleOnTool(section.name, text) : text,
        line: lineOf([...path, effect, index]),
        section,
      })),
    );
  const named = (key: "agents" | "tools", layer: "agent" | "tool"): ListRule[] =>
    Object.entries(config[key] ?? {}).flatMap(([name, held]) => from(held, [key, name], { layer, name }));
  const byRisk = RISKS.flatMap((name): ListRule[] => {
    const effect = config.risk?.[name];
    const section = { layer: "risk", name } as const;
    return effect ? [{ kind: "list", effect, text: `${name} risk`, line: lineOf(["risk", name]), section }] : [];
  });
  return [
    ...from(config, []),
    ...named("agents", "agent"),
    ...named("tools", "tool"),
    ...from(config.attachments, ["attachments"], { layer: "attachment", name: "" }),
    ...byRisk,
  ];
}
