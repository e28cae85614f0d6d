import type { ReactNode } from "react";
import type { Usage } from "../../../src/domain/budget.ts";
import { revealHidden } from "../../../src/domain/text.ts";
import type { Trust } from "../../../src/domain/trust.ts";
import { Badge, type Tone } from "./controls.tsx";

const relative = new Intl.RelativeTimeFormat(undefined, { numeric: "auto", style: "narrow" });
const compact = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export function Time({ at }: { at: number }): ReactNode {
  const date = new Date(at);
  const [unit, ms] = UNITS.find(([, size]) => Math.abs(Date.now() - at) >= size) ?? [];
  return (
    <time className="muted nowrap" dateTime={date.toISOString()} title={date.toLocaleString()}>
      {unit && ms ? relative.format(Math.trunc((at - Date.now()) / ms), unit) : "just now"}
    </time>
  );
}

/** A message of Reeve's, which puts commands in backticks. Nothing else in it is markup. */
export function Message({ text }: { text: string }): ReactNode {
  return (
    revealHidden(text)
      .split(/(?<!`)`([^`\n]+)`(?!`)/)
      // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one text have no other identity
      .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))
  );
}

export const count = (value: number): string => compact.format(value);
export const dollars = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

export function cost({ usd, unpriced }: Pick<Usage, "usd" | "unpriced">): string {
  if (!unpriced) return dollars(usd);
  return usd > 0 ? `${dollars(usd)} + unpriced` : "unpriced";
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 60_000
    ? `${(ms / 1000).toFixed(1)} s`
    : `${Math.floor(ms / 60_000)} min ${Math.floor((ms % 60_000) / 1000)} s`;
}

const TRUST_TONES: Partial<Record<Trust, Tone>> = { untrusted: "warning", hostile: "danger" };

export function TrustBadge({ trust }: { trust: Trust }): ReactNode {
  return <Badge tone={TRUST_TONES[trust]}>{trust}</Badge>;
}

/** Exact text or JSON, with hidden characters shown, for anything that a person approves or checks. */
export function Exact({ value }: { value: unknown }): ReactNode {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  // A region that scrolls must be reachable by keyboard.
  return (
    <pre className="exact" tabIndex={0}>
      {revealHidden(text ?? "")}
    </pre>
  );
}
