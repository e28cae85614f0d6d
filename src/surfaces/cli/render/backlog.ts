import { oneLine, plural } from "../../../domain/text.ts";
import type { ImportOutcome, ImportResult } from "../../../services/items/import.ts";
import { describeNotes, type Note } from "../../../services/items/import-rows.ts";
import { colour, safe } from "../terminal.ts";

const MAX_IDS_SHOWN = 8;

function section(heading: string, notes: readonly Note[]): string[] {
  return notes.length > 0 ? [`${colour.yellow(heading)}${safe(describeNotes(notes))}`] : [];
}

export function renderImport(result: ImportResult & { ignoredColumns?: string[] }, dryRun = false): string {
  const { items, problems, warnings, ignoredColumns = [] } = result;
  const line = (outcome: ImportOutcome, words: string): string[] => {
    const ids = items.flatMap((item) => (item.outcome === outcome && outcome !== "unchanged" ? (item.id ?? []) : []));
    const shown = ids.length > MAX_IDS_SHOWN ? [...ids.slice(0, 3), "…", ids.at(-1)] : ids;
    const count = result[outcome];
    return count > 0 ? [`${plural(count, "item")} ${words}${shown.length > 0 ? `: ${shown.join(", ")}` : ""}`] : [];
  };
  const ignored = oneLine(ignoredColumns.join(", "), 300);
  return [
    ...(dryRun ? [colour.bold("A dry run: nothing was changed.")] : []),
    ...(items.length === 0 ? ["No items to import."] : []),
    ...line("created", dryRun ? "to create" : "created"),
    ...line("updated", dryRun ? "to update" : "updated"),
    ...line("unchanged", "unchanged"),
    ...line("deleted", "left out, having been deleted in Reeve"),
    ...section("Not imported:", problems),
    ...section("Warnings:", warnings),
    ...(ignored ? [colour.dim(`Columns not imported: ${safe(ignored)}`)] : []),
  ].join("\n");
}
