import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { ReeveError } from "../../src/domain/errors.ts";

const TIMES = Number(process.env.FUZZ_TIMES ?? 1);

/** A quick, fixed search. FUZZ_TIMES makes it that much longer, and FUZZ_SEED another one. */
export function search(numRuns: number) {
  return { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: numRuns * TIMES, includeErrorInReport: true };
}

/** What text parsers tend to forget. */
export const AWKWARD = [
  ...["", " ", "\t", "\n", "\r", "\r\n", "\0", "\u00a0", "\u2028", "\ufeff", "\u200b", "\ud800", "é", "😀", "İ"],
  ...["\\", '"', "'", "-1", "0", "1e999", "99999999999999999999", "null", "__proto__", "constructor"],
];

/** One of the samples, with a few pieces put in and stretches cut out or doubled. */
export function damaged(samples: readonly string[], pieces: readonly string[], maxEdits = 4) {
  const edit = fc.record({
    at: fc.noBias(fc.nat()),
    cut: fc.constantFrom(0, 0, 0, 1, 1, 2, 8, 40),
    put: fc.option(fc.constantFrom(...pieces), { nil: undefined, freq: 10 }),
  });
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: maxEdits })).map(([sample, edits]) =>
    edits.reduce((text, { at, cut, put }) => {
      const start = at % (text.length + 1);
      return text.slice(0, start) + (put ?? text.slice(start, start + cut).repeat(2)) + text.slice(start + cut);
    }, sample),
  );
}

export const oddJson = fc.oneof(
  fc.constantFrom<unknown>(...AWKWARD, null, true, 0, -1, 0.5, 2 ** 31, 2 ** 53 - 1, 1e300, [], {}, [null], [[]], [{}]),
  fc.constantFrom<unknown>({ toString: 1 }, { toJSON: 1 }, { length: 1e9 }, JSON.parse('{"__proto__":{"a":1}}')),
  fc.jsonValue({ maxDepth: 2 }),
);

/** The JSON value with one member, at any depth, replaced or removed. */
export function reshaped(value: unknown) {
  const pathsIn = (node: unknown): string[][] =>
    typeof node === "object" && node !== null
      ? Object.entries(node).flatMap(([key, member]) => [[key], ...pathsIn(member).map((path) => [key, ...path])])
      : [];
  const member = fc.option(oddJson, { nil: undefined });
  return fc.tuple(fc.noBias(fc.constantFrom(...pathsIn(value))), member).map(([path, replacement]) => {
    const copy = JSON.parse(JSON.stringify(value));
    path.slice(0, -1).reduce((parent, key) => parent[key], copy)[String(path.at(-1))] = replacement;
    return JSON.parse(JSON.stringify(copy));
  });
}

/** Undefined when Reeve refuses the input in its own words. Any other error is thrown. */
export async function unlessRefused<T>(work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof ReeveError) return undefined;
    throw error;
  }
}

export function located(program: string) {
  return execFileSync("sh", ["-c", 'command -v "$0"', program], { encoding: "utf8" }).trim();
}
