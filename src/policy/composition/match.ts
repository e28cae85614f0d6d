import { hostIsGranted } from "../../domain/hosts.ts";
import type { ListRule } from "../../domain/policy.ts";
import { parseAttachmentRule, parseRule, type RuleSyntax } from "../../domain/policy-syntax.ts";
import { isPlainLine } from "../commands.ts";
import { pathCatcher, pathIsGranted, tidyPath } from "../paths.ts";
import type { Facts } from "./facts.ts";
import { readScript, resembles, startsLike, withoutSetting } from "./shell.ts";
import { isNarrow, like, urlMatches, valueIsAllowed, valueIsCaught } from "./values.ts";

export interface Match {
  /** The authority arguments that the rule constrains. */
  constrains: string[];
  /** For an allow on commands: what it grants of this line. It holds only if such rules together cover the line. */
  commands?: string[];
}

export type Matcher = (facts: Facts) => Match | undefined;

const PLAIN: Match = { constrains: [] };

export function matcherOf({ text, effect, section }: ListRule): Matcher {
  if (section?.layer === "risk") return ({ subject }) => (subject.risk === section.name ? PLAIN : undefined);
  if (section?.layer === "attachment") return attachmentMatcher(text);
  const matcher = callMatcher(parseRule(text), effect !== "allow");
  if (section?.layer !== "agent") return matcher;
  return (facts) => (facts.subject.agent && like(section.name, facts.subject.agent) ? matcher(facts) : undefined);
}

function attachmentMatcher(text: string): Matcher {
  const rule = parseAttachmentRule(text);
  return ({ subject: { attachment } }) => {
    if (!attachment) return undefined;
    if ("overBytes" in rule) return attachment.bytes > rule.overBytes ? PLAIN : undefined;
    const value = rule.field === "name" ? attachment.name : attachment.mediaType.replace(/;.*/s, "");
    return like(rule.pattern, value.trim().toLowerCase()) ? PLAIN : undefined;
  };
}

function namesCall(pattern: string, { name, subject }: Facts, tightens: boolean): boolean {
  // A rule on writing a file would mean little if the file could still be edited or deleted.
  if (pattern === "write_file" && (tightens ? subject.access?.kind === "write" : name === "edit_file")) return true;
  if (pattern === "read_file" && tightens && subject.access?.kind === "read") return true;
  return pattern.includes("*") ? like(pattern, name) : pattern === name;
}

function callMatcher({ name, only, target, conditions }: RuleSyntax, tightens: boolean): Matcher {
  const matchTarget = target === undefined ? undefined : targetMatcher(target, tightens);
  const narrowKeys = conditions.filter(({ patterns }) => patterns.every(isNarrow)).map(({ key }) => key);
  const hosts = conditions.find(({ key }) => key === "hosts")?.patterns ?? [];

  return (facts) => {
    if (only === (facts.subject.tool === undefined ? "tools" : "actions")) return undefined;
    if (!namesCall(name, facts, tightens)) return undefined;
    const { access } = facts.subject;
    for (const { key, patterns } of conditions) {
      if (!tightens && key === "hosts" && access?.kind === "command") continue;
      if (!(tightens ? anyIsCaught(patterns, facts, key) : allAreAllowed(patterns, facts.values(key))))
        return undefined;
    }
    // Allowing a command does not open the network to it.
    const isListed = (host: string): boolean =>
      hosts.includes("*") || hosts.includes(host) || hostIsGranted(hosts, host, 443);
    if (!tightens && access?.kind === "command" && !access.hosts.every(isListed)) return undefined;

    const match = matchTarget ? matchTarget(facts) : PLAIN;
    return match && { ...match, constrains: [...match.constrains, ...narrowKeys] };
  };
}

function anyIsCaught(patterns: readonly string[], { readings }: Facts, key: string): boolean {
  return readings(key).some((value) => valueIsCaught(patterns, value));
}

function allAreAllowed(patterns: readonly string[], values: readonly string[]): boolean {
  return values.length > 0 && values.every((value) => valueIsAllowed(patterns, value));
}

/** As in .gitignore, a bare name tightens at any depth. Some disks ignore case. */
function caughtGlobs(target: string): string[] {
  const glob = (tidyPath(target) || "**").toLowerCase();
  return glob.includes("/") ? [glob] : [glob, `**/${glob}`];
}

/** The paths, in lower case, that a rule keeps from being read freely. */
export function unreadableBy({ text, effect, section }: ListRule): string[] {
  if (effect === "allow" || section?.layer === "risk" || section?.layer === "attachment") return [];
  const { name, target } = parseRule(text);
  return name === "read_file" && target !== undefined ? caughtGlobs(target) : [];
}

function targetMatcher(target: string, tightens: boolean): Matcher {
  const naming = (...keys: string[]): Match => ({ constrains: isNarrow(target) ? keys : [] });
  const globs = [tidyPath(target) || "**"];
  let catches: ((path: string) => boolean) | undefined;
  const alternatives = target.split("|").map((one) => one.trim());
  let patterns: (readonly string[])[] | undefined;

  return (facts) => {
    const { access, authority } = facts.subject;
    if (access && "target" in access) {
      const { path } = access.target;
      if (!tightens) return pathIsGranted(globs, path) ? naming("path") : undefined;
      catches ??= pathCatcher(caughtGlobs(target));
      // With the slash, `private/**` catches a listing of that folder.
      return catches(`${path.toLowerCase()}${access.kind === "read" ? "/" : ""}`) ? naming("path") : undefined;
    }
    const constrains = (keys: string[]): Match => ({ constrains: alternatives.every(isNarrow) ? keys : [] });
    const { url } = facts;
    if (url) return alternatives.some((one) => urlMatches(one, url, tightens)) ? constrains(["url"]) : undefined;
    if (access?.kind === "command") {
      patterns ??= readScript(target).parts.map(({ words }) => (tightens ? withoutSetting(words) : words));
      if (tightens) return isCaught(target, patterns, facts) ? PLAIN : undefined;
      const commands = grantedBy(target, patterns, facts);
      return commands.length > 0 ? { ...naming("command", "args"), commands } : undefined;
    }
    if (tightens) return anyIsCaught(alternatives, facts, "") ? PLAIN : undefined;
    return allAreAllowed(alternatives, Object.values(authority).flat())
      ? constrains(Object.keys(authority))
      : undefined;
  };
}

type Patterns = readonly (readonly string[])[];

/** A compound pattern, such as `curl * | sh`, needs each of its parts somewhere in the line. */
function isCaught(target: string, patterns: Patterns, { line, commands }: Facts): boolean {
  if (like(target, line)) return true;
  return patterns.length > 0 && patterns.every((pattern) => commands().some((words) => resembles(pattern, words)));
}

function grantedBy(target: string, patterns: Patterns, { parts }: Facts): string[] {
  const [pattern, ...more] = patterns;
  if (!pattern) return [];
  const matching = parts().filter(({ words }) => startsLike(pattern, words));
  if (matching.length === 0) return [];
  // Its words alone would grant a part without what joins or redirects it.
  return more.length > 0 || /[<>$`]/.test(target) ? [target] : matching.map(({ text }) => text).filter(isPlainLine);
}
