/** From most to least trusted. Only the runtime assigns a level; no caller or model declares its own. */
const TRUST_LEVELS = ["system", "operator", "verified", "standard", "untrusted", "hostile"] as const;
export type Trust = (typeof TRUST_LEVELS)[number];

/** How far a value can be trusted, and where it came from, such as `file:README.md`. */
export interface Label {
  readonly trust: Trust;
  readonly sources: readonly string[];
}

const MAX_SOURCES = 32;

export function isBelow(trust: Trust, other: Trust): boolean {
  return TRUST_LEVELS.indexOf(trust) > TRUST_LEVELS.indexOf(other);
}

/** The label of a value made from both. Past the bound, the sources of the less trusted one are kept. */
export function mergeLabels(a: Label, b: Label): Label {
  const [lower, higher] = isBelow(b.trust, a.trust) ? [b, a] : [a, b];
  const added = higher.sources.filter((source) => !lower.sources.includes(source));
  if (added.length === 0) return lower;
  return { trust: lower.trust, sources: [...lower.sources, ...added].slice(0, MAX_SOURCES) };
}
