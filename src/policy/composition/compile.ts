import { fingerprint, isJsonObject, type Json, type JsonObject } from "../../domain/json.ts";
import {
  type CedarRule,
  CONTEXT_KEYS,
  type Layer,
  type RuleEffect,
  type StoredLayer,
  type WrittenRule,
} from "../../domain/policy.ts";
import type { CedarPolicy } from "../../domain/ports/policy.ts";
import { resourceOf } from "./facts.ts";
import { type Matcher, matcherOf, unreadableBy } from "./match.ts";

export interface RuleSource {
  layer: StoredLayer;
  place: string;
  /** False for a repository that the user has not trusted, whose allows have no effect. */
  mayAllow: boolean;
}

export interface Rule extends CedarPolicy {
  source: RuleSource;
  layer: Layer;
  effect: RuleEffect;
  /** As decisions name it. */
  label: string;
  /** The keys of `context` that it reads. */
  reads: string[];
  /** For a Cedar rule, only whether its scope can hold. */
  match: Matcher;
  kind: WrittenRule["kind"];
  /** What it keeps from being read, and by which agents if not by all. */
  unreadable?: { globs: string[]; agent: string | undefined };
}

/** Cedar has no globs, shell syntax or URLs, so a list's pattern is matched first and reaches it as a fact. */
function cedarOfList(id: string, effect: RuleEffect): JsonObject {
  const matched = { ".": { left: { Var: "context" }, attr: "matched" } };
  return {
    effect: effect === "allow" ? "permit" : "forbid",
    principal: { op: "All" },
    action: { op: "All" },
    resource: { op: "All" },
    conditions: [{ kind: "when", body: { contains: { left: matched, right: { Value: id } } } }],
  };
}

/** The one entity that a part of a scope is limited to, if it is. */
function onlyId(constraint: Json | undefined): Json | undefined {
  return isJsonObject(constraint) && isJsonObject(constraint.entity) ? constraint.entity.id : undefined;
}

function scopeMatcher({ policy, authority }: CedarRule): Matcher {
  const [action, resource] = [onlyId(policy.action), onlyId(policy.resource)];
  return ({ subject }) =>
    (action ?? subject.action) === subject.action && (resource === undefined || resource === resourceOf(subject).id)
      ? { constrains: authority }
      : undefined;
}

export function compileRules(written: readonly WrittenRule[], source: RuleSource): Rule[] {
  return written.map((rule) => {
    const { kind, effect, text, line } = rule;
    const id = fingerprint([rule, source]).slice(0, 24);
    const section = rule.kind === "list" ? rule.section : undefined;
    const layer = section?.layer ?? source.layer;
    const scope = section?.layer === "agent" ? `agent ${section.name}` : layer;
    const common = { id, kind, source, layer, effect, label: `${scope}: ${effect} ${text} at ${source.place}:${line}` };
    if (rule.kind === "list") {
      const unreadable = { globs: unreadableBy(rule), agent: section?.layer === "agent" ? section.name : undefined };
      return { ...common, policy: cedarOfList(id, effect), reads: [], match: matcherOf(rule), unreadable };
    }
    const json = JSON.stringify(rule.policy.conditions);
    const reads = CONTEXT_KEYS.filter((key) => json.includes(`"${key}"`));
    return { ...common, policy: rule.policy, reads, match: scopeMatcher(rule) };
  });
}
