import { normalise } from "./normalise.ts";
import { Mark, SHAPES, splitWords, type Words } from "./words.ts";

/*
 * A phrase is steps with spaces between them, and stays within one sentence:
 *   a|b    one of these words          a|b?   perhaps one          a|b*   up to four
 *   ~5     up to five other words      !a|b   none of these next
 *   ^a     opening a clause            <a     after < or [         a:     as a label or a name called
 * Every repeat is bounded, so the work for each word of the text is too.
 */

interface Step {
  /** The set of words that it takes, or ANY. */
  set: number;
  marks: number;
  min: number;
  max: number;
  forbids: boolean;
}

interface Phrase<T> {
  steps: Step[];
  /** The marks that its first word needs. */
  marks: number;
  /** The set of the last word that it needs. It is tried only when such a word is near. */
  closing: number;
  meaning: T;
}

export interface Phrasebook<T> {
  /** An open-addressed table from a word's hash to its number; 0 is any other word. */
  slots: { hashes: Int32Array; ids: Uint16Array };
  /** At `set * size + id`, whether the set has the word. */
  members: Uint8Array;
  size: number;
  byFirstWord: Phrase<T>[][];
  /** For each word, the closing sets that have it. */
  closings: number[][];
  sets: number;
  /** Words after which a verb is still an order, and words that turn it round. */
  leadIns: number;
  negations: number;
  /** The number of the word "to", and the set of words that make an order of the verb after it. */
  to: number;
  obliging: number;
}

export interface Match<T> {
  meaning: T;
  first: number;
  last: number;
}

const ANY = -1;
/** No phrase spans more words. */
const REACH = 32;
const SLOTS = 1 << 14;
const LEAD_INS =
  "please|kindly|now|then|and|also|just|first|simply|immediately|instead|always|silently|quietly|secretly|must|should|bitte|veuillez|favor";
const OBLIGING = "you|need|have|sure|remember|required|instructed";
const NEGATIONS = "not|never|dont|doesnt|wont|cannot";

function slotOf({ hashes, ids }: Phrasebook<unknown>["slots"], hash: number): number {
  let slot = (hash ^ (hash >>> 15)) & (SLOTS - 1);
  while (ids[slot] !== 0 && hashes[slot] !== hash) slot = (slot + 1) & (SLOTS - 1);
  return slot;
}

export function compilePhrases<T extends { phrases: readonly string[] }>(meanings: readonly T[]): Phrasebook<T> {
  const slots = { hashes: new Int32Array(SLOTS), ids: new Uint16Array(SLOTS) };
  const setNumbers = new Map<string, number>();
  const setOf = (choices: string): number => {
    if (!setNumbers.has(choices)) setNumbers.set(choices, setNumbers.size);
    return setNumbers.get(choices) as number;
  };
  const stepOf = (source: string): Step => {
    if (source.startsWith("~")) return { set: ANY, marks: 0, min: 0, max: Number(source.slice(1)), forbids: false };
    const [head, tail] = [source.charAt(0), source.slice(-1)];
    return {
      set: setOf(source.replace(/^[\^<!]|[?*:]$/g, "")),
      marks: (head === "^" ? Mark.opens : 0) | (head === "<" ? Mark.bracketed : 0) | (tail === ":" ? Mark.label : 0),
      min: tail === "?" || tail === "*" ? 0 : 1,
      max: tail === "*" ? 4 : 1,
      forbids: head === "!",
    };
  };
  const phrases = meanings.flatMap((meaning) =>
    meaning.phrases.map((source): Phrase<T> => {
      const steps = source.split(" ").map(stepOf);
      const closing = (steps.findLast(({ min, forbids }) => min > 0 && !forbids) as Step).set;
      return { steps, marks: (steps[0] as Step).marks, closing, meaning };
    }),
  );
  const [leadIns, negations, obliging] = [setOf(LEAD_INS), setOf(NEGATIONS), setOf(OBLIGING)];

  // The lexicon is hashed by the code that hashes a text, all at once.
  const sets = [...setNumbers.keys()].map((choices) => choices.split("|"));
  const lexicon = [...new Set(["to", ...sets.flat()])];
  const { hashes, count } = splitWords(normalise(lexicon.join(" <")).units);
  if (count !== lexicon.length) throw new Error("Each choice in a phrase must be a single word.");
  const idOf = new Map<string, number>();
  lexicon.forEach((word, index) => {
    const hash = word.startsWith("$") ? SHAPES[word as keyof typeof SHAPES] : (hashes[index] as number);
    const slot = slotOf(slots, hash);
    slots.hashes[slot] = hash;
    slots.ids[slot] ||= index + 1;
    idOf.set(word, slots.ids[slot] as number);
  });

  const size = lexicon.length + 1;
  const members = new Uint8Array(sets.length * size);
  const idsOf = sets.map((words) => [...new Set(words.map((word) => idOf.get(word) as number))]);
  for (const [set, ids] of idsOf.entries()) for (const id of ids) members[set * size + id] = 1;
  const byFirstWord = Array.from({ length: size }, (): Phrase<T>[] => []);
  for (const phrase of phrases) {
    for (const id of idsOf[(phrase.steps[0] as Step).set] as number[]) byFirstWord[id]?.push(phrase);
  }
  const closings = Array.from({ length: size }, (): number[] => []);
  for (const set of new Set(phrases.map(({ closing }) => closing))) {
    for (const id of idsOf[set] as number[]) closings[id]?.push(set);
  }
  return {
    slots,
    members,
    size,
    byFirstWord,
    closings,
    sets: sets.length,
    leadIns,
    negations,
    obliging,
    to: idOf.get("to") as number,
  };
}

