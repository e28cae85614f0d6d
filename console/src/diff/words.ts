export interface Piece {
  text: string;
  changed?: boolean;
  /** The highlighter's class. */
  syntax?: string;
}

const MAX_COMPARISONS = 250_000;
/** Texts with less than this in common were rewritten, and marks on them would be noise. */
const MIN_SHARED = 0.3;

const wordsOf = (text: string): Piece[] =>
  (text.match(/[\p{L}\p{M}\p{N}_]+|\s+|./gsu) ?? []).map((word) => ({ text: word, changed: true }));

/** Both texts in pieces, with the words outside their longest common subsequence marked. */
export function markWords(before: string, after: string): [Piece[], Piece[]] {
  const [a, b] = [wordsOf(before), wordsOf(after)];
  const unmarked: [Piece[], Piece[]] = [[{ text: before }], [{ text: after }]];
  if (a.length * b.length > MAX_COMPARISONS) return unmarked;

  const width = b.length + 1;
  const lengths = new Uint16Array((a.length + 1) * width);
  const longest = (i: number, j: number): number => lengths[i * width + j] ?? 0;
  for (let i = a.length - 1; i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      lengths[i * width + j] =
        a[i]?.text === b[j]?.text ? longest(i + 1, j + 1) + 1 : Math.max(longest(i + 1, j), longest(i, j + 1));

  let shared = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    const text = a[i]?.text ?? "";
    if (text === b[j]?.text) {
      shared += text.trim().length;
      a[i++] = { text };
      b[j++] = { text };
    } else if (longest(i + 1, j) >= longest(i, j + 1)) i++;
    else j++;
  }
  return shared < MIN_SHARED * Math.min(before.trim().length, after.trim().length) ? unmarked : [joined(a), joined(b)];
}

/** A space between two changed words is marked with them. */
function joined(words: readonly Piece[]): Piece[] {
  const pieces: Piece[] = [];
  for (const [index, { text, changed: own }] of words.entries()) {
    const last = pieces.at(-1);
    const changed = Boolean(own || (text === " " && last?.changed && words[index + 1]?.changed));
    if (last?.changed === changed) last.text += text;
    else pieces.push({ text, changed });
  }
  return pieces;
}

/** Two ways of cutting up one text, as one. */
export function overlay(syntax: readonly Piece[], marks: readonly Piece[]): Piece[] {
  const pieces: Piece[] = [];
  let [at, used] = [0, 0];
  for (const { text, changed } of marks) {
    for (let left = text.length, piece = syntax[at]; left > 0 && piece; piece = syntax[at]) {
      const part = piece.text.slice(used, used + left);
      pieces.push({ text: part, syntax: piece.syntax, changed });
      left -= part.length;
      used += part.length;
      if (used === piece.text.length) [at, used] = [at + 1, 0];
    }
  }
  return pieces;
}
