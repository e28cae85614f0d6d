import type { Role } from "../../domain/agents.ts";

/** The kinds of work that routing tells apart. An agent claims one by having it as a capability. */
export const WORK = {
  change: { role: "student", asks: "a change" },
  review: { role: "teacher", asks: "a review" },
  documentation: { role: "teacher", asks: "documentation" },
  explanation: { role: "teacher", asks: "an explanation" },
  research: { role: "teacher", asks: "research" },
  design: { role: "strategist", asks: "a design" },
  diagnosis: { role: "strategist", asks: "a root cause" },
} as const satisfies Record<string, { role: Role; asks: string }>;
export type Work = keyof typeof WORK;

export function isWork(capability: string): capability is Work {
  return Object.hasOwn(WORK, capability);
}

/** For an agent that declares none. */
export function roleFor(capabilities: readonly string[]): Role {
  return WORK[capabilities.find(isWork) ?? "change"].role;
}

export interface TaskReading {
  /** What it first asks for, and the words that say so. */
  work?: { kind: Work; cue: string };
  /** Words that mark it as having no precedent. */
  novelty?: string;
  /** Whether any part of it asks for files to change. */
  changesFiles: boolean;
  /** The words of its start, without those that say only what kind of work it is. */
  subject: string[];
}

const VERBS: Record<Work, string> = {
  change:
    "fix add implement change update remove delete rename refactor create write make build bump upgrade migrate " +
    "replace move edit correct repair patch port convert extract rewrite apply install set save commit resolve " +
    "address mend improve optimize optimise clean format generate draft revert merge split drop put append insert",
  review: "review audit critique inspect",
  documentation: "document proofread",
  explanation: "explain describe summarize summarise teach",
  research: "research investigate evaluate compare explore survey assess study analyze analyse",
  design: "design redesign architect rearchitect",
  diagnosis: "diagnose debug troubleshoot",
};
const WORK_OF_VERB = new Map(
  Object.entries(VERBS).flatMap(([kind, verbs]) => verbs.split(" ").map((verb) => [verb, kind as Work] as const)),
);

const MAX_READ_CHARS = 2000;
const MAX_SUBJECT_WORDS = 40;
const POLITENESS =
  /^((please|kindly|now|first|also|just|next|finally|carefully|quickly|briefly|(can|could|would|will) you|(i|we) (need|want|would like)( you)? to|help (me|us)( to)?|let's|you should) )+/;
const NEGATION = /^(don't|do not|never|no|not|without|avoid)\b/;
const QUESTION = /^(what|what's|how|why|where|which|who|tell me|show me|walk me)\b/;
const RESEARCH = /^(find out|look into|should (we|i))\b/;
const REVIEW = /^(code review|look over|(do|give|perform|run)( me)? an? (\w+ )?(review|audit))\b/;
const DOCUMENT =
  /\b(readme|docs|documentation|changelog|release notes|docstrings?|tutorial|guide|manual|runbook)\b(?= (for|of|on|about|in|to|with|so|that|md|page|section|entry)\b|$)/;
const CODE = /\b(tests?|code|bug|script|function|generator|command|endpoint|parser|button)\b/;
const DESIGN = /\b(architecture|architectural|design (doc|document|proposal)|adr|rfc(?! \d))\b/;
const CAUSE =
  /\b(root causes?|post ?mortem|keeps? (failing|crashing|breaking|timing out)|flaky|intermittent(ly)?|why\b.* (fail|crash|hang|leak|break)(s|ed|ing)?)\b/;
const NOVELTY = /\b(from scratch|greenfield|proof of concept|new (service|subsystem|system|protocol))\b/;
const EMPTY_WORDS = new Set([
  "code",
  "file",
  "files",
  "project",
  "change",
  "changes",
  "agent",
  "task",
  "use",
  "please",
]);

export function wordsOf(text: string): string[] {
  return (
    text
      .toLowerCase()
      .replaceAll("’", "'")
      .match(/[\p{L}\p{N}][\p{L}\p{N}_+#]*('\p{L}+)?/gu) ?? []
  );
}

/** Quoted text and code are what the task is about, not what it asks for. */
function clausesOf(goal: string): string[] {
  return goal
    .replace(/```.*?(```|$)|"[^"\n]*"/gs, " it ")
    .replace(/\S*\b(readme|changelog|docs)\b\S*?(?=[.,;]?(\s|$))/gi, (path, name) =>
      /\.(?!mdx?\b|rst\b|txt\b)\w/i.test(path) ? "it" : name,
    )
    .replace(/`[^`\n]*`|(?<!\S)\S*\w[/.]\w+/g, " it ")
    .split(/[.!?:](?:\s|$)|[\n,;]|\b(?:and|then|but)\b/i)
    .map((clause) => wordsOf(clause).join(" ").replace(POLITENESS, ""))
    .filter((clause) => clause !== "" && !NEGATION.test(clause));
}

function verbOf(clause: string): TaskReading["work"] {
  const [cue = ""] = clause.split(" ", 1);
  const kind = WORK_OF_VERB.get(cue);
  return kind && { kind, cue };
}

/** A clause asks for what its first verb says, unless the object makes that more exact, as in "update the README". */
function workOf(clause: string): TaskReading["work"] {
  const found = (kind: Work, pattern: RegExp): TaskReading["work"] => {
    const cue = pattern.exec(clause)?.[0];
    return cue === undefined ? undefined : { kind, cue };
  };
  const verb = verbOf(clause);
  if (verb && verb.kind !== "change" && verb.kind !== "research" && verb.kind !== "explanation") return verb;
  if (verb?.kind === "change") {
    const documentation = found("documentation", DOCUMENT);
    if (documentation && !CODE.test(clause.slice(0, clause.indexOf(documentation.cue)))) return documentation;
    return found("diagnosis", CAUSE) ?? found("design", DESIGN) ?? verb;
  }
  return (
    found("diagnosis", CAUSE) ??
    verb ??
    found("review", REVIEW) ??
    found("research", RESEARCH) ??
    found("explanation", QUESTION) ??
    (/^(propose|plan|decide|choose)\b/.test(clause) ? found("design", DESIGN) : undefined)
  );
}

/** The first sentence, unless that is too short to have a subject. */
function subjectLength(text: string): number {
  const { length } = wordsOf(text.split(/[.!?]\s|\n/, 1)[0] ?? "");
  return length < 4 ? MAX_SUBJECT_WORDS : Math.min(length, MAX_SUBJECT_WORDS);
}

export function pathsIn(goal: string): string[] {
  return goal.slice(0, MAX_READ_CHARS).match(/[\w@.-]+(?:\/[\w@.*-]+)+|\b[\w-]+\.[a-z]{1,5}\b/g) ?? [];
}

export function readTask(goal: string): TaskReading {
  const text = goal.slice(0, MAX_READ_CHARS);
  const clauses = clausesOf(text);
  // Later clauses are mostly findings and detail, which may mention any kind of work.
  const opening = clauses.slice(0, 3);
  const work = opening.map(workOf).find(Boolean);
  return {
    work,
    novelty: NOVELTY.exec(opening.join(", "))?.[0],
    changesFiles: clauses.some((clause) => ["change", "documentation"].includes(verbOf(clause)?.kind ?? "")),
    subject: wordsOf(text)
      .slice(0, subjectLength(text))
      .filter((word) => !WORK_OF_VERB.has(word) && !EMPTY_WORDS.has(word)),
  };
}
