import type { RunEvent } from "../domain/events.ts";
import type { Transaction } from "../domain/ports/store.ts";
import type { RunSummary } from "../domain/views.ts";
import type { Stamped } from "./journal.ts";

/** Called inside each commit that updates a run's summary or opens an inbox entry. */
export async function notePublicEvents(
  _tx: Transaction,
  _summary: RunSummary,
  _events: readonly Stamped<RunEvent>[],
): Promise<void> {}
