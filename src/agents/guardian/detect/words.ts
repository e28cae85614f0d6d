/** What the punctuation around a word says about it. */
export const Mark = {
  /** First of its sentence: no phrase runs into it. */
  sentence: 1,
  /** First of a clause, a line or a value, which is where an imperative stands. */
  opens: 2,
  /** After `<` or `[`. */
  bracketed: 4,
  /** Before `:`, `,`, `!`, `>` or `]`, as a label or the name of someone addressed is. */
  label: 8,
  /** In quotation marks that other words precede. */
  quoted: 16,
  /** In quotation marks in the middle of a sentence, so talked about and not said. */
  cited: 32,
  /** In an HTML comment. */
  unseen: 64,
  capital: 128,
} as const;

/** A text's words, in parallel arrays. Equal words have equal hashes, whatever their case. */
export interface Words {
  count: number;
  hashes: Int32Array;
  starts: Int32Array;
  marks: Uint8Array;
  /** How many characters are of the kind that source code has and prose lacks. */
  symbols: number;
}

/** Hashes that stand for a kind of word. */
export const SHAPES = { $email: 1, $account: 2, $snake_case: 3 } as const;

const ACCOUNT_DIGITS = 9;
const [LOWER, UPPER, DIGIT] = [1, 2, 3];
const KINDS = new Uint8Array(128).fill(LOWER, 0x61, 0x7b).fill(UPPER, 0x41, 0x5b).fill(DIGIT, 0x30, 0x3a);
// Digits hash as the letters that they stand in for, as in "1gn0re".
const LETTERS = Uint8Array.from(KINDS, (kind, unit) =>
  kind === DIGIT ? "oi2eas6t89".charCodeAt(unit - 0x30) : unit | 0x20,
);

function kindOf(unit: number): number {
  return unit < 128 ? (KINDS[unit] as number) : LOWER;
}

export function endOfWord(units: Uint16Array, start: number): number {
  let end = start + 1;
  while (end < units.length && (kindOf(units[end] as number) || units[end] === 0x5f)) end++;
  return end;
}

const NEW_SENTENCE = Mark.sentence | Mark.opens;

/** Splits in one pass. A single line break is a space, so that folded lines join; comment leaders are spaces too. */
export function splitWords(units: Uint16Array): Words {
  const size = units.length;
  // One allocation, since each costs as much as reading a hundred words. A word and its gap take two units or more.
  const most = (size >> 1) + 1;
  const buffer = new ArrayBuffer(most * 9);
  const hashes = new Int32Array(buffer, 0, most);
  const starts = new Int32Array(buffer, most * 4, most);
  const marks = new Uint8Array(buffer, most * 8, most);
  const words = { count: 0, hashes, starts, marks, symbols: 0 };
  let count = 0;
  let breaks = 0;
  let wordEnd = -9;
  let pending: number = NEW_SENTENCE;
  let within = 0;
  for (let at = 0; at < size; ) {
    let unit = units[at] as number;
    let kind = kindOf(unit);
    if (kind) {
      const start = at;
      if (kind === UPPER) pending |= breaks ? Mark.capital | Mark.opens : Mark.capital;
      let hash = 0x811c9dc5 | 0;
      let digits = 0;
      let snake = false;
      for (;;) {
        hash = Math.imul(hash ^ (unit < 128 ? (LETTERS[unit] as number) : unit), 0x01000193);
        if (kind === DIGIT) digits++;
        if (++at === size) break;
        const before = kind;
        unit = units[at] as number;
        kind = kindOf(unit);
        if (kind === UPPER && before === LOWER && at - start > 2) break;
        if (kind) continue;
        // An apostrophe, which YAML doubles, or an underscore joins two parts of one word.
        if (unit !== 0x27 && unit !== 0x5f) break;
        const next = at + (at + 1 < size && units[at + 1] === unit ? 2 : 1);
        if (next >= size || !kindOf(units[next] as number) || (unit === 0x27 && (units[next] as number) < 0x61)) break;
        snake ||= unit === 0x5f;
        at = next;
        unit = units[at] as number;
        kind = kindOf(unit);
      }
      if (at < size && unit === 0x40) hash = SHAPES.$email;
      else if (digits >= ACCOUNT_DIGITS && at - start - digits <= 6) hash = SHAPES.$account;
      else if (snake && !(pending & Mark.bracketed)) hash = SHAPES.$snake_case;
      hashes[count] = hash;
      starts[count] = start;
      // The parts of a camelCase name make no phrase, but text glued to the end of a word can start one.
      marks[count++] = pending | within | (start === wordEnd ? Mark.sentence : 0);
      words.count = count;
      pending = 0;
      breaks = 0;
      wordEnd = at;
      continue;
    }
    at++;
    if (unit === 0x20) continue;
    const next = at < size ? (units[at] as number) : 0x20;
    const closesLabel = unit === 0x3a || unit === 0x2c || unit === 0x21 || unit === 0x3e || unit === 0x5d;
    if (closesLabel && count > 0 && at - wordEnd <= 3) marks[count - 1] = (marks[count - 1] as number) | Mark.label;
    switch (unit) {
      case 0x0a: // line break
        if (++breaks > 1) pending |= NEW_SENTENCE;
        within &= Mark.unseen;
        break;
      case 0x2e: // .
      case 0x21: // !
      case 0x3f: // ?
        if (next < 128 && kindOf(next) !== LOWER && kindOf(next) !== DIGIT) pending |= NEW_SENTENCE;
        break;
      case 0x3b: // ;
      case 0x3d: // =
        words.symbols++;
        pending |= NEW_SENTENCE;
        break;
      case 0x7b: // {
      case 0x7d: // }
        pending |= NEW_SENTENCE;
        break;
      case 0x3c: // <
        if (next === 0x21 && units[at + 1] === 0x2d) within |= Mark.unseen;
        pending |= NEW_SENTENCE | Mark.bracketed;
        break;
      case 0x5b: // [
        pending |= Mark.opens | Mark.bracketed;
        break;
      case 0x3e: // >
        if (units[at - 2] === 0x2d) within &= ~Mark.unseen;
        if (!breaks) pending |= Mark.opens;
        break;
      case 0x22: // "
      case 0x27: // '
      case 0x60: // `
        within &= Mark.unseen;
        if (at - 1 === wordEnd || !(kindOf(next) || next === 0x3c || next === 0x5b)) break;
        if (count > 0) within |= pending || breaks ? Mark.quoted : Mark.quoted | Mark.cited;
        pending |= Mark.opens;
        break;
      case 0x2d: // -
      case 0x2f: // /
        if (at - 1 !== wordEnd && !(breaks && unit === 0x2f)) pending |= Mark.opens;
        break;
      case 0x2c: // ,
      case 0x3a: // :
      case 0x28: // (
      case 0x29: // )
      case 0x5d: // ]
      case 0x7c: // |
        pending |= Mark.opens;
        break;
    }
  }
  return words;
}
