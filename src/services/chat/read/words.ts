import type { CardLink } from "../../../domain/chat.ts";
import * as V from "../../../knowledge/chat/vocabulary.ts";
import { Unclear } from "../requests.ts";

/** What is known around a message, so that reading it needs no look-up. */
export interface Surroundings {
  /** What "it" stands for: the thread's subject, else the conversation's latest card of each kind. */
  focus: Partial<Record<CardLink["kind"], string>>;
  latest?: CardLink["kind"];
  /** The words in the message that are ids of items. UTF-8 has the same shape. */
  items: string[];
  /** The names and keys of the projects, in lower case. */
  projects: string[];
  attachmentIds: string[];
}

export const ITEM_ID = /\b[A-Z][A-Z0-9]{0,9}-\d+\b/gi;
/** A quoted phrase, or one word. */
export const NAME = String.raw`(?:"[^"]+"|“[^”]+”|'[^']+'|[\p{L}\p{N}@][\p{L}\p{N}_-]*)`;

/** A pattern for any of the router's words of these kinds, the longest first. */
export function anyOf(...kinds: ReadonlySet<string>[]): string {
  const phrases = [...new Set(kinds.flatMap((kind) => [...kind]))].filter((word) => !word.startsWith("<"));
  const patterns = phrases
    .sort((a, b) => b.length - a.length)
    .map((phrase) => phrase.replace("_would", "(?:['’]d| would)").replaceAll("_", "[ -]"));
  return `(?:${patterns.join("|")})`;
}

const POLITE = new RegExp(String.raw`^${anyOf(V.POLITE)}\b[\s,:!]*`, "i");
const COURTESY =
  /^(?:(?:hey|hi|ok(?:ay)?|yes|please|pls|kindly|now|also|then|just|reeve|let'?s|go ahead and|(?:can|could|would|will) (?:you|we)|i(?:'d| would) like (?:you )?to|(?:i|we) (?:want|need) (?:you )?to)\b[\s,:!]*)+/i;

export function withoutCourtesy(text: string): string {
  return text
    .replace(COURTESY, "")
    .replace(POLITE, "")
    .replace(COURTESY, "")
    .replace(/,? (?:please|thanks|thank you)[.!?]*$/i, "")
    .trim();
}

export function unquoted(text: string): string {
  const trimmed = text.trim().replace(/(?<!\.)[.?]$/, "");
  return /^(?:"([^"]*)"|“([^”]*)”|'([^']*)'|`([^`]*)`)$/.exec(trimmed)?.slice(1).find(Boolean) ?? trimmed;
}

const compiled = new Map<string, RegExp>();

/** The groups of the first pattern that matches, whatever the case. Undefined if none does. */
export function match(text: string, ...patterns: string[]): string[] | undefined {
  for (const pattern of patterns) {
    const expression = compiled.get(pattern) ?? new RegExp(pattern, "isu");
    compiled.set(pattern, expression);
    const found = expression.exec(text);
    if (found) return found.slice(1).map((group) => group?.trim() ?? "");
  }
  return undefined;
}

export function firstOf<Key extends string>(text: string, patterns: Record<Key, string>): Key | undefined {
  return (Object.keys(patterns) as Key[]).find((key) => match(text, String.raw`\b(?:${patterns[key]})\b`));
}

export function idIn(text: string, kind: "plan" | "run"): string | undefined {
  return match(text, String.raw`\b(${kind}_[a-z0-9]{8,})\b`)?.[0];
}

/** Takes "in project shop" out of a message. Ordinary words such as "in the whole project" stay. */
export function splitProject(text: string, { projects }: Surroundings): { project?: string; rest: string } {
  const phrase = new RegExp(
    String.raw`\s(?:in|for|on|to|under) (?:the )?(?:project (${NAME})|(${NAME}) project\b)`,
    "giu",
  );
  for (const found of text.matchAll(phrase)) {
    const project = unquoted(found[1] ?? found[2] ?? "");
    const after = text.slice(found.index + found[0].length);
    const isQuoted = text.slice(0, found.index).split('"').length % 2 === 0;
    const isNamed = found[1] !== undefined && /^(?:[:,]|\.?$)/.test(after);
    if (!isQuoted && (isNamed || projects.includes(project.toLowerCase())))
      return { project, rest: text.slice(0, found.index) + after };
  }
  return { rest: text };
}

export function need<Value>(value: Value | undefined, question: string): Value {
  if (value === undefined || value === "") throw new Unclear(question);
  return value;
}

const MAX_BRIEF_CHARS = 2000;

/** For requests that hold no long text of the person's own, whose patterns would be slow on one. */
export function brief(text: string): string {
  if (text.length <= MAX_BRIEF_CHARS) return text;
  throw new Unclear(`That is too long for this kind of request. Say it in at most ${MAX_BRIEF_CHARS} characters.`);
}
