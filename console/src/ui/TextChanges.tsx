import { type ReactNode, useMemo } from "react";
import { revealHidden } from "../../../src/domain/text.ts";
import "./text-changes.css";

type Line = { kind: "span" | "del" | "ins"; text: string };

/** Past this, the two texts are shown whole, as one removed and one added. */
const MAX_COMPARISONS = 4_000_000;

/** By the longest common subsequence of lines. */
function compare(before: string[], after: string[]): Line[] {
  const width = after.length + 1;
  const fits = before.length * width <= MAX_COMPARISONS;
  const common = new Uint16Array(fits ? (before.length + 1) * width : 0);
  const from = (i: number, j: number): number => common[i * width + j] ?? 0;
  for (let i = before.length - 1; fits && i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--)
      common[i * width + j] =
        before[i] === after[j] ? from(i + 1, j + 1) + 1 : Math.max(from(i + 1, j), from(i, j + 1));
  }
  const lines: Line[] = [];
  for (let i = 0, j = 0; i < before.length || j < after.length; ) {
    const [old, now] = [before[i], after[j]];
    const removed = old !== undefined && (now === undefined || from(i + 1, j) >= from(i, j + 1));
    const kind = old === now ? "span" : removed ? "del" : "ins";
    lines.push({ kind, text: (kind === "ins" ? now : old) ?? "" });
    if (kind !== "ins") i++;
    if (kind !== "del") j++;
  }
  return lines;
}

/** What changed between two versions of a text, with hidden characters shown. */
export function TextChanges({ before, after }: { before: string; after: string }): ReactNode {
  const lines = useMemo(
    () =>
      compare(revealHidden(before).split("\n"), revealHidden(after).split("\n")).map((line, at) => ({ ...line, at })),
    [before, after],
  );
  return (
    <div className="text-changes mono">
      {lines.map(({ kind: Kind, text, at }) => (
        <Kind key={at}>{text}</Kind>
      ))}
    </div>
  );
}
