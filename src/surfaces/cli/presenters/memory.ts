import type { MemoryEntry } from "../../../domain/memory.ts";
import { oneLine } from "../../../domain/text.ts";
import type { memoryActions } from "../../../services/actions/memory.ts";
import { commands, labelled, table, timeOf } from "../render/parts.ts";
import { colour, safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

function renderEntries(entries: readonly MemoryEntry[], whenNone: string): string {
  if (entries.length === 0) return whenNone;
  const rows = entries.map(({ id, type, partition, status, provenance, text }) => [
    id,
    type,
    partition,
    status,
    provenance.trust,
    safe(oneLine(text, 60)),
  ]);
  return table(["ENTRY", "TYPE", "PARTITION", "STATUS", "TRUST", "TEXT"], rows);
}

function renderEntry({ id, type, partition, status, threats, text, expiresAt, provenance }: MemoryEntry): string {
  const facts = labelled([
    ["Status", status],
    ["Suspect", safe(threats.join("; "))],
    ["Partition", partition],
    ["Trust", provenance.trust],
    ["Kept", timeOf(provenance.at)],
    ["Expires", expiresAt === null ? "never" : timeOf(expiresAt)],
    ["Run", provenance.runId ?? undefined],
    ["Sources", safe(provenance.sources.join("\n"))],
  ]);
  const next = commands([
    ["Release", `memory release ${id}`],
    ["Forget", `memory forget ${id}`],
  ]);
  return [`${colour.bold(id)} (${type})`, facts, safe(text), ...(status === "quarantined" ? [next] : [])].join("\n\n");
}

export const memoryPresenters: Presenters<typeof memoryActions> = {
  add: printed((entry) => (entry.status === "active" ? `Kept as ${entry.id}.` : renderEntry(entry))),
  list: printed((entries) => renderEntries(entries, 'No entries. Add one with: reeve memory add "FACT"')),
  search: printed((entries) => renderEntries(entries, "No entry matches.")),
  show: printed(renderEntry),
  release: printed(({ id, provenance }) => `Released ${id}. Its trust is still ${provenance.trust}.`),
  forget: printed(({ forgotten }) =>
    forgotten.length === 0
      ? "No entry came from that. To see how an entry's sources are written: reeve memory show ID"
      : ["Forgotten:", ...forgotten].join("\n  "),
  ),
};