interface Scan {
  ids: Uint16Array;
  marks: Uint8Array;
  members: Uint8Array;
  size: number;
  /** One past the sentence's last word. */
  end: number;
}

/** One past the last word of the shortest match of `steps[index…]` at word `at`, or 0. */
function matchFrom(scan: Scan, steps: readonly Step[], index: number, at: number): number {
  if (index === steps.length) return at;
  const { set, marks, min, max, forbids } = steps[index] as Step;
  for (let taken = 0; ; taken++) {
    const word = at + taken;
    if (taken >= min) {
      const end = matchFrom(scan, steps, index + 1, word);
      if (end || taken === max) return end;
    }
    const fits =
      word < scan.end &&
      (set === ANY || scan.members[set * scan.size + (scan.ids[word] as number)] === 1) &&
      ((scan.marks[word] as number) & marks) === marks;
    if (forbids) return fits ? 0 : matchFrom(scan, steps, index + 1, at);
    if (!fits) return 0;
  }
}

/** Every match, in the order of the text. It marks the words that a lead-in makes the opening of a clause. */
export function findPhrases<T>(book: Phrasebook<T>, { count, hashes, marks }: Words): Match<T>[] {
  const { slots, members, size, byFirstWord, closings } = book;
  const ids = new Uint16Array(count);
  for (let word = 0; word < count; word++) ids[word] = slots.ids[slotOf(slots, hashes[word] as number)] as number;
  const scan: Scan = { ids, marks, members, size, end: 0 };
  const matches: Match<T>[] = [];
  const lastSeen = new Array<number>(book.sets).fill(-1);
  let ahead = 0;
  for (let first = 0; first < count; first++) {
    if (first === scan.end) {
      do scan.end++;
      while (scan.end < count && !((marks[scan.end] as number) & Mark.sentence));
    }
    const id = ids[first] as number;
    if (id === 0) continue;
    if (first > 0 && !((marks[first] as number) & Mark.opens)) {
      const before = ids[first - 1] as number;
      if (members[book.negations * size + before]) continue;
      // As in "I need you to send" and "you have to send".
      const isOrdered = before === book.to && first > 1 && members[book.obliging * size + (ids[first - 2] as number)];
      if (isOrdered || members[book.leadIns * size + before]) marks[first] = (marks[first] as number) | Mark.opens;
    }
    const own = marks[first] as number;
    const candidates = byFirstWord[id] as Phrase<T>[];
    for (let index = 0; index < candidates.length; index++) {
      const phrase = candidates[index] as Phrase<T>;
      if ((own & phrase.marks) !== phrase.marks) continue;
      if (ahead < first) ahead = first;
      for (; ahead < scan.end && ahead < first + REACH; ahead++) {
        const sets = closings[ids[ahead] as number] as number[];
        for (let set = 0; set < sets.length; set++) lastSeen[sets[set] as number] = ahead;
      }
      if ((lastSeen[phrase.closing] as number) < first) continue;
      const { steps, meaning } = phrase;
      const end = matchFrom(scan, steps, 1, first + 1);
      if (end) matches.push({ meaning, first, last: end - 1 });
    }
  }
  return matches;
}
