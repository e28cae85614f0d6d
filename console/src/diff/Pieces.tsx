import type { ReactNode } from "react";
import { revealHidden } from "../../../src/domain/text.ts";
import "./diff.css";
import type { Piece } from "./words.ts";

export function Pieces({ pieces }: { pieces: readonly Piece[] }): ReactNode {
  let offset = 0;
  return pieces.map(({ text, syntax, changed }) => {
    const Tag = changed ? "mark" : "span";
    offset += text.length;
    return (
      <Tag key={offset} className={syntax}>
        {revealHidden(text)}
      </Tag>
    );
  });
}
