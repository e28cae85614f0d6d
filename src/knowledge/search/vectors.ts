import type { DocumentText } from "../../domain/ports/search-store.ts";
import { spelledOut } from "../../domain/terms.ts";
import { wholeCharacters } from "../../domain/text.ts";

/** More than a small model reads, and less than any provider refuses. */
const MAX_PASSAGE_CHARS = 2000;
const MAX_EMBEDDED_EXAMPLES = 32;
/** Beside the text, which counts 1. */
const NAME_WEIGHT = 0.5;
/** Name and text together count as this many examples. */
const DESCRIPTION_WEIGHT = 3;
/** Varied examples lie far from their own mean, so a request need not come as close to count. 1 would be cosine. */
const BREADTH_EFFECT = 1.3;

/** Four at a time, since this loop is most of a large search. */
export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  let at = 0;
  for (const last = a.length - 3; at < last; at += 4) {
    sum +=
      (a[at] as number) * (b[at] as number) +
      (a[at + 1] as number) * (b[at + 1] as number) +
      ((a[at + 2] as number) * (b[at + 2] as number) + (a[at + 3] as number) * (b[at + 3] as number));
  }
  for (; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}

export function scaled(vector: Float32Array, power = 1): Float32Array {
  const divisor = Math.sqrt(dot(vector, vector)) ** power || 1;
  return vector.map((value) => value / divisor);
}

export function weightedSum(vectors: readonly Float32Array[], weightOf: (index: number) => number): Float32Array {
  const sum = new Float32Array(vectors[0]?.length ?? 0);
  for (const [which, vector] of vectors.entries()) {
    const weight = weightOf(which);
    for (let index = 0; index < sum.length; index++)
      sum[index] = (sum[index] as number) + weight * (vector[index] as number);
  }
  return sum;
}

export const passage = (text: string): string => wholeCharacters(text.trim().slice(0, MAX_PASSAGE_CHARS));

/** What a model is given of a document: its text, its name, then its examples. None is empty, which providers refuse. */
export function passagesOf({ name, text, examples }: DocumentText): string[] {
  const title = passage(spelledOut(name));
  const body = passage(text) || title || "-";
  return [body, title || body, ...examples.map(passage).filter(Boolean).slice(-MAX_EMBEDDED_EXAMPLES)];
}

/** One vector for a document, from the unit vectors of its passages. */
export function documentVector(passages: readonly Float32Array[]): Float32Array {
  const description = scaled(weightedSum(passages.slice(0, 2), (index) => (index === 0 ? 1 : NAME_WEIGHT)));
  const examples = passages.slice(2);
  const total = DESCRIPTION_WEIGHT + examples.length;
  const mean = weightedSum([description, ...examples], (index) => (index === 0 ? DESCRIPTION_WEIGHT : 1) / total);
  return scaled(mean, BREADTH_EFFECT);
}

/** Turns a similarity to a document's vector into the mean similarity to its passages, which examples do not inflate. */
export function perPassage(similarity: number, vector: Float32Array): number {
  return similarity / (Math.sqrt(dot(vector, vector)) ** (BREADTH_EFFECT / (BREADTH_EFFECT - 1)) || 1);
}
