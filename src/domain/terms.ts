import type { Collection, SearchDocument } from "./ports/search-store.ts";
import { stem } from "./stem.ts";
import { wholeCharacters } from "./text.ts";

const STOP_WORDS = new Set(
  `a about above after again all also am an and any anything are as at be because been before being below between both
  but by can could d did do does doing don during each else few for from further get give had has have having he hello
  help her here hers hey hi him his how i if in into is it its just kindly know let like ll m may me might more most much
  must my myself need no nor not of off on once only or other our ours out over own please re really s same shall she
  should so some something such t tell than thank thanks that the their theirs them then there these they this those
  through to too under until up us ve very via want was we were what when where whether which while who whom whose why
  will with within would you your yours`.split(/\s+/),
);

const VAGUE_WORDS = `able add allow ask assist available based best better certain change check come create current data day detail
  different easy every example explain find first go good great include information interested keep last latest list
  look lot make many new next now one option part particular people possible provide put recommend relate relevant
  right see set show simple specific start still suggest sure take task tell thing think time tool try two type
  understand use user using way well work`;
let vagueStems: Set<string> | undefined;

/** Words that requests on any subject use. They can find a document, but do not show that it fits. */
export function isVague(term: string): boolean {
  vagueStems ??= new Set(VAGUE_WORDS.split(/\s+/).map(stem));
  return vagueStems.has(term);
}

/** Past these, a text is found by its beginning only. */
export const MAX_SEARCHED_CHARS = 8000;
export const MAX_EXAMPLES = 100;

const MAX_WORD_CHARS = 64;
const MAX_CACHED_WORDS = 20_000;
const WORD = /[\p{L}\p{N}\p{M}]+/gu;
const UNSPACED = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Hangul}]+)/u;
const HUMP = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L}{2})(?=\p{N})|(?<=\p{N})(?=\p{L}{3})/u;

/** An identifier as words: `parseHTTPHeader` and `parse_http_header` both have three. */
export function spelledOut(name: string): string {
  return (name.match(WORD) ?? []).flatMap((word) => word.split(HUMP)).join(" ");
}

function spacedTerms(word: string): string[] {
  if (word.length > MAX_WORD_CHARS) return [];
  const parts = word.split(HUMP);
  // The whole too, so that "github" finds "GitHub".
  return (parts.length > 1 ? [word, ...parts] : parts)
    .map((part) =>
      part
        .normalize("NFKD")
        .toLowerCase()
        .replace(/[\u0300-\u036f]|[^\p{L}\p{N}\p{M}]/gu, ""),
    )
    .filter((part) => part && !STOP_WORDS.has(part))
    .map(stem);
}

/** Scripts that put no space between words are found by each pair of characters. */
function unspacedTerms(run: string): string[] {
  const characters = [...run];
  return characters.length === 1 ? characters : characters.slice(1).map((next, index) => characters[index] + next);
}

const cache = new Map<string, string[]>();

function termsOfWord(word: string): string[] {
  const known = cache.get(word);
  if (known) return known;
  const terms = word.split(UNSPACED).flatMap((run, index) => (index % 2 ? unspacedTerms(run) : spacedTerms(run)));
  if (cache.size >= MAX_CACHED_WORDS) cache.clear();
  if (word.length <= MAX_WORD_CHARS) cache.set(word, terms);
  return terms;
}

/** The stems that a text is found by, in order, with repeats. They hold only letters, marks and digits. */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const word of text.slice(0, MAX_SEARCHED_CHARS).match(WORD) ?? []) terms.push(...termsOfWord(word));
  return terms;
}

const BEGINNING_CHARS = 4;
const BEGINNING_MARK = "_";

export const isBeginning = (term: string): boolean => term.endsWith(BEGINNING_MARK);

/**
 * Adds each term's first letters, which join what stemming cannot: "config" and "configuration", "crypto" and
 * "cryptocurrency". Memory goes without, because every run writes to it and this doubles the cost.
 */
export function withBeginnings(collection: Collection, terms: readonly string[]): readonly string[] {
  if (collection === "memory" || collection === "results" || collection === "sensitive-memory") return terms;
  return [...terms, ...terms.map((term) => wholeCharacters(term.slice(0, BEGINNING_CHARS)) + BEGINNING_MARK)];
}

const NAME_WEIGHT = 3;
const TEXT_WEIGHT = 2;
const EXAMPLE_WEIGHT = 1;

/** How much each term counts in a document. */
export function weighTerms({ collection, name, text, examples }: SearchDocument): Map<string, number> {
  const weights = new Map<string, number>();
  const add = (part: string, weight: number): void => {
    for (const term of withBeginnings(collection, termsOf(part))) weights.set(term, (weights.get(term) ?? 0) + weight);
  };
  add(name, NAME_WEIGHT);
  add(text, TEXT_WEIGHT);
  for (const example of examples.slice(-MAX_EXAMPLES)) add(example, EXAMPLE_WEIGHT);
  return weights;
}
