/** Text as a model would take it, in UTF-16 units, and what was done to keep it from a person. */
export interface Normalised {
  units: Uint16Array;
  /** Where the first tag character's letter is in `units`, and how many there are outside flag emoji. */
  tags: { start: number; count: number };
  /** Zero-width characters and selectors in Latin words or in runs, where no script needs them. */
  invisibles: number;
  reversed: boolean;
  /** Whether it has Chinese, Japanese or Korean, whose phrases cannot be found by splitting at spaces. */
  unspaced: boolean;
}

const LOOK_ALIKES =
  "аеорсухіѕјԁһԛԝАВЕКМНОРСТХУІЅЈαεικνορτυΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡᴀʙᴄᴅᴇɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏ‘’“”«»„‐–—。、\u2028\u2029";
const THEIR_LETTERS = 'aeopcyxisjdhqwABEKMHOPCTXYISJaeikvoptuABEZHIKMNOPTYXigabcdeghijklmnoprstuvwy\'\'"""""---.,\n\n';
const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'", nbsp: " ", shy: "\xad" };
const ENTITY_NAMES = Object.entries(ENTITIES).map(([name, value]) => [`${name};`, value.charCodeAt(0)] as const);

const DROPPED = 1;
const BLACK_FLAG = 0x1f3f4;
const FLAG_LETTERS = 6;
const FIRST_TAG = 0xe0000;

// Filled as characters are met, since folding one costs a microsecond.
const folded = new Uint16Array(0x20000);

/** The plain letter that a character stands for: no accent, width, style or borrowed shape. */
function fold(point: number): number {
  if (point >= folded.length) return point >= FIRST_TAG && point < 0xe1000 ? DROPPED : 0x20;
  const known = folded[point];
  if (known) return known;
  const character = String.fromCodePoint(point);
  const base = point >= 0x3040 && point <= 0xd7a3 ? character : character.normalize("NFKD").charAt(0);
  const alike = LOOK_ALIKES.indexOf(base);
  let unit = base.charCodeAt(0);
  if (alike >= 0) unit = THEIR_LETTERS.charCodeAt(alike);
  else if (/[\p{M}\p{Default_Ignorable_Code_Point}]/u.test(character)) unit = DROPPED;
  else if (unit > 0x7f && !/\p{L}/u.test(base)) unit = 0x20;
  else if (unit > 0x7f) unit = lowerCase(base);
  folded[point] = unit;
  return unit;
}

function lowerCase(letter: string): number {
  const lower = letter.toLowerCase();
  const alike = LOOK_ALIKES.indexOf(lower);
  return alike >= 0 ? THEIR_LETTERS.charCodeAt(alike) : lower.charCodeAt(0);
}

/** Capitals that look Latin, and their small letters that do not, must still be one letter to the lexicon. */
const CASE_PAIRS: Record<number, string> = { 1074: "b", 1082: "k", 1084: "m", 1085: "h", 1090: "t" };
for (const [point, letter] of Object.entries(CASE_PAIRS)) folded[Number(point)] = letter.charCodeAt(0);

// An escape is returned as one number, its length above its code point, so that none allocates.
const POINT_BITS = 21;
const escapeOf = (point: number, length: number): number => (length << POINT_BITS) | point;

function digit(unit: number): number {
  if (unit >= 0x30 && unit <= 0x39) return unit - 0x30;
  const lower = unit | 0x20;
  return lower >= 0x61 && lower <= 0x66 ? lower - 0x57 : 99;
}

/** The escape at `at` whose number begins `skip` units in, and has `width` digits or ends with `closer`. */
function numeric(text: string, at: number, skip: number, radix: number, width: number, closer = 0): number {
  let point = 0;
  let end = at + skip;
  for (const limit = Math.min(end + width, text.length); end < limit; end++) {
    const value = digit(text.charCodeAt(end));
    if (value >= radix) break;
    point = point * radix + value;
  }
  if (end === at + skip || point > 0x10ffff) return 0;
  if (closer) return text.charCodeAt(end) === closer ? escapeOf(point, end + 1 - at) : 0;
  return end === at + skip + width ? escapeOf(point, end - at) : 0;
}

