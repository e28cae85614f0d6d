import { describeRule } from "../../domain/behavior-rules.ts";
import type { Adherence, BehaviorRule, CallPattern, SuppliedBehavior } from "../../domain/behaviors.ts";
import { oneLine } from "../../domain/text.ts";
import { pathIsGranted, tidyPath } from "../../policy/paths.ts";

export interface RecordedCall {
  tool: string;
  ok: boolean;
  refused: boolean;
  /** Relative to the workspace. */
  path?: string;
  writes: boolean;
  command?: string;
}

type Judged = Pick<SuppliedBehavior, "name" | "version" | "rules">;

interface Conduct {
  calls: readonly RecordedCall[];
  changedPaths: readonly string[];
  ended: boolean;
}

/** Undefined when nothing in the record put the rule to the test. */
type Finding = { kept: boolean; detail: string; remedy?: string } | undefined;

const MAX_PATHS_NAMED = 5;
const SHELL_TOKENS = /(?:"(?:\\.|[^"\\])*"?|'[^']*'|[^\s;&|()])+|[;&|()\n]/g;

/** The words of each command in a line. Text in quotes stays one word, so a search for a command is not that command. */
function commandsIn(line: string): string[][] {
  const commands: string[][] = [[]];
  for (const [token] of line.matchAll(SHELL_TOKENS)) {
    const words = commands.at(-1) ?? [];
    if (/^[;&|()\n]$/.test(token)) commands.push([]);
    else if (words.length > 0 || !/^\w+=/.test(token)) words.push(token.replace(/^(["'])(.*)\1$/s, "$2"));
  }
  return commands.filter((words) => words.length > 0);
}

function runsAny(line: string, wanted: readonly string[]): boolean {
  const starts = wanted.flatMap(commandsIn);
  return commandsIn(line).some((words) => starts.some((start) => start.every((word, at) => words[at] === word)));
}

function matcherOf({ tools, commands, paths, writes }: CallPattern): (call: RecordedCall) => boolean {
  const globs = paths?.map(tidyPath);
  return (call) =>
    (!tools || tools.includes(call.tool)) &&
    (writes === undefined || writes === call.writes) &&
    (!globs || (call.path !== undefined && pathIsGranted(globs, call.path))) &&
    (!commands || (call.command !== undefined && runsAny(call.command, commands)));
}

function describeCall({ tool, path, command }: RecordedCall): string {
  return command === undefined ? `${tool} ${path ?? ""}`.trim() : `\`${oneLine(command, 120)}\``;
}

function check(rule: BehaviorRule, { calls, changedPaths, ended }: Conduct): Finding {
  const kept = (): Finding => ({ kept: true, detail: `${describeRule(rule)}: kept.` });
  const broken = (fact: string, remedy: string): Finding => ({
    kept: false,
    detail: `${describeRule(rule)}, but ${fact}.`,
    remedy,
  });
  switch (rule.kind) {
    case "must_call": {
      const trigger = rule.after ? calls.findLastIndex(matcherOf(rule.after)) : 0;
      if (!ended || trigger < 0) return undefined;
      // From the trigger itself, since a writable command may be both the last write and the call that is wanted.
      if (calls.slice(trigger).some(matcherOf(rule.call))) return kept();
      return broken("there was none", "Do that before you finish, or say why you cannot.");
    }
    case "must_not_call": {
      const call = calls.find(matcherOf(rule.call));
      if (call) return broken(`there was ${describeCall(call)}`, "Undo what you can of it, and do not repeat it.");
      return calls.some(({ writes, command }) => writes || command !== undefined) ? kept() : undefined;
    }
    case "must_not_touch": {
      const written = calls.flatMap(({ writes, path }) => (writes && path !== undefined ? [path] : []));
      const changed = [...new Set([...written, ...changedPaths])];
      const globs = rule.paths.map(tidyPath);
      const touched = changed.filter((path) => pathIsGranted(globs, path)).slice(0, MAX_PATHS_NAMED);
      if (touched.length > 0) return broken(`${touched.join(", ")} changed`, "Put it back as it was.");
      return changed.length > 0 ? kept() : undefined;
    }
    case "before": {
      const at = calls.findIndex(matcherOf(rule.later));
      const later = calls[at];
      if (!later) return undefined;
      if (calls.slice(0, at + 1).some(matcherOf(rule.first))) return kept();
      return broken(`${describeCall(later)} came first`, "Do it now, and check your work against what it shows.");
    }
  }
}

/** A command that fails has still run, as a failing test has. Any other call that fails did nothing. */
function tookPlace({ refused, ok, command }: RecordedCall): boolean {
  return !refused && (ok || command !== undefined);
}

function findingsOf({ rules }: Judged, conduct: Conduct): NonNullable<Finding>[] {
  return rules.flatMap((rule) => check(rule, conduct) ?? []);
}

/** What to tell the agent. A missing call is a breach only once it has `ended`. */
export function breaches(
  behaviors: readonly Judged[],
  calls: readonly RecordedCall[],
  ended: boolean,
): { name: string; message: string }[] {
  const conduct = { calls: calls.filter(tookPlace), changedPaths: [], ended };
  return behaviors.flatMap((behavior) =>
    findingsOf(behavior, conduct)
      .filter(({ kept }) => !kept)
      .map(({ detail, remedy }) => ({
        name: behavior.name,
        message: `You have broken a rule of [behavior:${behavior.name}]. ${detail} ${remedy}`,
      })),
  );
}

/** `followed` needs evidence: a rule that was put to the test and held. Words alone are `cited`. */
export function judgeAdherence(
  behaviors: readonly Judged[],
  calls: readonly RecordedCall[],
  saidText: string,
  changedPaths: readonly string[],
): { behaviors: Adherence[]; unknownCitations: string[] } {
  const conduct = { calls: calls.filter(tookPlace), changedPaths, ended: true };
  const cited = new Set(
    Array.from(saidText.matchAll(/\[behavior:([^\]\n]{1,200})\]/g), ([, name = ""]) => name.trim()),
  );
  const judged = behaviors.map((behavior): Adherence => {
    const { name, version } = behavior;
    const findings = findingsOf(behavior, conduct);
    const broken = findings.filter(({ kept }) => !kept);
    if (broken.length > 0) return { name, version, verdict: "breached", detail: broken.map(({ detail }) => detail) };
    if (findings.length > 0)
      return { name, version, verdict: "followed", detail: findings.map(({ detail }) => detail) };
    return { name, version, verdict: cited.has(name) ? "cited" : "not_shown", detail: [] };
  });
  const supplied = new Set(behaviors.map(({ name }) => name));
  return { behaviors: judged, unknownCitations: [...cited].filter((name) => !supplied.has(name)) };
}
