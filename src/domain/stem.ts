// Porter's algorithm for English. It is here, not in the database, so that every database finds the same words.

const pairs = (rules: string): [string, string][] =>
  rules.split(/\s+/).map((rule) => rule.split(">") as [string, string]);

const DERIVATIONS = pairs(`ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e
  ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive
  biliti>ble logi>log`);
const QUALITIES = pairs("icate>ic ative> alize>al iciti>ic ical>ic ful> ness>");
const ENDING = /(?:al|ance|ence|er|ic|able|ible|ant|ement|ment|ent|(?<=[st])ion|ou|ism|ate|iti|ous|ive|ize)$/;

/** The word as consonants and vowels: "toy" is "cvc". */
function shapeOf(word: string): string {
  let shape = "";
  for (const letter of word) shape += "aeiou".includes(letter) || (letter === "y" && shape.endsWith("c")) ? "v" : "c";
  return shape;
}

const syllables = (word: string): number => shapeOf(word).split("vc").length - 1;
const hasVowel = (word: string): boolean => shapeOf(word).includes("v");
const endsShort = (word: string): boolean => shapeOf(word).endsWith("cvc") && !/[wxy]$/.test(word);

function withoutTense(word: string): string {
  if (word.endsWith("eed")) return syllables(word.slice(0, -3)) > 0 ? word.slice(0, -1) : word;
  const root = word.replace(/(?:ed|ing)$/, "");
  if (root === word || !hasVowel(root)) return word;
  if (/(?:at|bl|iz)$/.test(root)) return `${root}e`;
  if (/([^aeiouylsz])\1$/.test(root)) return root.slice(0, -1);
  return syllables(root) === 1 && endsShort(root) ? `${root}e` : root;
}

function rewritten(word: string, rules: readonly [string, string][]): string {
  const rule = rules.find(([suffix]) => word.endsWith(suffix));
  if (!rule) return word;
  const root = word.slice(0, -rule[0].length);
  return syllables(root) > 0 ? root + rule[1] : word;
}

/** What the forms of a lower-case English word share: "deploys" and "deployed" give one stem. */
export function stem(original: string): string {
  if (!/^[a-z]{3,}$/.test(original) || original === "news") return original;
  let word = withoutTense(original.replace(/(ss|i)es$|([^s])s$/, "$1$2"));
  if (word.endsWith("y") && hasVowel(word.slice(0, -1))) word = `${word.slice(0, -1)}i`;
  word = rewritten(rewritten(word, DERIVATIONS), QUALITIES);
  const root = word.replace(ENDING, "");
  if (syllables(root) > 1) word = root.replace(/(?<=[aeiou])y$/, "i");
  if (word.endsWith("e")) {
    const rest = word.slice(0, -1);
    if (syllables(rest) > (endsShort(rest) ? 1 : 0)) word = rest;
  }
  return word.endsWith("ll") && syllables(word) > 1 ? word.slice(0, -1) : word;
}
