/** One line of at most `maxChars`, for titles and lists. */
export function oneLine(text: string, maxChars: number): string {
  const line = text
    .slice(0, maxChars * 4)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > maxChars ? `${wholeCharacters(line.slice(0, maxChars - 1))}…` : line;
}

/** The start and the end of a long text, with `gap(omittedChars)` between them. */
export function excerpt(
  text: string,
  maxChars: number,
  gap = (omitted: number) => `${omitted} characters left out`,
): string {
  if (text.length <= maxChars) return text;
  const half = Math.floor(maxChars / 2);
  return `${wholeCharacters(text.slice(0, half))}\n[${gap(text.length - 2 * half)}]\n${wholeCharacters(text.slice(-half))}`;
}

/** Drops half a surrogate pair at either end of a cut: providers refuse a request that holds one. */
export function wholeCharacters(text: string): string {
  return text.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

// Controls, zero-width and direction marks, and tags. Joiners stay: emoji and several scripts need them.
const HIDDEN = /[^\P{Cc}\n\t]|[\u200b\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** Shows each character that a reader could not see, or that a terminal would obey, as its code point. */
export function revealHidden(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(HIDDEN, (character) => `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`);
}
