import * as V from "./vocabulary.ts";
import { type Word, wordsOf } from "./words.ts";

/** Only a `request` can ask for a change outright. A `remark` has no verb in front: "priority high on PAY-7". */
type Mood = "request" | "remark" | "question" | "negated" | "hypothetical";

export interface Clause {
  mood: Mood;
  /** The first word after any greeting and politeness. */
  verb: string;
  /** The words after the verb, up to the first preposition. */
  object: readonly string[];
  /** All the words after the verb. */
  rest: readonly string[];
  /** Put off, made conditional or only half asked for. */
  hedged: boolean;
}

const VERBS = [
  ...[V.READ, V.WANT, V.CREATE, V.CHANGE, V.REMOVE, V.PUBLISH, V.DISCOVER, V.PLAN, V.START, V.CODE],
  ...[V.HALT, V.CALL, V.CONNECT, V.ATTACH, V.PLACE, V.INVITE, V.ADMIT],
];
const SENTENCE_ENDS = new Set([".", "!", "?", ";", "\n"]);
const PAUSES = new Set([",", ":", "—", "–"]);
const REPORTING = new Set(["said", "says", "say", "wrote", "asked", "told", "reads", "example"]);

export function isVerb(word: string): boolean {
  return VERBS.some((verbs) => verbs.has(word));
}

function opensClause(word: string): boolean {
  return isVerb(word) || V.POLITE.has(word) || V.FILLERS.has(word) || V.NEGATIONS.has(word);
}

export function objectIn(rest: readonly string[]): readonly string[] {
  const end = rest.findIndex((word) => V.PREPOSITIONS.has(word));
  return end < 0 ? rest : rest.slice(0, end);
}

function readClause(words: readonly Word[], asked: boolean): Clause | undefined {
  const leads = ({ base }: Word): boolean => V.FILLERS.has(base) || V.POLITE.has(base);
  const addressed = words[0]?.base === "<mention>" && opensClause(words[1]?.base ?? "") ? 1 : 0;
  const goes = (at: number): boolean => words[at]?.base === "go" && isVerb(words[at + 1]?.base ?? "");
  const start = words.findIndex((word, at) => at >= addressed && !leads(word) && !goes(at));
  const first = words[start];
  if (!first) return undefined;
  const polite = words.slice(0, start).some(({ base }) => V.POLITE.has(base) || base === "please");
  const rest = words.slice(start + 1).map(({ base }) => base);
  const object = objectIn(rest);
  const tentative = words.slice(0, start).some(({ base }) => V.TENTATIVE.has(base));
  const hedged = tentative || rest.some((word) => V.CONDITIONS.has(word)) || (!polite && (asked || first.inflected));
  // "We should have a ticket" wants one.
  const verb = first.base === "have" && /^an?$/.test(rest[0] ?? "") ? "want" : first.base;
  return { mood: moodOf(verb, object), verb, object, rest, hedged };
}

function moodOf(verb: string, object: readonly string[]): Mood {
  if (V.NEGATIONS.has(verb)) return "negated";
  if (V.HYPOTHETICALS.has(verb)) return "hypothetical";
  if (V.QUESTION_WORDS.has(verb) || V.APPROACH.has(verb)) return "question";
  // "Run nothing", and "I would rather not run it".
  if (V.NEGATIONS.has(object[0] ?? "") || (!isVerb(verb) && object.some((word) => V.NEGATIONS.has(word))))
    return "negated";
  // In "run 12 failed", the first word is a noun.
  const subject =
    !V.DETERMINERS.has(object[0] ?? "") &&
    !V.PRONOUNS.has(object[0] ?? "") &&
    object.slice(0, 2).some((word) => V.COPULAS.has(word));
  return isVerb(verb) && !subject ? "request" : "remark";
}

/** A sentence's parts, each with the word or mark that came before it. */
function partsOf(sentence: readonly Word[]): { joint: string; words: Word[] }[] {
  let part = { joint: "", words: [] as Word[] };
  const parts = [part];
  for (const [at, word] of sentence.entries()) {
    const next = sentence[at + 1]?.base ?? "";
    if (PAUSES.has(word.base) || (V.CONJUNCTIONS.has(word.base) && opensClause(next))) {
      part = { joint: word.base, words: [] };
      parts.push(part);
    } else if (V.POLITE.has(word.base) && /^(?:can|could|would)_you/.test(word.base) && part.words.length > 2) {
      part = { joint: ",", words: [word] };
      parts.push(part);
    } else part.words.push(word);
  }
  return parts;
}

function readSentence(sentence: readonly Word[], asked: boolean): Clause[] {
  const clauses: Clause[] = [];
  let supposed = false;
  for (const { joint, words } of partsOf(sentence)) {
    const clause = readClause(words, asked);
    if (!clause) continue;
    const before = clauses.at(-1);
    // "Do not plan and run it" and "how do I plan and run it" each have one mood.
    if (
      before &&
      joint === "and" &&
      (before.mood === "negated" || before.mood === "question") &&
      clause.mood === "request" &&
      !words.some(({ base }) => base === "instead" || base === "just")
    )
      clause.mood = before.mood;
    if (before && REPORTING.has(before.rest.at(-1) ?? "")) clause.mood = "hypothetical";
    clause.hedged ||= supposed;
    supposed ||= clause.mood === "hypothetical";
    clauses.push(clause);
  }
  return clauses;
}

/** In "here is the log, add it to the ticket", "it" is the log. */
function withReferent(clause: Clause, before: Clause | undefined): Clause {
  if (!before || !/^(?:it|them)$/.test(clause.object[0] ?? "")) return clause;
  const kinds = [V.FILES, V.WORK, V.AGENT, V.PLANS, V.TOOLS, V.RUNS];
  const noun = [before.verb, ...before.object].findLast((word) => kinds.some((kind) => kind.has(word)));
  if (!noun || (noun === before.verb && before.mood === "request")) return clause;
  const rest = ["the", noun, ...clause.rest.slice(1)];
  return { ...clause, rest, object: objectIn(rest) };
}

/** A message's clauses, in order. What comes before "never mind" or "not yet" is hedged. */
export function clausesOf(text: string): Clause[] {
  const clauses: Clause[] = [];
  let [sentence, retracted]: [Word[], number] = [[], 0];
  for (const word of [...wordsOf(text), { base: ".", inflected: false }]) {
    if (!SENTENCE_ENDS.has(word.base)) {
      sentence.push(word);
      continue;
    }
    for (const clause of readSentence(sentence, word.base === "?")) clauses.push(clause);
    if (sentence.some(({ base }) => V.RETRACTIONS.has(base))) retracted = clauses.length;
    sentence = [];
  }
  return clauses.map((clause, at) => ({
    ...withReferent(clause, clauses[at - 1]),
    hedged: clause.hedged || at < retracted,
  }));
}
