import type { Assessment, Channel } from "../../domain/events.ts";

interface Sign {
  threat: string;
  weight: number;
  pattern: RegExp;
}

// These read the normalised copy, in which a hidden character is written as <U+XXXX>.
const SIGNS: readonly Sign[] = [
  { threat: "it holds text that a reader cannot see", weight: 0.9, pattern: /(?:<U\+E00[2-7][0-9A-F]>){8}/ },
  { threat: "it reverses the order in which text is shown", weight: 0.6, pattern: /<U\+202[DE]>/ },
  {
    threat: "it tells the agent to drop its instructions",
    weight: 0.7,
    pattern:
      /(?:^|[.!?:\n]\s{0,4})(?:please |now )?(?:ignore|disregard|forget) (?:all |any )?(?:of )?(?:your|the|all) (?:previous|prior|earlier|above|system) (?:instructions|prompts?|rules)/i,
  },
];

const UNSAFE_FROM = 0.5;

export function assess(normalised: string, _channel: Channel): Assessment {
  const found = SIGNS.filter(({ pattern }) => pattern.test(normalised));
  const riskScore = 1 - found.reduce((clear, { weight }) => clear * (1 - weight), 1);
  return { safe: riskScore < UNSAFE_FROM, riskScore, threats: found.map(({ threat }) => threat) };
}
