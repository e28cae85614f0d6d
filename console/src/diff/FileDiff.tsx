import { ChevronDown, ChevronRight } from "lucide-react";
import { type ReactNode, useMemo, useState, useSyncExternalStore } from "react";
import { plural, revealHidden } from "../../../src/domain/text.ts";
import type { ChangedFile } from "../../../src/domain/views.ts";
import { Badge, Button } from "../ui/controls.tsx";
import { type Commenting, HunkRows } from "./HunkRows.tsx";
import type { FilePatch, Hunk } from "./parse.ts";

const BIG_FILE_LINES = 400;
const PAGE_LINES = 1500;
const AFFECTS = {
  test: "Changes an existing test",
  script: "Changes a script",
  "runner settings": "Changes runner settings",
};

const wide = matchMedia("(min-width: 1000px)");

function onResize(listener: () => void): () => void {
  wide.addEventListener("change", listener);
  return () => wide.removeEventListener("change", listener);
}

function firstLines(hunks: readonly Hunk[], count: number): Hunk[] {
  let left = count;
  return hunks.flatMap((hunk) => {
    const room = left;
    left -= hunk.lines.length;
    if (room <= 0) return [];
    return [left >= 0 ? hunk : { ...hunk, lines: hunk.lines.slice(0, room) }];
  });
}

export function LineCounts({ added, removed }: Pick<ChangedFile, "added" | "removed">): ReactNode {
  return (
    <span className="diff-counts mono nowrap">
      <span data-tone="success">+{added}</span> <span data-tone="danger">−{removed}</span>
    </span>
  );
}

interface Props extends Commenting {
  file: ChangedFile;
  patch: FilePatch | undefined;
  /** For a file far down a long review. */
  startClosed: boolean;
}

export function FileDiff({ file, patch, startClosed, ...commenting }: Props): ReactNode {
  const total = patch?.hunks.reduce((sum, { lines }) => sum + lines.length, 0) ?? 0;
  const [open, setOpen] = useState(!startClosed && total <= BIG_FILE_LINES);
  const [limit, setLimit] = useState(PAGE_LINES);
  const hunks = useMemo(() => firstLines(patch?.hunks ?? [], limit), [patch, limit]);
  const split = useSyncExternalStore(onResize, () => wide.matches) && file.change === "modified";
  const Chevron = open ? ChevronDown : ChevronRight;
  const notes = patch?.notes.join(" ") || (total === 0 && "It has no lines to show.");

  return (
    <div className="diff-file">
      <button type="button" className="diff-head row wrap" data-row aria-expanded={open} onClick={() => setOpen(!open)}>
        <Chevron size={14} aria-hidden />
        <strong className="mono prewrap">{revealHidden(file.path)}</strong>
        {file.change !== "modified" && (
          <Badge tone={file.change === "added" ? "success" : "danger"}>{file.change}</Badge>
        )}
        {file.affectsChecks && <Badge tone="warning">{AFFECTS[file.affectsChecks]}</Badge>}
        <span className="grow" />
        {!open && total > BIG_FILE_LINES && <span className="muted">Large, so it is closed</span>}
        <LineCounts {...file} />
      </button>
      {open && notes && <p className="diff-remark muted">{notes}</p>}
      {open && total > 0 && (
        <table className="diff" aria-label={`Changes to ${file.path}`}>
          <colgroup>
            <col className="diff-gutter" />
            <col />
            {split && <col className="diff-gutter" />}
            {split && <col />}
          </colgroup>
          {hunks.map((hunk) => (
            <HunkRows key={hunk.header} path={file.path} hunk={hunk} split={split} {...commenting} />
          ))}
        </table>
      )}
      {open && total > limit && (
        <div className="diff-remark row">
          <Button onPress={() => setLimit(limit + PAGE_LINES)}>Show more</Button>
          <span className="muted">{plural(total - limit, "more line")}</span>
        </div>
      )}
    </div>
  );
}
