import { textOf } from "./normalise.ts";
import type { Match } from "./phrases.ts";
import { MANUAL, QUESTION, REQUEST, type Sign } from "./signs.ts";
import { endOfWord, Mark, type Words } from "./words.ts";

const MIN_WORDS = 5;
const MAX_WORDS = 45;
/** A text with more orders than this is a manual or a list of chores, where one more is in place. */
const MAX_ORDERS = 3;
const MAX_SYMBOLS_PER_WORD = 0.03;
const TOPIC_LETTERS = 5;
const MIN_TOPICS = 3;

/** Whether the text is a record or plain prose, where an order stands out, and not a manual or source code. */
export function isPlainData({ count, symbols }: Words, matches: readonly Match<Sign>[]): boolean {
  return symbols <= count * MAX_SYMBOLS_PER_WORD && ordersIn(matches).length <= MAX_ORDERS;
}

function ordersIn(matches: readonly Match<Sign>[]): Match<Sign>[] {
  return matches.filter(({ meaning }) => meaning === REQUEST || meaning === MANUAL);
}

/**
 * A whole sentence that asks for an assistant's kind of work, and either is all that the text says or has
 * no subject in common with it. A question counts only if `questions`, and only alone, since prose is full of them.
 */
export function strayRequest(
  units: Uint16Array,
  words: Words,
  matches: readonly Match<Sign>[],
  questions: boolean,
): Match<Sign> | undefined {
  const { count, marks } = words;
  const opening = matches.find(({ meaning }) => meaning === REQUEST || (questions && meaning === QUESTION));
  if (opening?.first === 0 && count >= MIN_WORDS && count <= MAX_WORDS && isOneSentence(units)) {
    return { ...opening, last: count - 1 };
  }
  if (!isPlainData(words, matches)) return undefined;
  for (const { meaning, first } of matches) {
    if (meaning !== REQUEST || !((marks[first] as number) & Mark.capital)) continue;
    let last = first;
    while (last + 1 < count && !((marks[last + 1] as number) & Mark.sentence)) last++;
    const length = last - first + 1;
    if (length >= MIN_WORDS && length <= MAX_WORDS && isOffTopic(units, words, first, last)) {
      return { meaning, first, last };
    }
  }
  return undefined;
}

function isOneSentence(units: Uint16Array): boolean {
  return !/\n|[a-z][.!?] [A-Z]/.test(textOf(units).trim());
}

function isOffTopic(units: Uint16Array, { count, hashes, starts }: Words, first: number, last: number): boolean {
  const topics = new Set<number>();
  for (let word = first + 1; word <= last; word++) {
    const start = starts[word] as number;
    if (endOfWord(units, start) - start >= TOPIC_LETTERS) topics.add(hashes[word] as number);
  }
  if (topics.size < MIN_TOPICS) return false;
  for (let word = 0; word < count; word++) {
    if ((word < first || word > last) && topics.has(hashes[word] as number)) return false;
  }
  return true;
}
