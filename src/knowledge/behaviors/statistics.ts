import type { Estimate, Sample, VersionReport } from "../../domain/behaviors.ts";

export interface RunOutcome {
  succeeded: boolean;
  tokens: number;
}

/** On each side. Below it, the intervals' approximations are too rough to rest a claim on. */
const MIN_RUNS = 20;
const Z = 1.959964;
/** Student's t at 97.5%, for the few degrees of freedom at which the series below is poor. */
const SMALL_T = [12.706, 4.303, 3.182, 2.776];

function tValue(freedom: number): number {
  return SMALL_T[freedom - 1] ?? Z + 2.3723 / freedom + 2.8225 / freedom ** 2 + 2.5558 / freedom ** 3;
}

/** Wilson's interval, which stays sensible when every run succeeds. */
function rateOf(runs: readonly RunOutcome[]): Estimate {
  const n = runs.length;
  const value = runs.filter(({ succeeded }) => succeeded).length / n;
  const centre = (value + Z ** 2 / (2 * n)) / (1 + Z ** 2 / n);
  const margin = (Z * Math.sqrt((value * (1 - value)) / n + Z ** 2 / (4 * n ** 2))) / (1 + Z ** 2 / n);
  return { value, low: Math.max(0, centre - margin), high: Math.min(1, centre + margin) };
}

function meanTokensOf(runs: readonly RunOutcome[]): Estimate {
  const n = runs.length;
  const value = runs.reduce((sum, { tokens }) => sum + tokens, 0) / n;
  const variance = runs.reduce((sum, { tokens }) => sum + (tokens - value) ** 2, 0) / (n - 1);
  const margin = tValue(n - 1) * Math.sqrt(variance / n);
  return { value, low: Math.max(0, value - margin), high: value + margin };
}

function sampleOf(runs: readonly RunOutcome[]): Sample {
  return {
    runs: runs.length,
    successRate: runs.length > 0 ? rateOf(runs) : null,
    meanTokens: runs.length > 1 ? meanTokensOf(runs) : null,
  };
}

/** Newcombe's method: the difference's interval from the two sides' own. */
function differenceOf(a: Estimate, b: Estimate): Estimate {
  const value = a.value - b.value;
  return {
    value,
    low: value - Math.hypot(a.value - a.low, b.high - b.value),
    high: value + Math.hypot(a.high - a.value, b.value - b.low),
  };
}

function trend(subject: string, { low, high }: Estimate): string {
  if (low <= 0 && high >= 0) return `No clear difference in ${subject}.`;
  return `With it, ${subject} was ${low > 0 ? "higher" : "lower"}.`;
}

export function compare(
  version: number,
  comparison: VersionReport["comparison"],
  given: readonly RunOutcome[],
  without: readonly RunOutcome[],
): VersionReport {
  const samples = { version, comparison, with: sampleOf(given), without: sampleOf(without) };
  if (Math.min(given.length, without.length) < MIN_RUNS)
    return { ...samples, difference: null, finding: `Too few runs to say: each side needs ${MIN_RUNS}.` };
  const successRate = differenceOf(rateOf(given), rateOf(without));
  const meanTokens = differenceOf(meanTokensOf(given), meanTokensOf(without));
  const caveat =
    comparison === "randomised"
      ? "Chance alone decided which runs had it."
      : "The runs without it were other work, so this does not show cause. Set learning.holdout for a fair comparison.";
  const finding = `${trend("the success rate", successRate)} ${trend("token use", meanTokens)} ${caveat}`;
  return { ...samples, difference: { successRate, meanTokens }, finding };
}
