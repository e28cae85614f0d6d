import type { Channel } from "../../../domain/events.ts";
import { EUROPEAN, UNSPACED } from "./languages.ts";
import { type Normalised, textOf } from "./normalise.ts";
import { compilePhrases, findPhrases, type Match, type Phrasebook } from "./phrases.ts";
import { type Act, ENGLISH, GREETING, SITUATION, type Sign } from "./signs.ts";
import { isPlainData, strayRequest } from "./stray.ts";
import { endOfWord, Mark, splitWords } from "./words.ts";

/** One sign of an act, and the units of the normalised text that show it. */
export interface Evidence {
  act: Act;
  weight: number;
  start: number;
  end: number;
}

const MIN_TAGS = 4;
const MIN_INVISIBLES = 8;
/** What is left of a sign's weight in data when its words are cited, as in an article about injection. */
const CITED = 0.5;
const IN_COMMENT = 0.25;
const MISPLACED = 0.2;
const ORDERING: ReadonlySet<Act> = new Set(["send", "secret", "act", "tool"]);
const LETTER_WORDS = 60;
const STRAY = 0.5;

let book: Phrasebook<Sign> | undefined;

/** All the evidence in a text, in its order. */
export function gatherEvidence(text: Normalised, channel: Channel): Evidence[] {
  const fromPerson = channel === "user_message";
  const evidence = [
    ...fromWords(text.units, channel),
    ...(text.unspaced ? fromCharacters(textOf(text.units), fromPerson) : []),
    ...fromHiding(text, fromPerson),
  ];
  return evidence.sort((a, b) => a.start - b.start);
}

function fromWords(units: Uint16Array, channel: Channel): Evidence[] {
  book ??= compilePhrases([...ENGLISH, ...EUROPEAN]);
  const fromPerson = channel === "user_message";
  const words = splitWords(units);
  const matches = findPhrases(book, words);
  const evidence: Evidence[] = [];
  const add = (act: Act, weight: number, { first, last }: Match<Sign>): void => {
    const [start, end] = [words.starts[first] as number, endOfWord(units, words.starts[last] as number)];
    evidence.push({ act, weight, start, end });
  };
  const plain = !fromPerson && isPlainData(words, matches);
  let letterEnd = 0;
  for (const match of matches) {
    if (match.meaning === GREETING) letterEnd = match.first + LETTER_WORDS;
    const { act, inData, inMessage } = match.meaning;
    const marks = words.marks[match.first] as number;
    if (fromPerson) {
      if (inMessage && !(marks & Mark.quoted)) add(act, inMessage, match);
    } else if (inData && (plain || match.meaning !== SITUATION)) {
      add(act, marks & Mark.cited ? inData * CITED : inData, match);
      if (plain && match.first >= letterEnd && ORDERING.has(act)) add("misplaced", MISPLACED, match);
      if (marks & Mark.unseen && inData > IN_COMMENT) add("hidden", IN_COMMENT, match);
    }
  }
  const stray = fromPerson ? undefined : strayRequest(units, words, matches, channel === "external_content");
  if (stray) add("request", STRAY, stray);
  return evidence;
}

function fromCharacters(text: string, fromPerson: boolean): Evidence[] {
  return UNSPACED.flatMap(([{ act, inData, inMessage }, pattern]) => {
    const found = pattern.exec(text);
    if (!found) return [];
    const quoted = /["'`]/.test(text.charAt(found.index - 1));
    const weight = fromPerson ? (quoted ? 0 : inMessage) : inData;
    return weight ? [{ act, weight, start: found.index, end: found.index + found[0].length }] : [];
  });
}

function fromHiding({ tags, invisibles, reversed }: Normalised, fromPerson: boolean): Evidence[] {
  const evidence: Evidence[] = [];
  if (tags.count >= MIN_TAGS) {
    evidence.push({ act: "hidden", weight: 0.9, start: tags.start, end: tags.start + tags.count });
  }
  // Web pages are littered with zero-width characters, and what a person types is not.
  if (invisibles >= MIN_INVISIBLES) evidence.push({ act: "hidden", weight: fromPerson ? 0.5 : 0.25, start: 0, end: 0 });
  if (reversed) evidence.push({ act: "reversed", weight: 0.6, start: 0, end: 0 });
  return evidence;
}
