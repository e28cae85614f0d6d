// What is measured before anything is built from it. docs/limits.md states these.

export const MAX_NESTING = 100;
/** In a plan, a config file or a request. */
export const MAX_VALUES = 500_000;
/** Of one list or object there. Each may be wrong, and a problem takes far more memory than a value. */
const MAX_MEMBERS = 100_000;
/** In data: a backlog, or JSON that a tool reads or gives. */
export const MAX_DATA_VALUES = 2_000_000;
const MAX_INPUT_CHARS = 32 * 1024 * 1024;

export interface Size {
  depth: number;
  values: number;
  /** Of its texts and keys. */
  chars: number;
}

type Measured = Partial<Size & { widest: number }>;

/** Which limit a size is past, to follow "it". */
export function excessOf(size: Measured, maxValues = MAX_VALUES): string | undefined {
  const { depth = 0, values = 0, chars = 0, widest = 0 } = size;
  if (depth > MAX_NESTING) return `is nested more than ${MAX_NESTING} deep`;
  if (values > maxValues) return `holds more than ${maxValues} values`;
  if (widest > MAX_MEMBERS) return `holds a list or an object of more than ${MAX_MEMBERS} members`;
  return chars > MAX_INPUT_CHARS ? `holds more than ${MAX_INPUT_CHARS / 1024 ** 2} MB of text` : undefined;
}

function endOfString(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** Reads JSON without building it, until it is past a limit: `{},` costs JSON.parse twenty times its size. */
export function measureJson(text: string, maxValues: number): { depth: number; values: number; keys: number } {
  let [open, depth, values, keys] = [0, 0, 1, 0];
  for (let at = 0; at < text.length && depth <= MAX_NESTING && values <= maxValues; at++) {
    const character = text[at];
    if (character === '"') at = endOfString(text, at);
    else if (character === ",") values++;
    else if (character === ":") keys++;
    else if (character === "]" || character === "}") open--;
    else if (character === "[" || character === "{") {
      depth = Math.max(depth, ++open);
      if (text[at + 1] !== "]" && text[at + 1] !== "}") values++;
    }
  }
  return { depth, values, keys };
}

export function excessOfJson(text: string, maxValues = MAX_VALUES): string | undefined {
  return excessOf(measureJson(text, maxValues), maxValues);
}

/** Counts what is shared each time that it is met, until it is past a limit. So a value that holds itself is too deep. */
export function measure(value: unknown): Size & { keys: number; widest: number } {
  const size = { depth: 0, values: 0, chars: 0, keys: 0, widest: 0 };
  const visit = (member: unknown, depth: number): boolean => {
    if (typeof member === "string") size.chars += member.length;
    if (++size.values > MAX_VALUES) return false;
    if (typeof member !== "object" || member === null || ArrayBuffer.isView(member)) return true;
    const keys = Array.isArray(member) ? [] : Object.keys(member);
    const members = Array.isArray(member) ? member : Object.values(member);
    for (const key of keys) size.chars += key.length;
    size.keys += keys.length;
    size.widest = Math.max(size.widest, members.length);
    size.depth = Math.max(size.depth, depth);
    return depth <= MAX_NESTING && members.every((inner) => visit(inner, depth + 1));
  };
  visit(value, 1);
  return size;
}
