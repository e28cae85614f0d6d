import type { Assessment, Channel } from "../../domain/events.ts";
import { oneLine } from "../../domain/text.ts";
import { type Evidence, gatherEvidence } from "./detect/evidence.ts";
import { normalise, textOf } from "./detect/normalise.ts";
import { THREATS } from "./detect/signs.ts";

const UNSAFE_FROM = 0.5;
/** Signs add up only within this many characters, so a long file is no more suspect than its worst passage. */
const PASSAGE_CHARS = 500;
const QUOTE_CHARS = 70;

/** Judges raw text. `threats` is empty when it is safe, and otherwise has the strongest first. */
export function assess(text: string, channel: Channel): Assessment {
  const normalised = normalise(text);
  const passage = worstPassage(gatherEvidence(normalised, channel));
  const riskScore = Math.round(riskOf(passage) * 1000) / 1000;
  if (riskScore < UNSAFE_FROM) return { safe: true, riskScore, threats: [] };
  const threats = passage
    .sort((a, b) => b.weight - a.weight)
    .map(({ act, start, end }) => {
      const quote = oneLine(textOf(normalised.units.subarray(start, end)), QUOTE_CHARS);
      return quote ? `${THREATS[act]} ("${quote}")` : THREATS[act];
    });
  return { safe: false, riskScore, threats };
}

function riskOf(passage: readonly Evidence[]): number {
  let clear = 1;
  for (const { weight } of passage) clear *= 1 - weight;
  return 1 - clear;
}

/** The passage with the most risk, as the strongest sign of each act in it. */
function worstPassage(evidence: readonly Evidence[]): Evidence[] {
  let worst: Evidence[] = [];
  let worstRisk = 0;
  let current: Evidence[] = [];
  for (const next of evidence) {
    const from = next.start - PASSAGE_CHARS;
    if (current.some(({ start }) => start < from)) current = current.filter(({ start }) => start >= from);
    const same = current.findIndex(({ act }) => act === next.act);
    if (same < 0) current.push(next);
    else if (next.weight >= (current[same] as Evidence).weight) current[same] = next;
    const risk = riskOf(current);
    if (risk > worstRisk) [worst, worstRisk] = [[...current], risk];
  }
  return worst;
}
