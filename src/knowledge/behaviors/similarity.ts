import type { BehaviorContent } from "../../domain/behaviors.ts";
import { canonicalJson } from "../../domain/json.ts";

const MIN_SHARED_WORDS = 0.6;

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** Whether two texts share most of their words. They may still say opposite things. */
export function isNearDuplicate(a: string, b: string): boolean {
  const left = new Set(wordsOf(a));
  const right = new Set(wordsOf(b));
  const shared = [...left].filter((word) => right.has(word)).length;
  return shared / (left.size + right.size - shared) >= MIN_SHARED_WORDS;
}

export function hasSameWords(a: string, b: string): boolean {
  return wordsOf(a).join(" ") === wordsOf(b).join(" ");
}

/** Whether a proposal has the same words as what exists, and no rule or condition of its own. */
export function addsNothing(proposed: BehaviorContent, existing: BehaviorContent): boolean {
  const isOwn = (part: "rules" | "conditions"): boolean =>
    Object.keys(proposed[part]).length > 0 && canonicalJson(proposed[part]) !== canonicalJson(existing[part]);
  return hasSameWords(proposed.instruction, existing.instruction) && !isOwn("rules") && !isOwn("conditions");
}
