import { isJsonObject, type Json } from "./json.ts";

/** Added to a run's stream when its old content is given up. The chain then vouches for what is gone. */
export interface PruneEvent {
  type: "run:prune";
  by: string;
  /** The blobs that this run no longer needs. Each is deleted once nothing else does. */
  blobs: string[];
  /** By sequence number, what stands in for a record's content. */
  content: Record<number, Json>;
}

/** What models, tools and people said. The plan and the list of changed files always stay. */
export const PRUNED_TYPES: readonly string[] = [
  "run:revise",
  "run:correct",
  "run:complete",
  "guardian:assess",
  "task:call",
  "task:expand",
  "thread:start",
  "thread:note",
  "thread:compact",
  "supervisor:assign",
  "model:reply",
  "call:refuse",
  "call:end",
  "call:evidence",
  "inbox:open",
];

const MAX_KEPT_CHARS = 200;

/** Keeps a value's shape and its ids, so that the run can still be folded, and drops its long texts. */
export function outlineOf(value: Json): Json {
  if (typeof value === "string") return value.length > MAX_KEPT_CHARS ? `[pruned: ${value.length} characters]` : value;
  if (Array.isArray(value)) return value.map(outlineOf);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, outlineOf(inner)]));
}

function hashesIn(json: string, field: string): string[] {
  return Array.from(json.matchAll(new RegExp(`(?<="${field}":")[0-9a-f]{64}(?=")`, "g")), ([hash]) => hash);
}

/** The versions of changed files that some JSON names. */
export const filesNamedIn = (json: string): string[] => hashesIn(json, "blob");

/** The saved states of a working copy that a record's body names. Each is a blob that names files in turn. */
export const savesNamedIn = (body: string): string[] => hashesIn(body, "changes");
