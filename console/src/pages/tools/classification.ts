import type { Hints } from "../../../../src/domain/mcp.ts";
import type { ToolEntry } from "../../../../src/services/tool-catalogue.ts";

export const EFFECTS: Record<ToolEntry["effect"], string> = {
  read: "Reads",
  idempotent: "Writes, safe to repeat",
  write: "Writes",
};

export function effectOf({ effect, destructive }: Pick<ToolEntry, "effect" | "destructive">): string {
  return destructive ? `${EFFECTS[effect]}, destructive` : EFFECTS[effect];
}

const HINTS: Record<keyof Hints, string> = {
  readOnlyHint: "only reads",
  destructiveHint: "can destroy data",
  idempotentHint: "is safe to repeat",
  openWorldHint: "reaches the open internet",
};

export function claimsOf(hints: Hints = {}): string {
  const claims = Object.entries(HINTS).flatMap(([hint, words]) => (hints[hint as keyof Hints] ? [words] : []));
  return claims.length > 0 ? `It ${new Intl.ListFormat("en").format(claims)}.` : "Nothing about what it does.";
}