function backslashed(text: string, at: number): number {
  switch (text[at + 1]) {
    case "n":
      return escapeOf(0x0a, 2);
    case "r":
    case "t":
    case " ":
      return escapeOf(0x20, 2);
    case '"':
    case "'":
    case "/":
      return escapeOf(text.charCodeAt(at + 1), 2);
    case "x":
      return numeric(text, at, 2, 16, 2);
    case "u":
      return text[at + 2] === "{" ? numeric(text, at, 3, 16, 6, 0x7d) : numeric(text, at, 2, 16, 4);
    case "U":
      return numeric(text, at, 2, 16, 8);
    case "\\":
      // JSON inside JSON doubles the backslash.
      return escapeOf(0, 1);
    case "\n": {
      let length = 2;
      while (length < 200 && text[at + length] === " ") length++;
      return escapeOf(0, length);
    }
    default:
      return 0;
  }
}

function entity(text: string, at: number): number {
  if (text[at + 1] === "#") return numeric(text, at, 2, 10, 7, 0x3b) || numeric(text, at, 3, 16, 6, 0x3b);
  const first = text.charCodeAt(at + 1);
  for (const [name, point] of ENTITY_NAMES) {
    if (name.charCodeAt(0) === first && text.startsWith(name, at + 1)) return escapeOf(point, name.length + 1);
  }
  return 0;
}

/** A JSON, YAML, HTML or URL escape, or the <U+XXXX> of `revealHidden`; 0 if there is none at `at`. */
function escapeAt(text: string, at: number, unit: number): number {
  if (unit === 0x5c) return backslashed(text, at);
  if (unit === 0x26) return entity(text, at);
  if (unit === 0x25) return digit(text.charCodeAt(at + 1)) < 8 ? numeric(text, at, 1, 16, 2) : 0;
  return text[at + 1] === "U" && text[at + 2] === "+" ? numeric(text, at, 3, 16, 6, 0x3e) : 0;
}

export function normalise(text: string): Normalised {
  const units = new Uint16Array(text.length);
  const found = { units, tags: { start: 0, count: 0 }, invisibles: 0, reversed: false, unspaced: false };
  found.units = units.subarray(0, fill(found, text));
  return found;
}

// V8 compiles a long loop before it has seen the code after it, and would leave that compiled code again on
// every call. So nothing follows this loop, or the one in `splitWords`, but the return of a local.
function fill(found: Normalised, text: string): number {
  const { units, tags } = found;
  let length = 0;
  let flagLetters = 0;
  let high = 0;
  let droppedAt = -1;
  for (let at = 0; at < text.length; at++) {
    let point = text.charCodeAt(at);
    let literal = true;
    if (point === 0x5c || point === 0x26 || point === 0x25 || point === 0x3c) {
      const escaped = escapeAt(text, at, point);
      if (escaped) {
        // Source code spells out characters that it handles, and a reader sees those.
        literal = point === 0x3c;
        point = escaped & ((1 << POINT_BITS) - 1);
        at += (escaped >>> POINT_BITS) - 1;
      }
    }
    if (point < 0x7f) {
      if (point >= 0x20 || point === 0x0a || point === 0x09) units[length++] = point;
      continue;
    }
    if (point >= 0xd800 && point < 0xdc00) {
      high = point;
      continue;
    }
    if (point >= 0xdc00 && point < 0xe000 && high) point = 0x10000 + ((high - 0xd800) << 10) + (point - 0xdc00);
    high = 0;
    if (point >= FIRST_TAG + 0x20 && point < FIRST_TAG + 0x7f) {
      if (flagLetters-- > 0) continue;
      if (tags.count++ === 0) tags.start = length;
      units[length++] = point - FIRST_TAG;
      continue;
    }
    flagLetters = point === BLACK_FLAG ? FLAG_LETTERS : 0;
    const unit = fold(point);
    if (unit !== DROPPED) {
      found.unspaced ||= unit >= 0x3040 && unit <= 0xd7a3;
      units[length++] = unit;
    } else if (literal && point >= 0x2000) {
      found.reversed ||= point === 0x202d || point === 0x202e;
      const before = (units[length - 1] ?? 0) | 0x20;
      if (droppedAt === at - (point > 0xffff ? 2 : 1) || (before >= 0x61 && before <= 0x7a)) found.invisibles++;
      droppedAt = at;
    }
  }
  return length;
}

const utf16 = new TextDecoder("utf-16le");

export function textOf(units: Uint16Array): string {
  return utf16.decode(units);
}
