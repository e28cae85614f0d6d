import type { Layer, PolicyDecision, PolicySubject, RuleEffect } from "../../domain/policy.ts";
import type { PolicyPort } from "../../domain/ports/policy.ts";
import { commandIsGranted } from "../commands.ts";
import type { Rule } from "./compile.ts";
import { factsOf, requestOf } from "./facts.ts";
import type { Match } from "./match.ts";
import { like } from "./values.ts";

interface MatchedRule {
  layer: Layer;
  effect: RuleEffect;
  rule: string;
  /** An error in a rule denies. An `untrusted` allow is a repository's, and has no effect. */
  outcome: "decides" | "overridden" | "untrusted" | "error";
}

export interface Composition extends PolicyDecision {
  matched: MatchedRule[];
}

const DECISIONS = { deny: "deny", ask: "review", allow: "allow" } as const;
const STRICTEST_FIRST = ["deny", "ask", "allow"] as const;

export function denial(reasons: string[]): Composition {
  return { decision: "deny", rules: reasons, namesAuthority: false, matched: [] };
}

const isWithheld = ({ effect, source }: Rule): boolean => effect === "allow" && !source.mayAllow;

/** Deny beats review and review beats allow, whichever layers they are in. A rule that cannot be evaluated denies. */
export async function compose(
  rules: readonly Rule[],
  subject: PolicySubject,
  evaluate: PolicyPort["evaluate"],
): Promise<Composition> {
  const facts = factsOf(subject);
  const matches = new Map<Rule, Match>();
  for (const rule of rules) {
    const match = rule.match(facts);
    if (match) matches.set(rule, match);
  }
  dropPartialCommandGrants(matches, facts.line);
  const below = unreadableBelow(rules, matches, subject);
  if (matches.size === 0) return { decision: "none", rules: [], namesAuthority: false, matched: [], ...below };

  // A rule that is written twice on one line is one policy.
  const candidates = [...new Map([...matches.keys()].map((rule) => [rule.id, rule])).values()];
  const listed = candidates.filter(({ kind }) => kind === "list").map(({ id }) => id);
  const keys = candidates.flatMap(({ reads }) => reads);
  const { satisfied, errors } = await evaluate(candidates, requestOf(facts, keys, listed));

  const held = candidates.filter(({ id }) => satisfied.includes(id));
  const failed = candidates.flatMap((rule): MatchedRule[] => {
    const error = errors.find(({ id }) => id === rule.id);
    if (!error || isWithheld(rule)) return [];
    const { layer, effect, label } = rule;
    return [{ layer, effect, rule: `${label} could not be evaluated: ${error.message}`, outcome: "error" }];
  });
  const counting = held.filter((rule) => !isWithheld(rule));
  const winner =
    failed.length > 0 ? "deny" : STRICTEST_FIRST.find((one) => counting.some(({ effect }) => effect === one));
  const deciding = counting.filter(({ effect }) => effect === winner);
  const outcomeOf = (rule: Rule): MatchedRule["outcome"] =>
    isWithheld(rule) ? "untrusted" : rule.effect === winner ? "decides" : "overridden";
  return {
    decision: winner ? DECISIONS[winner] : "none",
    rules: [...deciding.map(({ label }) => label), ...failed.map(({ rule }) => rule)],
    namesAuthority:
      winner === "allow" &&
      namesAuthority(
        deciding.flatMap((rule) => matches.get(rule) ?? []),
        subject,
        facts.line,
      ),
    matched: [
      ...held.map((rule) => ({ layer: rule.layer, effect: rule.effect, rule: rule.label, outcome: outcomeOf(rule) })),
      ...failed,
    ],
    ...below,
  };
}

/** A search of a folder reads all that is in it. A rule that matches the call itself decides the call instead. */
function unreadableBelow(
  rules: readonly Rule[],
  matches: ReadonlyMap<Rule, Match>,
  { access, tool, agent }: PolicySubject,
): Pick<PolicyDecision, "unreadable"> | undefined {
  if (access?.kind !== "read" || tool === "read_file") return undefined;
  const unreadable = rules.flatMap((rule) => {
    const { globs = [], agent: only } = rule.unreadable ?? {};
    return matches.has(rule) || (only !== undefined && !(agent && like(only, agent))) ? [] : globs;
  });
  return unreadable.length > 0 ? { unreadable } : undefined;
}

function coverLine(matches: readonly Match[], line: string): boolean {
  return commandIsGranted(
    matches.flatMap(({ commands }) => commands ?? []),
    line,
  );
}

/** Several allows may cover a compound line between them. If they do not, none of them holds. */
function dropPartialCommandGrants(matches: Map<Rule, Match>, line: string): void {
  const partial = [...matches].filter(([, { commands }]) => commands);
  const counting = partial.filter(([rule]) => !isWithheld(rule));
  const cover = (some: typeof partial): boolean =>
    some.length > 0 &&
    coverLine(
      some.map(([, match]) => match),
      line,
    );
  if (cover(counting)) return;
  for (const [rule] of cover(partial) ? counting : partial) matches.delete(rule);
}

function namesAuthority(allowing: readonly Match[], { authority }: PolicySubject, line: string): boolean {
  const keys = Object.keys(authority).filter((key) => authority[key]?.length);
  const naming = allowing.filter(
    ({ constrains }) =>
      constrains.length > 0 &&
      keys.every((key) => constrains.some((named) => key === named || key.startsWith(`${named}.`))),
  );
  return naming.some(({ commands }) => !commands) || (naming.length > 0 && coverLine(naming, line));
}
