import { z } from "zod";
import { section } from "./parse.ts";
import type { ModelReply } from "./ports/model.ts";

export interface Budget {
  usd: number;
  /** Model calls, across all of the run's agents. */
  turns: number;
  /** Input and output, without the input that the provider had cached. */
  tokens: number;
  /** Time at work. Waiting for a person is free. */
  minutes: number;
}

export const DEFAULT_BUDGET: Budget = { usd: 10, turns: 250, tokens: 10_000_000, minutes: 120 };

export const budgetSchema = section({
  usd: z.number().positive().optional(),
  turns: z.int().positive().optional(),
  tokens: z.int().positive().optional(),
  minutes: z.number().positive().max(20_000).optional(),
});

export function withLimits(base: Budget, limits: Partial<Budget> = {}): Budget {
  return {
    usd: limits.usd ?? base.usd,
    turns: limits.turns ?? base.turns,
    tokens: limits.tokens ?? base.tokens,
    minutes: limits.minutes ?? base.minutes,
  };
}

/** Like `withLimits`, but a limit can only come down. */
export function tightened(base: Budget, limits: Partial<Budget> = {}): Budget {
  const asked = withLimits(base, limits);
  return {
    usd: Math.min(base.usd, asked.usd),
    turns: Math.min(base.turns, asked.turns),
    tokens: Math.min(base.tokens, asked.tokens),
    minutes: Math.min(base.minutes, asked.minutes),
  };
}

export interface Usage {
  turns: number;
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  /** Of the priced turns. */
  usd: number;
  /** Whether any turn used a model with no known price. */
  unpriced: boolean;
  activeMs: number;
}

export function noUsage(): Usage {
  return { turns: 0, inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, usd: 0, unpriced: false, activeMs: 0 };
}

export function addUsage(total: Usage, { usage, usd }: Pick<ModelReply, "usage" | "usd">): void {
  total.turns++;
  total.inputTokens += usage.input;
  total.cachedInputTokens += usage.cachedInput;
  total.outputTokens += usage.output;
  total.usd += usd ?? 0;
  total.unpriced ||= usd === null;
}

/** Usage in the budget's own units. */
export function spent(usage: Usage): Budget {
  return {
    usd: usage.usd,
    turns: usage.turns,
    tokens: usage.inputTokens - usage.cachedInputTokens + usage.outputTokens,
    minutes: usage.activeMs / 60_000,
  };
}
