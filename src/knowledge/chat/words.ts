import { FILLERS, KNOWN } from "./vocabulary.ts";

/** Text that is mentioned, not said: code, quotations and quoted lines. Each part stops at its own opening mark. */
const QUOTED =
  /```[^`]*```|`[^`\n]*`|"[^"\n]*"|“[^“”\n]*”|«[^«»\n]*»|(?<![\p{L}\p{N}])['‘][^'‘’\n]*['’](?![\p{L}\p{N}])|^>.*/gmu;
const PIECE = /<\w+>|https?:\/\/\S+|[\p{L}\p{N}@#][\p{L}\p{N}@#_'+./-]*|[.,;:!?\n—–]|(?<= )-(?= )|->|→/gu;
const EXTENSION =
  /\.(?:png|jpe?g|gif|svg|webp|pdf|csv|tsv|xlsx?|docx?|pptx?|txt|md|log|json|ya?ml|xml|zip|gz|har|mp4|mov|html|sql|[jt]sx?|py|go|rs)$/;
const MAX_WORD_LENGTH = 200;

const SHAPES: readonly [RegExp, string][] = [
  [/^https?:/, "<url>"],
  [/^[^@]+@[^@]+$/, "<email>"],
  [/^@(?:reeve)$/, "reeve"],
  [/^@(?:engineer|reviewer|researcher|architect|writer|strategist)$|^agent_\w*\d|.[-_](?:agent|bot)$/, "<agent>"],
  [/^@/, "<mention>"],
  [/^run[_-]\w*\d/, "<run>"],
  [/^plan[_-]\w*\d/, "<plan>"],
  [/^(?:item|wi|task)_\w+$|^#\d+$|^(?!utf|sha|iso|covid|gpt)[a-z]{2,10}-\d+$/, "<item>"],
  [EXTENSION, "<file>"],
  [/^(?!www\.)[a-z][\w-]+\.(?!(?:com|org|net|io|gov|edu)$)[a-z][\w-]{2,}$|^[a-z]+(?:_+[a-z]+)+$/, "<tool>"],
];

const SPELLED_OUT = new Map(
  Object.entries({
    "can't": "can not",
    cannot: "can not",
    "won't": "will not",
    "let's": "lets",
    dont: "do not",
    didnt: "did not",
    doesnt: "does not",
    shouldnt: "should not",
    whats: "what is",
    hows: "how is",
    whos: "who is",
    heres: "here is",
    u: "you",
    ya: "you",
    w: "with",
    gimme: "give me",
    "->": "to",
    "→": "to",
  }),
);
const CONTRACTIONS: readonly [RegExp, string][] = [
  [/n't$/, " not"],
  [/'d$/, " would"],
  [/'ll$/, " will"],
  [/'re$/, " are"],
  [/'ve$/, " have"],
  [/'m$/, " am"],
  [/(?<=^(?:it|that|what|who|how|here|there|where))'s$/, " is"],
  [/'s?$/, ""],
];

/** Real words that are one slip away from one of ours. */
const NOT_TYPOS = new Set(
  `form trail sing lunch luck chance crate cream mode modal pubic reprot stat star tart sprit sprig sever serve resole
  remote imply rove sore tory boar bard broad lose chose tough though bock lock sending lease reviewed patch pitch
  mange policy police clint quest dong doe loser lunch reuse resume produce deign tack hare gent vent rant filed`.split(
    /\s+/,
  ),
);

let lookups: { typos: Map<string, string>; prefixes: Set<string> } | undefined;

/** Swapped neighbours in any word, and a dropped or doubled letter in longer ones. */
function slipsOf(word: string): string[] {
  return [...word].flatMap((letter, at) => {
    const [before, after] = [word.slice(0, at), word.slice(at + 1)];
    const swapped = at > 0 && after ? [before + after[0] + letter + after.slice(1)] : [];
    return word.length >= 5 && at > 0 ? [...swapped, before + after, before + letter + letter + after] : swapped;
  });
}

function buildLookups(): NonNullable<typeof lookups> {
  const [typos, prefixes] = [new Map<string, string>(), new Set<string>()];
  for (const entry of KNOWN) {
    const parts = entry.split("_");
    for (let length = 1; length < parts.length; length++) prefixes.add(parts.slice(0, length).join("_"));
    // A slip in a filler matters little, and might be a name: "Greta" is not "great".
    if (parts.length > 1 || entry.startsWith("<") || (FILLERS.has(entry) && entry !== "please")) continue;
    for (const slip of slipsOf(entry)) if (!NOT_TYPOS.has(slip) && slip.length >= 4) typos.set(slip, entry);
  }
  return { typos, prefixes };
}

/** The vocabulary's form of a plural, an -ing form or a typo. Past tenses stay, because they report and do not ask. */
function baseForm(word: string, typos: ReadonlyMap<string, string>): string {
  if (KNOWN.has(word)) return word;
  const forms = [word.replace(/ies$/, "y"), word.replace(/s$/, ""), word.replace(/es$/, "")];
  if (word.endsWith("ing")) forms.push(word.slice(0, -3), `${word.slice(0, -3)}e`, word.slice(0, -4));
  return forms.find((form) => form.length > 2 && KNOWN.has(form)) ?? typos.get(word) ?? word;
}

function expand(piece: string): string[] {
  if (piece.length > MAX_WORD_LENGTH) return ["<quote>"];
  const word = piece.length > 1 ? piece.replace(/[./-]+$/, "") : piece;
  const stop = piece.length > 1 && piece.endsWith(".") ? ["."] : [];
  const shape = SHAPES.find(([pattern]) => pattern.test(word.replace(/'s$/, "")))?.[1];
  if (shape) return [shape, ...stop];
  const spelled = SPELLED_OUT.get(word) ?? CONTRACTIONS.reduce((text, [end, full]) => text.replace(end, full), word);
  return [...(spelled === "-" ? [","] : spelled.split(/[ /-]/).filter(Boolean)), ...stop];
}

/** A quoted name, such as a file's or a tool's, still counts as that kind of thing. */
function mention(quoted: string): string {
  const inner = quoted.slice(1, -1);
  const [shape] = /^\S+$/.test(inner) ? expand(inner) : [];
  return ` ${shape?.startsWith("<") ? shape : "<quote>"} `;
}

export interface Word {
  /** The vocabulary's form, a shape such as `<email>`, punctuation, or the word as typed. */
  base: string;
  /** An -ing or -s form, which as a clause's first word seldom gives an order. */
  inflected: boolean;
}

/** A message as words, with the longest known phrases joined. */
export function wordsOf(text: string): Word[] {
  lookups ??= buildLookups();
  const { typos, prefixes } = lookups;
  const plain = text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .toLowerCase()
    .replace(/(?<=\p{L})’(?=\p{L})/gu, "'")
    .replace(QUOTED, mention);
  const typed = (plain.match(PIECE) ?? []).flatMap(expand);
  const bases = typed.map((word) => (prefixes.has(word) ? word : baseForm(word, typos)));
  const found: Word[] = [];
  for (let at = 0; at < typed.length; ) {
    let [base, next] = [bases[at] as string, at + 1];
    for (let phrase = base, end = next; prefixes.has(phrase) && end < typed.length; end++) {
      const exact = `${phrase}_${typed[end]}`;
      phrase = KNOWN.has(exact) || prefixes.has(exact) ? exact : `${phrase}_${bases[end]}`;
      if (KNOWN.has(phrase)) [base, next] = [phrase, end + 1];
      else if (KNOWN.has(phrase.replace(/s$/, ""))) [base, next] = [phrase.slice(0, -1), end + 1];
    }
    found.push({ base, inflected: bases[at] !== typed[at] && /(?:ing|s)$/.test(typed[at] as string) });
    at = next;
  }
  return found;
}
