import { z } from "zod";
import { canonicalJson, fingerprint, isJsonObject, type Json } from "./json.ts";

/** A value's shape to a few levels, with the hash of each part in its place. It lets an altered part be named. */
export type Digests = string | Digests[] | { [key: string]: Digests };

type Path = (string | number)[];

export function digestsOf(value: unknown, depth = 2): Digests {
  if (depth > 0 && Array.isArray(value)) return value.map((member) => digestsOf(member, depth - 1));
  if (depth === 0 || !isJsonObject(value)) return fingerprint(value);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(members.map(([key, member]) => [key, digestsOf(member, depth - 1)]));
}

export function signedText(format: string, digests: Json | undefined): string {
  return canonicalJson({ format, digests });
}

function membersOf(value: Json): Map<string | number, Json> {
  return new Map<string | number, Json>(Array.isArray(value) ? value.entries() : Object.entries(value ?? {}));
}

export function fieldName(path: Readonly<Path>): string {
  return z.core.toDotPath(path);
}

/** Each part of `value` that is not what `digests` says. */
export function* differences(
  value: Json,
  digests: Json,
  path: Path = [],
): Generator<{ field: string; message: string }> {
  const sameShape = Array.isArray(digests) ? Array.isArray(value) : isJsonObject(digests) && isJsonObject(value);
  if (!sameShape) {
    if (fingerprint(value) !== digests) yield { field: fieldName(path), message: "it was changed" };
    return;
  }
  const [members, signed] = [membersOf(value), membersOf(digests)];
  for (const key of new Set([...signed.keys(), ...members.keys()])) {
    const [member, digest] = [members.get(key), signed.get(key)];
    if (member !== undefined && digest !== undefined) yield* differences(member, digest, [...path, key]);
    else yield { field: fieldName([...path, key]), message: member === undefined ? "it was removed" : "it was added" };
  }
}
