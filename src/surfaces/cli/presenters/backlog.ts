import { fileTextOf } from "../../../domain/backlog.ts";
import { plural } from "../../../domain/text.ts";
import type { backlogActions } from "../../../services/actions/backlog.ts";
import { renderImport } from "../render/backlog.ts";
import { safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

export const backlogPresenters: Presenters<typeof backlogActions> = {
  import: (session, call, input) =>
    printed<Awaited<ReturnType<typeof call>>>((result) => renderImport(result, input.dryRun === true))(
      session,
      call,
      input,
    ),
  export: printed((result) => {
    if ("file" in result) return `Wrote ${plural(result.count, "item")} to ${safe(result.file)}.`;
    // Redirected, it is a file, and must be exact. The terminal ends the last line.
    const text = fileTextOf(result).slice(0, -1);
    return process.stdout.isTTY ? safe(text.trim()) : text;
  }),
};
