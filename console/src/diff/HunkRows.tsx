import { Fragment, type ReactNode, useMemo } from "react";
import { useModule } from "../api/hooks.ts";
import type { highlight } from "./highlight.ts";
import { Pieces } from "./Pieces.tsx";
import { type Hunk, type Line, pairLines } from "./parse.ts";
import { markWords, overlay, type Piece } from "./words.ts";

export interface Commenting {
  /** Absent when the reader cannot comment. */
  onComment?(line: Line): void;
  below(line: Line): ReactNode;
}

const SIGNS = { context: " ", removed: "−", added: "+" };

/** A carriage return at a line's end is shown only where it is what changed. */
const bare = ({ text }: Line): string => text.replace(/\r$/, "");

function piecesOf(path: string, lines: readonly Line[], colour: typeof highlight | undefined): Map<Line, Piece[]> {
  const pieces = new Map<Line, Piece[]>();
  for (const other of ["added", "removed"]) {
    const side = lines.filter(({ kind }) => kind !== other);
    const coloured = colour?.(path, side.map(bare));
    for (const [index, line] of side.entries()) pieces.set(line, coloured?.[index] ?? [{ text: bare(line) }]);
  }
  for (const [before, after] of pairLines(lines)) {
    if (!before || !after || before === after) continue;
    const marks = markWords(bare(before), bare(after));
    const endingChanged = before.text.endsWith("\r") !== after.text.endsWith("\r");
    for (const [side, line] of [before, after].entries()) {
      const ending = endingChanged && line.text.endsWith("\r") ? [{ text: "\r", changed: true }] : [];
      pieces.set(line, [...overlay(pieces.get(line) ?? [], marks[side] ?? []), ...ending]);
    }
  }
  return pieces;
}

export function HunkRows({
  path,
  hunk,
  split,
  onComment,
  below,
}: Commenting & { path: string; hunk: Hunk; split: boolean }): ReactNode {
  // The grammars are a third of the size of the whole shell, so the diff is drawn without waiting for them.
  const colour = useModule("highlight", () => import("./highlight.ts")).data?.highlight;
  const pieces = useMemo(() => piecesOf(path, hunk.lines, colour), [path, hunk, colour]);
  const rows = split ? pairLines(hunk.lines) : hunk.lines.map((line) => [line]);

  function cells(line: Line | undefined, isOldSide: boolean): ReactNode {
    if (!line) return <td colSpan={2} data-line="none" />;
    const number = isOldSide ? line.before : (line.after ?? line.before);
    const canComment = onComment && !(isOldSide && line.kind === "context");
    return (
      <>
        <td className="diff-number" data-line={line.kind}>
          {canComment ? (
            <button
              type="button"
              // Unchanged lines would put hundreds of stops between the changes.
              tabIndex={line.kind === "context" ? -1 : 0}
              aria-label={`Comment on ${line.kind === "removed" ? "removed " : ""}line ${number}`}
              onClick={() => onComment(line)}
            >
              {number}
            </button>
          ) : (
            number
          )}
        </td>
        <td className="diff-code" data-line={line.kind} data-sign={SIGNS[line.kind]}>
          <Pieces pieces={pieces.get(line) ?? []} />
          {line.noNewline && <em className="diff-aside"> no newline at the end</em>}
        </td>
      </>
    );
  }

  return (
    <tbody>
      <tr>
        <td className="diff-hunk" colSpan={split ? 4 : 2}>
          {hunk.header}
        </td>
      </tr>
      {rows.map(([first, second]) => {
        const notes = [first && below(first), second && second !== first && below(second)];
        return (
          <Fragment key={`${first?.before} ${(second ?? first)?.after}`}>
            <tr>
              {cells(first, split)}
              {split && cells(second, false)}
            </tr>
            {notes.some(Boolean) && (
              <tr>
                <td className="diff-notes" colSpan={split ? 4 : 2}>
                  {notes[0]}
                  {notes[1]}
                </td>
              </tr>
            )}
          </Fragment>
        );
      })}
    </tbody>
  );
}
